"""What training makes small. Targets are (n, 1, h, w) in 0..1, and every sum runs over the whole batch."""

from collections.abc import Callable
from functools import partial

from torch import Tensor
from torch.nn import functional

from detection.segmentation.scout import CELL_PX
from detection.training.painting.brushes import TARGET_WIDTH_PX
from schemas.options import LossName

TOLERANCE_PX = 3  # labels of one crack differ by this much from set to set
SOFTENING = 2.0
MISSED_CELL_COST = 12.0  # what the scout misses is lost; what it passes in vain only takes time


def spread(image: Tensor, reach_px: int) -> Tensor:
    side = 2 * reach_px + 1
    return functional.max_pool2d(functional.max_pool2d(image, (side, 1), 1, (reach_px, 0)), (1, side), 1, (0, reach_px))


def tversky(found: Tensor, target: Tensor, miss_cost: float, weight: Tensor | float = 1.0) -> Tensor:
    """The overlap, where a missed pixel costs `miss_cost` and a false one the rest of 1."""
    both = miss_cost * target + (1 - miss_cost) * found
    return ((weight * found * target).sum() + 0.5) / ((weight * both).sum() + 0.5)


def dice(found: Tensor, target: Tensor, weight: Tensor | float = 1.0) -> Tensor:
    return tversky(found, target, 0.5, weight)


def focal_loss(logits: Tensor, target: Tensor, sound_cost: float, crack_cost: float, focus: float) -> Tensor:
    """Cross-entropy that weighs cracks apart, and with a `focus` above 0 passes over what is already right.

    Of pixels, or of (n, classes) logits against (n, 1, classes) targets, where the first class is the sound one.
    """
    if logits.ndim == 2:
        surprise, cracked = functional.cross_entropy(logits, target[:, 0], reduction="none"), 1 - target[:, 0, 0]
    else:
        surprise, cracked = functional.binary_cross_entropy_with_logits(logits, target, reduction="none"), target
    return ((sound_cost + (crack_cost - sound_cost) * cracked) * (1 - (-surprise).exp()) ** focus * surprise).mean()


def outline_loss(logits: Tensor, target: Tensor) -> Tensor:
    """For labels that follow the crack's outline: cross-entropy, and Dice so that rare crack pixels count."""
    return 2 * functional.binary_cross_entropy_with_logits(logits, target) + 1 - dice(logits.sigmoid(), target)


def line_loss(logits: Tensor, target: Tensor) -> Tensor:
    """For labels that only say where a crack runs. A pixel of length counts the same, however wide the crack."""
    found, near = logits.sigmoid(), spread(target, TOLERANCE_PX)
    width_px = 40 * functional.avg_pool2d(functional.avg_pool2d(target, 8), 5, 1, 2)
    weight = functional.interpolate((TARGET_WIDTH_PX / (width_px + 1e-3)).clamp(0.35, 1), scale_factor=8)
    line, false = weight * target, found * (1 - near)
    solid = functional.avg_pool2d(found, 3, 1, 1)  # or a row of dots would pass for a line
    recall = ((line * spread(solid, TOLERANCE_PX - 1)).sum() + 1) / (line.sum() + 1)
    right = (weight * found * near).sum() + 1
    precision = right / (right + false.sum())
    pixels = functional.binary_cross_entropy_with_logits(logits, target, 1 - 0.6 * (near - target))
    # The worst pixel of each sound cell: one look-alike outweighs any amount of blank wall.
    is_sound = 1 - functional.max_pool2d(spread(near, 2 * TOLERANCE_PX), CELL_PX)
    worst = (is_sound * functional.softplus(functional.max_pool2d(logits, CELL_PX))).mean()
    line_f1 = 2 * precision * recall / (precision + recall)
    return 3 * pixels + 0.4 * worst + 0.7 * (1 - dice(found, target, weight)) + 0.3 * (1 - line_f1)


def imitation_loss(logits: Tensor, taught: Tensor) -> Tensor:
    """Against a teacher's logits, softened so that it also passes on what nearly fooled it."""
    return functional.binary_cross_entropy_with_logits(logits / SOFTENING, (taught / SOFTENING).sigmoid())


def scout_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Cells beside a crack count neither way."""
    cells = functional.max_pool2d(target, CELL_PX)
    weight = MISSED_CELL_COST * cells + 1 - spread(cells, 1)
    return functional.binary_cross_entropy_with_logits(logits, cells, weight)


def tversky_loss(logits: Tensor, target: Tensor, miss_cost: float, power: float = 1.0) -> Tensor:
    return (1 - tversky(logits.sigmoid(), target, miss_cost)).clamp_min(1e-6) ** power  # a root is steep at zero


# With the constants of the papers that use them.
OVERLAP_LOSSES: dict[LossName, Callable[[Tensor, Tensor], Tensor]] = {
    "dice": partial(tversky_loss, miss_cost=0.5),
    "tversky": partial(tversky_loss, miss_cost=0.7),
    "focal-tversky": partial(tversky_loss, miss_cost=0.7, power=0.75),
}
NAMED_LOSSES = OVERLAP_LOSSES | {
    "cross-entropy": partial(focal_loss, sound_cost=1, crack_cost=1, focus=0),
    "cost-sensitive": partial(focal_loss, sound_cost=1, crack_cost=10, focus=1),
    "focal": partial(focal_loss, sound_cost=0.75, crack_cost=0.25, focus=2),
}
