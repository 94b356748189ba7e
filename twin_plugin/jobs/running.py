"""What every job needs round it: an executor, the locked output folder, and checked photos."""

import errno
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from schemas.batches import finish_batch
from schemas.errors import CannotWrite, InputError
from schemas.photos import Flight, find_photo_files, read_flight
from schemas.photos.flight import videos_among
from schemas.photos.videos import publish_frames, read_videos
from schemas.runner import Cluster, Runner
from schemas.workspace import Workspace
from twin_plugin.installation import check_extra
from twin_plugin.jobs.calls import Call
from twin_plugin.jobs.settings import library_settings

MOST_WORKERS = 8  # each holds a photo and the network's tensors, about 1 GB for 48 megapixels
FEWEST_PHOTOS = 2
UNWRITABLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS, errno.ENAMETOOLONG)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def holding(workspace: Workspace) -> Iterator[None]:
    """The locked folder, with nothing left half done in it."""
    try:
        with workspace.locked():
            finish_batch(workspace)
            yield
    except OSError as error:
        if error.errno not in UNWRITABLE:
            raise
        named = (Path(name) for name in (error.filename, error.filename2) if name)
        path = next((path for path in named if workspace.work.name not in path.parts), workspace.root)
        raise CannotWrite(
            f"{path}: {error.strerror}. "
            "Make room, close it or allow access, and run the same command again: finished work is kept."
        ) from None


def settle(workspace: Workspace) -> None:
    """Before an inspection is read, finish what a kill left undone in it."""
    if workspace.ready.is_dir():
        with holding(workspace):
            pass


@contextmanager
def local_runner(call: Call) -> Iterator[Runner]:
    """Threads do: the libraries that do the work let go of the interpreter's lock."""
    call.check()
    executor = ThreadPoolExecutor(workers := min(MOST_WORKERS, core_count()))
    with library_settings():
        try:
            yield Runner(executor, workers, call.progress)
        finally:
            executor.shutdown(cancel_futures=True)


def cluster_of(call: Call, workspace: Workspace, inputs: Sequence[Path]) -> AbstractContextManager[Cluster | None]:
    if call.scheduler is None:
        return nullcontext()
    check_extra("cluster")
    from twin_plugin.cluster.connecting import connected

    return connected(call.scheduler, workspace, [path for path in inputs if path.exists()], call)


@contextmanager
def running(workspace: Workspace, call: Call, inputs: Sequence[Path] = ()) -> Iterator[Runner]:
    """A cluster's workers must see the `inputs`."""
    with holding(workspace), local_runner(call) as runner, cluster_of(call, workspace, inputs) as cluster:
        yield replace(runner, cluster=cluster)


def check_several(flight: Flight) -> None:
    if len(flight.photos) < FEWEST_PHOTOS:
        raise InputError(
            f"{flight.source} holds only one usable photo, {flight.photos[0].name}, and 3D needs several that overlap. "
            "Add more, or use 'cracktwin detect' for single photos."
        )


def open_flight(
    sources: Sequence[Path],
    others: Iterable[Path | None],
    workspace: Workspace,
    outputs: Iterable[Path],
    runner: Runner,
    *,
    in_3d: bool,
) -> Flight:
    """The usable photos, once it is certain that `outputs` replace no input and nobody else's file."""
    files = find_photo_files(sources)
    videos = videos_among(files, sources)
    outputs = [*outputs, workspace.frames] if videos else outputs
    workspace.check_replaceable(outputs, [*sources, *files.values(), *filter(None, others)])
    source = str(sources[0]) + (f" and {len(sources) - 1} more" if len(sources) > 1 else "")
    clips = read_videos(videos, workspace, runner, in_3d=in_3d) if videos else []
    if clips and not workspace.record.exists():  # an inspection's frames go only with the rest of it
        publish_frames(clips, workspace)
    files = {name: path for name, path in files.items() if name not in videos}
    flight = read_flight(source, files, runner, clips, keep_copies=not in_3d)
    if (
        not videos
        and workspace.frames.is_dir()
        and not workspace.record.exists()
        and not any(workspace.frames.resolve() in path.resolve().parents for path in files.values())
    ):
        workspace.remove_own(workspace.frames)
    if in_3d:
        check_several(flight)
    return flight


def refuse_inspection_folder(workspace: Workspace) -> None:
    """A part of the job would replace files that the record there refers to."""
    settle(workspace)
    if workspace.record.exists():
        raise InputError(f"{workspace.root} holds an inspection, whose files this would replace. Choose another --out.")
