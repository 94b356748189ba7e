"""What a network responded to: each feature of a deep layer times its pull on the verdict.

That is the class activation map in the form that also suits flattened features and masks (HiResCAM, Draelos and Carin,
2020). A forest has no gradient, so a feature counts by how far its splits moved the votes.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from detection.published.engine import PatchEngine
from detection.published.networks.forest import Forest
from detection.published.passes import fast_numbers, passes
from detection.published.patches import grid_of, patch_of
from detection.published.stored import read_trained
from detection.segmentation.engine import moved
from detection.segmentation.files import holds_method
from detection.segmentation.model import read_model
from schemas.arrays import Array
from schemas.detections import SOUND

TILE_PX = 384  # the default detector's largest window
MOST_COVER = 0.6  # of the photo by the colour, so that the crack stays in sight


def responses(network: Any, batch: Tensor, has_sound: bool) -> Tensor:
    """(n, h, w) at the watched layer's size. A patch's peak is the probability that it holds a crack."""
    seen: list[Tensor] = []

    def watch(_: nn.Module, __: Any, features: Tensor) -> Tensor:
        seen.append(features.detach().requires_grad_())
        return seen[0].clone()

    with network.watched.register_forward_hook(watch), fast_numbers(batch.device), torch.enable_grad():
        logits = network(batch).float()
        if logits.ndim == 4:
            verdict, chance = functional.softplus(logits).sum(), logits.amax((1, 2, 3)).sigmoid()
        else:
            towards = logits == logits.amax(1, keepdim=True)
            if has_sound:
                towards = (torch.arange(logits.shape[1], device=batch.device) > 0).expand_as(logits)
            ours, others = (logits.masked_fill(side, -1e9).logsumexp(1) for side in (~towards, towards))
            verdict, chance = (ours - others).sum(), (ours - others).sigmoid()
    if isinstance(forest := getattr(network, "classifier", None), Forest):
        pull = forest.credit(seen[0].detach(), towards)
    else:
        pull = seen[0] * torch.autograd.grad(verdict, seen)[0]
    heat = pull.float().sum(1).relu()
    return (heat * (chance / heat.amax((1, 2)).clamp_min(1e-20))[:, None, None]).detach()


@dataclass(frozen=True)
class Watcher:
    """It has a network of its own, and is for one thread."""

    network: nn.Module
    device: torch.device
    engine: PatchEngine | None = None  # of a published method

    @classmethod
    def open(cls, weights: Path, device: torch.device) -> "Watcher":
        if not holds_method(weights):
            return cls(moved(read_model(weights).network, device), device)
        engine = PatchEngine(read_trained(weights), device)
        return cls([*engine.trained.values()][-1], device, engine)

    def heat(self, photo: Array) -> Array:
        """(h, w) in 0..1."""
        areas, input_px, has_sound = grid_of(photo.shape, TILE_PX), TILE_PX, True
        if engine := self.engine:
            areas = engine.passed(photo) if engine.card.segmenter else engine.grid(photo)
            input_px, has_sound = engine.card.last.settings.input_px, engine.card.last.classes[0] == SOUND
        heat = np.zeros(photo.shape[:2], np.float32)
        for area in areas:
            [batch], kept = passes([patch_of(photo, area, input_px)], self.device), heat[area]
            coarse = responses(self.network, batch, has_sound)[0].cpu().numpy()
            fine = cv2.resize(coarse, (area[0].stop - area[0].start,) * 2)
            np.maximum(kept, fine[: kept.shape[0], : kept.shape[1]], out=kept)
        return heat

    def picture(self, photo: Array) -> Array:
        """The photo, from blue where the network responded a little to red where it did most."""
        heat = np.sqrt(self.heat(photo))
        colours, cover = cv2.applyColorMap((230 * heat).astype(np.uint8), cv2.COLORMAP_TURBO), MOST_COVER * heat
        return cv2.blendLinear(photo, cv2.cvtColor(colours, cv2.COLOR_BGR2RGB), 1 - cover, cover)
