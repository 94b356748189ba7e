"""The functions that take a finished inspection."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from schemas.inspection import Inspection, read_inspection
from schemas.review import Units
from schemas.runner import Progress, silent
from schemas.workspace import Workspace
from twin_plugin.api.arguments import PathLike, Photos, names_of, optional, paths_of
from twin_plugin.installation import system_libraries
from twin_plugin.jobs.calls import Call, Flag


def export(
    folder: PathLike,
    *,
    only: str | Iterable[str] = (),
    project: str | None = None,
    inspector: str | None = None,
    logo: PathLike | None = None,
    units: Units | None = None,
    photos: Photos = (),
    training_set: PathLike | None = None,
    progress: Progress = silent,
    cancel: Flag | None = None,
) -> Inspection:
    """Make the deliverables of an inspection again, with the decisions of its review."""
    with system_libraries():
        from twin_plugin.jobs import exporting
        from twin_plugin.review.heading import Titling
    titling = Titling(project, inspector, optional(logo), units)
    return exporting.export(
        Workspace(Path(folder)),
        names_of(only),
        titling,
        paths_of(photos),
        optional(training_set),
        Call(progress, cancel),
    )


@contextmanager
def view(folder: PathLike, *, photos: Photos = (), port: int = 0) -> Iterator[str]:
    """Serve an inspection for review while the block runs, which gets its address."""
    with system_libraries():
        from twin_plugin.viewer.serving import serving
    with serving(Workspace(Path(folder)), paths_of(photos), port) as address:
        yield address


def load(folder: PathLike) -> Inspection:
    """The record of an inspection, from its output folder or its `inspection.json`."""
    path = Path(folder)
    return read_inspection(path if path.is_file() else Workspace(path).record)
