"""A trained method on a device: from a photo of any size to its patches' classes, or to its evidence of cracks."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from detection.lines.confidence import Calibration
from detection.published.passes import logits_for
from detection.published.patches import grid_of, patch_of
from detection.published.stored import Trained
from detection.segmentation.engine import as_evidence, moved, no_room
from detection.segmentation.windows import Area
from schemas.arrays import Array

PATCHES_AT_ONCE = 64  # so that a large photo is never held enlarged


class PatchEngine:
    """Threads may share it."""

    def __init__(self, trained: Trained, device: torch.device) -> None:
        self.trained, self.card, self.device = moved(trained, device), trained.card, device

    @property
    def calibration(self) -> Calibration:
        return self.card.calibration

    def grid(self, photo: Array) -> list[Area]:
        return grid_of(photo.shape, self.card.last.settings.patch_px)

    def logits(self, role: str, photo: Array, areas: Sequence[Area]) -> Iterator[Tensor]:
        """For each area in turn."""
        input_px = self.card.parts[role].settings.input_px
        for start in range(0, len(areas), PATCHES_AT_ONCE):
            patches = [patch_of(photo, area, input_px) for area in areas[start : start + PATCHES_AT_ONCE]]
            try:
                yield from logits_for(self.trained[role], patches, self.device)
            except torch.OutOfMemoryError:
                raise no_room() from None

    def probabilities(self, photo: Array, areas: Sequence[Area]) -> Array:
        """(areas, classes)."""
        return torch.stack([*self.logits("classifier", photo, areas)]).softmax(1).numpy()

    def passed(self, photo: Array) -> list[Area]:
        """The patches for the segmenter: in a cascade, those that the classifier does not take for sound."""
        areas = self.grid(photo)
        if not self.card.classifier:
            return areas
        return [area for area, best in zip(areas, self.probabilities(photo, areas).argmax(1), strict=True) if best]

    def evidence(self, photo: Array) -> Array:
        """(h, w) uint8 of an (h, w, 3) uint8 RGB photo."""
        evidence, areas = np.zeros(photo.shape[:2], np.uint8), self.passed(photo)
        for area, logits in zip(areas, self.logits("segmenter", photo, areas), strict=True):
            kept = evidence[area]
            np.maximum(kept, as_evidence(logits[0, : kept.shape[0], : kept.shape[1]]).numpy(), out=kept)
        return evidence
