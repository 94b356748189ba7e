"""A detector as it is stored: two networks and a calibration in one safetensors file, which holds only numbers."""

from pathlib import Path

import torch
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from detection.lines.confidence import Calibration
from detection.segmentation.network import CrackNet
from detection.segmentation.scout import Scout
from schemas.errors import InputError

# The one key of the metadata, with the version. Several keys would be written in an order that changes the digest.
FORMAT_NAME, FORMAT = "cracktwin_detector_", "cracktwin_detector_1"
REMEDY = "Name a .safetensors file that 'cracktwin train' wrote, or leave --model out."


class Model(nn.Module):
    def __init__(self, network: CrackNet, scout: Scout, calibration: Calibration) -> None:
        super().__init__()
        self.network, self.scout, self.calibration = network, scout, calibration

    def stored(self) -> bytes:
        """Kernels lose nothing in 16 bits, but the normalisations' variances would."""
        tensors = {
            name: (value.half() if value.ndim > 1 else value).cpu().contiguous()
            for name, value in self.state_dict().items()
        }
        return save(tensors, {FORMAT: self.calibration.model_dump_json()})


def blank_model() -> Model:
    with torch.random.fork_rng(devices=[]):  # building the layers would draw numbers from the caller's generator
        torch.default_generator.manual_seed(0)
        return Model(CrackNet(), Scout(), Calibration())


def read_model(path: Path) -> Model:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if any(key.startswith(FORMAT_NAME) and key != FORMAT for key in metadata):
                raise InputError(f"{path} was written by a later CrackTwin. Upgrade, or leave --model out.")
            model = blank_model()
            model.calibration = Calibration.model_validate_json(metadata.get(FORMAT, ""))
            model.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118 - no dict
    except (SafetensorError, ValidationError, RuntimeError, OSError):
        raise InputError(f"{path} is not a whole CrackTwin model. {REMEDY}") from None
    if not all(value.isfinite().all() for value in model.state_dict().values()):
        raise InputError(f"{path} has weights that are not numbers, so it would find nothing. {REMEDY}")
    return model
