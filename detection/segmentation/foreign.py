"""A detector that another package offers as a function."""

from dataclasses import dataclass
from importlib.metadata import EntryPoint
from typing import Any

import numpy as np
import torch

from detection.lines.confidence import AT_ONE_HALF, Calibration
from detection.segmentation.engine import as_evidence
from schemas.arrays import Array
from schemas.plugins import blamed

SURE = 1e-6  # a probability nearer to 0 or 1 says no more


def loaded(entry: EntryPoint) -> Any:
    with blamed(entry):
        return entry.load()


@dataclass(frozen=True)
class ForeignEngine:
    entry: EntryPoint
    device: str
    calibration: Calibration = AT_ONE_HALF

    def evidence(self, photo: Array) -> Array:
        """(h, w) uint8 of an (h, w, 3) uint8 RGB photo."""
        with blamed(self.entry):
            chances = np.array(self.entry.load()(photo.copy(), self.device), np.float32)
            if chances.shape != photo.shape[:2] or not 0 <= chances.min() <= chances.max() <= 1:
                raise ValueError("it must give a probability from 0 to 1 for each pixel")
        return as_evidence(torch.from_numpy(chances).logit(SURE)).numpy()
