"""How the cores are shared out while the networks run."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

import cv2
import torch

from detection.inference import Detector
from schemas.runner import Runner
from twin_plugin.jobs.running import core_count
from twin_plugin.jobs.settings import reuse_memory, torch_threads

FEWEST_PROCESSES, PHOTOS_A_PROCESS = 4, 12  # with fewer, starting them takes longer than they save
MOST_PROCESSES = 16
GPU_BYTES_A_PROCESS, BYTES_A_PROCESS = 2e9, 2.5e9


def side_by_side(photos: int, runner: Runner) -> AbstractContextManager[None]:
    """Photos side by side are faster than threads within one, so torch gets only the cores that are left."""
    return torch_threads(max(1, core_count() // min(runner.workers, photos)))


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


@contextmanager
def network_runner(photos: int, detector: Detector, runner: Runner) -> Iterator[Runner]:
    """For so many photos that are yet to be detected."""
    if runner.cluster:
        yield replace(runner, cluster=runner.cluster.for_networks(detector.device, detector.file))
    else:
        with side_by_side(max(1, photos), runner), feeding_the_gpu(photos, detector.device, runner) as workers:
            yield workers
