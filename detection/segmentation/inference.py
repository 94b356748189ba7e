"""A trained network over a photo of any size, at full resolution."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from detection.segmentation.devices import choose_device
from detection.segmentation.network import STRIDE_PX, CrackNet
from schemas.arrays import Array
from schemas.errors import InputError
from schemas.workspace import digest_of

SHIPPED_WEIGHTS = Path(__file__).parents[1] / "weights" / "cracknet.safetensors"
TILE_PX = 1536  # bounds memory at about 0.4 GB for each photo in work
MARGIN_PX = 128  # context round a tile. What lies further away changes a probability by under 0.02


@dataclass(frozen=True)
class Detector:
    """A choice of weights and device. It is small, so it can be sent to workers that load the network once."""

    weights: Path
    digest: str
    device: str

    @classmethod
    def open(cls, model: str | Path = "default", device: str = "auto") -> "Detector":
        weights = SHIPPED_WEIGHTS if model == "default" else Path(model)
        if not weights.is_file():
            raise InputError(f"--model {model} is neither 'default' nor a file. Name a .safetensors file of weights.")
        detector = cls(weights, digest_of(weights), choose_device(device).type)
        load_network(detector)
        return detector

    def probability(self, photo: Array) -> Array:
        """(h, w) uint8, 255 for a certain crack, of an (h, w, 3) uint8 RGB photo."""
        height, width = photo.shape[:2]
        padded = cv2.copyMakeBorder(photo, 0, -height % STRIDE_PX, 0, -width % STRIDE_PX, cv2.BORDER_REFLECT)
        result, network = np.empty(padded.shape[:2], np.uint8), load_network(self)
        with torch.inference_mode():
            for rows, read_rows, kept_rows in tiles(padded.shape[0]):
                for columns, read_columns, kept_columns in tiles(padded.shape[1]):
                    tile = torch.from_numpy(padded[read_rows, read_columns]).to(self.device)
                    logits = network(tile[None].permute(0, 3, 1, 2) / 255)[0, 0, kept_rows, kept_columns]
                    result[rows, columns] = (255 * logits.sigmoid()).round().byte().cpu().numpy()
        return result[:height, :width]


def tiles(size_px: int) -> Iterator[tuple[slice, slice, slice]]:
    """Along one side: each tile, what is read for it, and where it lies in that. All are on the network's grid."""
    step = STRIDE_PX * math.ceil(size_px / math.ceil(size_px / TILE_PX) / STRIDE_PX)
    for start in range(0, size_px, step):
        stop, first = min(start + step, size_px), max(0, start - MARGIN_PX)
        yield slice(start, stop), slice(first, stop + MARGIN_PX), slice(start - first, stop - first)


@lru_cache(maxsize=2)
def load_network(detector: Detector) -> nn.Module:
    """The network for inference, with each batch normalisation folded into its convolution."""
    with torch.random.fork_rng(devices=[]):  # building the layers draws numbers from the caller's generator
        network = CrackNet().eval()
    try:
        network.load_state_dict(load_file(detector.weights))
    except (SafetensorError, RuntimeError):
        raise InputError(
            f"{detector.weights} does not hold the weights of a CrackTwin network. "
            "Name a .safetensors file that the training wrote, or leave --model out."
        ) from None
    for block in list(network.modules()):
        if (
            isinstance(block, nn.Sequential)
            and isinstance(block[0], nn.Conv2d)
            and isinstance(block[1], nn.BatchNorm2d)
        ):
            block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()
    return network.to(detector.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
