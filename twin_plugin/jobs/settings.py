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
def library_settings() -> Iterator[None]:
    """The threads are ours, and so are the messages on a damaged video or a very large photo."""
    reuse_memory()
    with ExitStack() as undoing, threadpool_limits(1, "blas"), warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        log = cv2.utils.logging
        undoing.callback(log.setLogLevel, log.getLogLevel())
        log.setLogLevel(log.LOG_LEVEL_ERROR)
        undoing.enter_context(environment_default("OPENCV_FFMPEG_LOGLEVEL", "-8"))
        yield


@borrowed
def torch_threads(count: int) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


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
