"""Seeded batches of crops, painted ahead by other processes where a GPU waits for them."""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from detection.training.painting.brushes import Floats, Random, coverage
from schemas.arrays import Array

MOST_WORKERS = 24  # enough to feed the fastest cards

Crops = Callable[[Random, int], tuple[Array, Floats]]  # a side in pixels to (h, w, 3) uint8 RGB and its (h, w) target
Shapes = tuple[tuple[int, int], ...]  # (crops, side in pixels), taken in turn


@dataclass(frozen=True)
class Batches(Dataset[tuple[Tensor, Tensor]]):
    crops: Crops
    shapes: Shapes
    seed: int = 0

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor]:
        """(n, h, w, 3) photos and (n, h, w) targets, both uint8, and the same for the same step."""
        rng, (count, side) = np.random.default_rng([self.seed, step]), self.shapes[step % len(self.shapes)]
        photos, targets = zip(*(self.crops(rng, side) for _ in range(count)), strict=True)
        return torch.from_numpy(np.stack(photos)), torch.from_numpy((255 * np.stack(targets) + 0.5).astype(np.uint8))

    def over(self, steps: range, device: torch.device) -> Iterable[tuple[Tensor, Tensor]]:
        # Only forked workers share the photos and spare users' scripts a main guard.
        if device.type != "cuda" or sys.platform != "linux":
            return map(self.__getitem__, steps)
        coverage(8, np.eye(2), 1.0)  # compiles the brush once, not in each worker
        workers = min(MOST_WORKERS, max(1, len(os.sched_getaffinity(0)) - 1))
        loader = DataLoader(
            self, None, sampler=steps, num_workers=workers, pin_memory=True, multiprocessing_context="fork"
        )
        threads = cv2.getNumThreads()
        cv2.setNumThreads(0)  # its pool of threads would not survive the fork
        try:
            return iter(loader)
        finally:
            cv2.setNumThreads(threads)
