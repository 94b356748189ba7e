"""What the libraries are set to while a job runs. A host gets each back as it was."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import cv2
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from schemas.borrowing import borrowed, environment_default

KEPT_BYTES = 31 * 2**20


def reuse_memory() -> None:
    """Once it has freed a block this large, glibc keeps smaller ones instead of asking for fresh pages each time."""
    np.empty(KEPT_BYTES, np.uint8)


@borrowed
def quiet_decoders() -> Iterator[None]:
    """The messages on a damaged video or a very large photo are ours."""
    log = cv2.utils.logging
    with warnings.catch_warnings(), environment_default("OPENCV_FFMPEG_LOGLEVEL", "-8"):
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        before = log.setLogLevel(log.LOG_LEVEL_ERROR)
        try:
            yield
        finally:
            log.setLogLevel(before)


@contextmanager
def torch_limits(count: int | None) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


# A number of threads is kept partly for each thread and partly for the process. So each call puts back what it found,
# and the last to end what the first found.
@borrowed
def blas_kept() -> Iterator[None]:
    with threadpool_limits(None):
        yield


@borrowed
def torch_kept() -> Iterator[None]:
    with torch_limits(None):
        yield


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    with torch_kept(), torch_limits(count):
        yield


@contextmanager
def library_settings() -> Iterator[None]:
    reuse_memory()
    with quiet_decoders(), blas_kept(), threadpool_limits(1, "blas"):
        yield


@borrowed
def one_opencv_thread() -> Iterator[None]:
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


@contextmanager
def on_one_core() -> Iterator[None]:
    """For a worker's task. One that has not loaded torch does not need it."""
    with one_opencv_thread(), torch_threads(1) if "torch" in sys.modules else ExitStack():
        yield
