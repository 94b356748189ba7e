"""The default detector as it is stored: two networks and a calibration."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import nn

from detection.lines.confidence import Calibration
from detection.segmentation.files import DETECTOR_FORMAT, file_bytes, reading, tensors_in
from detection.segmentation.network import CrackNet
from detection.segmentation.scout import Scout
from schemas.borrowing import borrowed


class Model(nn.Module):
    def __init__(self, network: CrackNet, scout: Scout, calibration: Calibration) -> None:
        super().__init__()
        self.network, self.scout, self.calibration = network, scout, calibration

    def stored(self) -> bytes:
        return file_bytes(self, DETECTOR_FORMAT, self.calibration)


@borrowed
def own_generator() -> Iterator[None]:
    """Building the layers would draw numbers from the caller's."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        yield


def blank_model() -> Model:
    with own_generator():
        return Model(CrackNet(), Scout(), Calibration())


def read_model(path: Path) -> Model:
    with reading(path) as metadata:
        model = blank_model()
        model.calibration = Calibration.model_validate_json(metadata[DETECTOR_FORMAT])
        model.load_state_dict(tensors_in(path))
    return model
