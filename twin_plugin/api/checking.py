"""`twin_plugin.check`, which is `cracktwin doctor`."""

from pathlib import Path

from schemas.checkup import Checkup
from schemas.runner import Progress, silent
from twin_plugin.api.arguments import PathLike, Photos, paths_of
from twin_plugin.doctor.stage import examine
from twin_plugin.jobs.calls import Call, Flag


def check(
    photos: Photos = (), *, out: PathLike = ".", progress: Progress = silent, cancel: Flag | None = None
) -> Checkup:
    """Check the installation and the photos, and estimate what `inspect` into `out` would cost. Nothing is written."""
    return examine(paths_of(photos), Path(out), Call(progress, cancel))
