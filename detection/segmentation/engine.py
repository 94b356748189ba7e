"""The two networks on a device, from arrays to arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from detection.lines.confidence import EVEN_EVIDENCE, EVIDENCE_STEPS, Calibration
from detection.segmentation.devices import inference_format
from detection.segmentation.layers import Convolution, box_mean
from detection.segmentation.model import Model
from detection.segmentation.network import STRIDE_PX
from detection.segmentation.scout import CELL_PX
from detection.segmentation.windows import cut, scaled, tiles
from schemas.arrays import Array
from schemas.errors import InputError


@dataclass(frozen=True)
class Portions:
    tile_px: int  # for the scout
    window_cells: tuple[int, ...]  # the sides that a window may have
    windows: int  # at once


# A processor is fastest on what fits its cache. CUDA compiles kernels for each shape, so it gets few.
PORTIONS = {"cpu": Portions(1024, (8, 12, 16, 20, 24), 1), "cuda": Portions(4096, (24,), 16)}
LEAST_TILE_PX = 512
LOWEST_LOGIT = -6.0  # lower ones would eat a hairline's mask when the outline is smoothed

Layers = TypeVar("Layers", bound=nn.Module)


def as_evidence(logits: Tensor) -> Tensor:
    return (EVEN_EVIDENCE + 0.5 + EVIDENCE_STEPS * logits).clamp(0, 255).byte()


def moved(model: Layers, device: torch.device) -> Layers:
    """Ready for inference there."""
    try:
        return model.eval().requires_grad_(False).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The GPU cannot be used ({cause}). Close what else uses it, or add --device cpu.") from None


class Engine:
    """Threads may share it."""

    def __init__(self, model: Model, device: torch.device) -> None:
        for layer in list(model.eval().modules()):
            if isinstance(layer, Convolution):
                layer.fold()
        moved(model, device)
        for part in (model.network, *model.scout.children()):
            part.to(inference_format(device))
        self.model, self.device, self.portions = model, device, PORTIONS[device.type]

    @property
    def calibration(self) -> Calibration:
        return self.model.calibration

    def scout(self, grey: Array) -> Array:
        """A logit for each cell of an (h, w) uint8 photo, whose sides count as rounded up to the network's stride."""
        while True:
            try:
                return self.scout_tiles(grey, tile_px := self.portions.tile_px)
            except torch.OutOfMemoryError:
                if tile_px <= LEAST_TILE_PX:
                    raise no_room() from None
                self.portions = replace(self.portions, tile_px=tile_px // 2)

    @torch.inference_mode()
    def scout_tiles(self, grey: Array, tile_px: int) -> Array:
        height, width = (side + -side % STRIDE_PX for side in grey.shape)
        logits = torch.empty((height // CELL_PX, width // CELL_PX), device=self.device)
        for rows, columns in product(tiles(height, tile_px), tiles(width, tile_px)):
            place, read, kept = zip(rows, columns, strict=True)
            found = self.model.scout(torch.from_numpy(cut(grey, read)).to(self.device)[None, None])[0, 0]
            logits[scaled(place, 1 / CELL_PX)] = found[scaled(kept, 1 / CELL_PX)]
        return logits.cpu().numpy()

    @torch.inference_mode()
    def outline_batch(self, windows: Sequence[Array], size: int) -> Array:
        """Windows of one shape, in a batch that is filled up to `size`."""
        batch = torch.from_numpy(np.stack(windows)).to(self.device)
        batch = torch.cat([batch, batch.new_zeros((size - len(windows), *windows[0].shape))])
        logits = self.model.network(batch.permute(0, 3, 1, 2))[: len(windows)].float().clamp_min(LOWEST_LOGIT)
        return as_evidence(box_mean(logits))[:, 0].cpu().numpy()

    def outline(self, windows: Sequence[Array]) -> Iterator[Array]:
        """The (h, w) uint8 evidence for each (h, w, 3) uint8 window."""
        while windows:
            size = self.portions.windows
            try:
                yield from self.outline_batch(windows[:size], size)
            except torch.OutOfMemoryError:
                if size == 1:
                    raise no_room() from None
                self.portions = replace(self.portions, windows=size // 2)
            else:
                windows = windows[size:]


def no_room() -> InputError:
    return InputError("The GPU has too little free memory. Close what else uses it, or add --device cpu.")
