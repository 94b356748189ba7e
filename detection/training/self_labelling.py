"""What a half-trained network adds to the data: labels for patches that have none, and the places that fool it."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
import torch
from torch import nn

from detection.segmentation.devices import has_fast_bfloat16
from detection.training.examples import Example
from schemas.arrays import Array

SIDE_PX, BATCH = 256, 32
SURE_LOGIT = 3.0
SURE_SHARE = 0.68  # of the pixels that may be crack must surely be, or a label would teach the network's own doubts
CELL_PX, HARDEST_SHARE = 16, 0.02


def logits_of(network: nn.Module, patches: list[Array]) -> Iterator[Array]:
    """For each (h, w, 3) patch of at most SIDE_PX a side."""
    device = next(network.eval().parameters()).device
    for start in range(0, len(patches), BATCH):
        batch = patches[start : start + BATCH]
        padded = [np.pad(one, [(0, SIDE_PX - side) for side in one.shape[:2]] + [(0, 0)], "reflect") for one in batch]
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, has_fast_bfloat16(device)):
            logits = network(torch.from_numpy(np.stack(padded)).to(device).permute(0, 3, 1, 2))[:, 0].float().cpu()
        yield from (image[: one.shape[0], : one.shape[1]].numpy() for image, one in zip(logits, batch, strict=True))


def self_labelled(network: nn.Module, cracked: list[Array]) -> list[Example]:
    """Those of the patches, all known to be cracked, whose crack the network is sure of."""
    examples = []
    for patch, logits in zip(cracked, logits_of(network, cracked), strict=True):
        logits = cv2.GaussianBlur(logits.clip(-6, 8), (0, 0), 1.2)
        mask = (logits > 0).view(np.uint8)
        if (logits > SURE_LOGIT / 3).sum() > SURE_SHARE * max((logits > -1).sum(), 2 * SIDE_PX):
            examples.append(Example.evened(patch, mask, 0))
    return examples


def without_cracked(network: nn.Module, sound: list[Example]) -> list[Example]:
    """The patches were classed by their wide cracks, so some of the sound ones hold a hairline."""
    found = logits_of(network, [example.photo for example in sound])
    return [example for example, logits in zip(sound, found, strict=True) if (logits > SURE_LOGIT).sum() < SIDE_PX / 2]


def with_hard_spots(network: nn.Module, scene: Example) -> Example:
    """A photo without cracks, whose crops now favour what looks most like one."""
    height, width = scene.photo.shape[:2]
    windows = [
        np.s_[top : top + SIDE_PX, left : left + SIDE_PX]
        for top in range(0, height, SIDE_PX)
        for left in range(0, width, SIDE_PX)
    ]
    whole = np.empty((height, width), np.float32)
    for window, logits in zip(windows, logits_of(network, [scene.photo[window] for window in windows]), strict=True):
        whole[window] = logits
    cells = cv2.dilate(whole, np.ones((CELL_PX, CELL_PX)))[::CELL_PX, ::CELL_PX]
    return replace(scene, spots_px=CELL_PX * np.argwhere(cells >= np.quantile(cells, 1 - HARDEST_SHARE))[:, ::-1])
