"""How often each look-alike is painted onto a crop."""

from detection.training.painting import blemishes, obstacles, writing
from detection.training.painting.brushes import Floats, Painter, Random

Chances = tuple[tuple[Painter, float], ...]

UNDER_CRACKS: Chances = (
    (blemishes.paint_wood_grain, 0.07),
    (blemishes.paint_joint, 0.25),
    (blemishes.paint_stains, 0.14),
    (blemishes.paint_streak, 0.10),
    (blemishes.paint_scratches, 0.06),
    (blemishes.paint_holes, 0.15),
    (blemishes.paint_spall, 0.04),
    (writing.paint_graffiti, 0.07),
    (writing.paint_writing, 0.13),
)
OVER_CRACKS: Chances = (
    (writing.paint_plate, 0.05),
    (obstacles.paint_cable, 0.06),
    (obstacles.paint_twigs, 0.04),
    (obstacles.paint_fence, 0.03),
    (obstacles.paint_shadow, 0.10),
)


def paint_some(rng: Random, image: Floats, target: Floats, chances: Chances, scale: float) -> None:
    for paint, chance in chances:
        if rng.random() < scale * chance:
            paint(rng, image, target)
