"""What every job needs round it: an executor, the locked output folder, and checked photos."""

import errno
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from schemas.errors import InputError
from schemas.photos import Flight, find_photo_files, read_flight
from schemas.photos.flight import videos_among
from schemas.photos.videos import read_videos
from schemas.runner import Progress, Runner
from schemas.workspace import Workspace

MOST_WORKERS = 8  # each holds a photo and the network's tensors, about 1 GB for 48 megapixels
FEWEST_PHOTOS = 2
KEPT_BYTES = 31 * 2**20


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def reuse_memory() -> None:
    """Once it has freed a block this large, glibc keeps smaller ones instead of asking for fresh pages each time."""
    np.empty(KEPT_BYTES, np.uint8)


@contextmanager
def running(workspace: Workspace, progress: Progress) -> Iterator[Runner]:
    """Threads do: the libraries that do the work let go of the interpreter's lock."""
    reuse_memory()
    workers = min(MOST_WORKERS, core_count())
    executor = ThreadPoolExecutor(workers)
    with workspace.locked(), threadpool_limits(1, "blas"), warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # photos have a limit of our own
        try:
            yield Runner(executor, workers, progress)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS, errno.ENAMETOOLONG):
                raise
            raise InputError(
                f"{error.filename2 or error.filename or workspace.root}: {error.strerror}. "
                "Make room or allow access, and run the same command again: finished work is kept."
            ) from None
        finally:
            executor.shutdown(cancel_futures=True)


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
    files = {name: path for name, path in files.items() if name not in videos}
    flight = read_flight(source, files, runner, clips, keep_copies=not in_3d)
    if (
        not videos
        and workspace.frames.is_dir()
        and not workspace.record.exists()
        and not any(workspace.frames.resolve() in path.resolve().parents for path in files.values())
    ):
        workspace.remove_own(workspace.frames)
    if in_3d and len(flight.photos) < FEWEST_PHOTOS:
        raise InputError(
            f"{source} holds only one usable photo, {flight.photos[0].name}, and 3D needs several that overlap. "
            "Add more, or use 'cracktwin detect' for single photos."
        )
    return flight


def refuse_inspection_folder(workspace: Workspace) -> None:
    """A part of the job would replace files that the record there refers to."""
    if workspace.record.exists():
        raise InputError(f"{workspace.root} holds an inspection, whose files this would replace. Choose another --out.")
