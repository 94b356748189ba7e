"""Patches through a network, in the number format that suits the device."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from detection.segmentation.devices import has_fast_bfloat16
from schemas.arrays import Array

PIXELS_A_PASS = 8 * 224**2  # enough to pay for reading VGG16's dense layers


def passes(patches: Sequence[Array] | Array, device: torch.device) -> tuple[Tensor, ...]:
    """(n, 3, h, w) uint8 batches."""
    batch = torch.from_numpy(np.asarray(patches)).to(device).permute(0, 3, 1, 2)
    return batch.split(max(1, PIXELS_A_PASS // batch[0, 0].numel()))


def fast_numbers(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, has_fast_bfloat16(device))


def logits_for(network: nn.Module, patches: Sequence[Array] | Array, device: torch.device) -> Tensor:
    with torch.no_grad(), fast_numbers(device):
        return torch.cat([network(batch).float().cpu() for batch in passes(patches, device)])
