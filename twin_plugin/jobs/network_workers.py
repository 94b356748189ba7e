"""How the cores are shared out while the networks run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import cv2
import torch

from schemas.runner import Runner
from twin_plugin.jobs.running import core_count, reuse_memory

FEWEST_PROCESSES, PHOTOS_A_PROCESS = 4, 12  # with fewer, starting them takes longer than they save
MOST_PROCESSES = 16
GPU_BYTES_A_PROCESS, BYTES_A_PROCESS = 2e9, 2.5e9


@contextmanager
def side_by_side(photos: int, runner: Runner) -> Iterator[None]:
    """Photos side by side are faster than threads within one, so torch gets only the cores that are left."""
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, core_count() // min(runner.workers, photos)))
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def start_process() -> None:
    reuse_memory()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)


def processes_for(photos: int) -> int:
    import psutil

    room = min(torch.cuda.mem_get_info()[0] / GPU_BYTES_A_PROCESS, psutil.virtual_memory().available / BYTES_A_PROCESS)
    return min(MOST_PROCESSES, core_count(), photos // PHOTOS_A_PROCESS, int(room))


@contextmanager
def feeding_the_gpu(photos: int, device: str, runner: Runner) -> Iterator[Runner]:
    """With a GPU, what is left of a photo's work is mostly Python, which only processes run side by side."""
    if device != "cuda" or (count := processes_for(photos)) < FEWEST_PROCESSES:
        yield runner
        return
    from loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(count, initializer=start_process, env={"OPENBLAS_NUM_THREADS": "1"})
    try:
        yield replace(runner, executor=executor, workers=count)
    finally:
        executor.shutdown(kill_workers=True)  # every result is whole or absent, so nothing needs to finish
