"""Draw the model card's picture: what the shipped detector makes of painted walls. Usage: model_card.py PICTURE"""

import sys
from collections.abc import Callable

import cv2
import numpy as np
from matplotlib.figure import Figure

from detection.drawing import crack_path
from detection.inference import Detector
from detection.lines.centre_lines import cracks_in
from detection.training.painting import blemishes, obstacles, writing
from detection.training.painting.brushes import Floats, Points, blank, clouds, coverage, frayed, shade, tint

SIDE = 384
rng = np.random.default_rng(3)


def path(roughness: float, grain: float, top: float = 150) -> Points:
    return crack_path(np.random.default_rng(1), np.array([-20.0, top]), 0.2, 2 * SIDE, roughness, grain)


def dark(image: Floats, points: Points, width_px: float, blur_px: float = 0.7, depth: float = 0.85) -> None:
    shade(image, depth * coverage(SIDE, points, width_px, blur_px))


def among_look_alikes(image: Floats) -> None:
    for paint in (blemishes.paint_joint, blemishes.paint_holes, writing.paint_writing, obstacles.paint_cable):
        paint(rng, image, blank(SIDE))
    dark(image, path(0.4, 2), 0.5)


CASES: dict[str, Callable[[Floats], None]] = {
    "A crack 0.2 px wide": lambda image: dark(image, path(0.4, 2), 0.2),
    "A crack 60 px wide": lambda image: shade(image, 0.85 * frayed(rng, coverage(SIDE, path(0.4, 10), 60.0, 1), 3)),
    "A crack among look-alikes": among_look_alikes,
    "A smooth crack, as in glaze": lambda image: dark(image, path(0.1, 25), 0.8),
    "A crack filled with lime": lambda image: tint(image, coverage(SIDE, path(0.4, 2), 4.0, 0.7), np.full(3, 240.0)),
    "A shaky line of pencil": lambda image: dark(image, path(0.3, 3), 1.5, depth=0.4),
}


def main(picture: str) -> None:
    detector, figure = Detector.open(), Figure((9, 6.5), dpi=100, layout="constrained")
    for axes, (title, paint) in zip(figure.subplots(2, 3).flat, CASES.items(), strict=True):
        image = np.full((SIDE, SIDE, 3), (172, 168, 160), np.float32)
        shade(image, 0.03 * clouds(rng, SIDE, 90) + 0.018 * clouds(rng, SIDE, 3))
        paint(image)
        photo = image.clip(0, 255).astype(np.uint8)
        mask = cracks_in(detector.evidence(photo, cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)), detector.calibration)[1]
        rims = cv2.findContours(cv2.dilate(mask, np.ones((9, 9))), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        axes.imshow(cv2.polylines(photo, rims, True, (230, 20, 40), 1, cv2.LINE_AA))
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(picture)


if __name__ == "__main__":
    main(sys.argv[1])
