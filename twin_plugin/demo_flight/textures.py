"""One image that holds every surface of the scene, with light, cracks and look-alikes painted in."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from detection.drawing import draw_line
from schemas.arrays import Array
from twin_plugin.demo_flight.structure import BACK, FRONT, LEFT, RIGHT, TARGETS, Side, Stroke, cable

PATCH_TEXELS = 2000
GROUND_M = 9.0
CRACK_DEPTH = 0.9
LENS_BLUR_TEXELS = 0.8
TARGET_M = 0.035
CONCRETE, SOIL = (176, 173, 165), (140, 122, 98)
TOP, BELOW = Side(2, 1), Side(2, -1)
LIGHT = {FRONT: 1.0, RIGHT: 0.85, BACK: 0.75, LEFT: 0.9, TOP: 1.1, BELOW: 0.55}


@dataclass(frozen=True)
class Atlas:
    """A column of square patches: the concrete seen from each of six directions, then the ground."""

    image: Array

    @staticmethod
    def mapping(side: Side | None) -> Array:
        """The (2, 4) matrix from points to texels of the atlas. None is the ground."""
        texels_per_m = PATCH_TEXELS / (GROUND_M if side is None else 2.0)
        axes = [0, 1] if side is None or side.axis == 2 else [1 - side.axis, 2]
        row = len(LIGHT) if side is None else list(LIGHT).index(side)
        middle = np.array([0, 0, 0.85])[axes]
        shift = PATCH_TEXELS * np.array([0.5, row + 0.5]) - texels_per_m * middle
        return np.column_stack([texels_per_m * np.eye(3)[axes], shift])


def grain(rng: np.random.Generator, contrasts: dict[int, float]) -> Array:
    """A patch of brightness round one, with a contrast for each size of blotch in texels, and pores."""
    patch = np.ones((PATCH_TEXELS, PATCH_TEXELS), np.float32)
    for size, contrast in contrasts.items():
        noise = rng.standard_normal((PATCH_TEXELS // size,) * 2, np.float32)
        patch += contrast * cv2.resize(noise, patch.shape, interpolation=cv2.INTER_CUBIC)
    for x, y, radius in zip(
        *rng.integers(PATCH_TEXELS, size=(2, 1500)).tolist(), rng.geometric(0.6, 1500).tolist(), strict=True
    ):
        cv2.circle(patch, (x, y), radius, (rng.uniform(0.45, 0.85),), cv2.FILLED)
    return patch


def texels(side: Side, points: Array) -> Array:
    """(n, 2) places within the side's own patch."""
    mapping = Atlas.mapping(side)
    return np.mod(points @ mapping[:, :3].T + mapping[:, 3], PATCH_TEXELS)


def darken(patch: Array, line: Stroke, depth: float) -> None:
    cover = np.zeros_like(patch)
    draw_line(cover, texels(line.side, line.points), line.width_m * Atlas.mapping(line.side)[0, :3].max())
    patch *= 1 - depth * cover


def paint_side(patch: Array, side: Side, strokes: Sequence[Stroke]) -> None:
    for line in strokes:
        darken(patch, line, CRACK_DEPTH)
    for height_m in (0.78, 1.25):  # formwork joints
        darken(patch, Stroke(side, side.lift(np.array([(-0.95, height_m), (0.95, height_m)])), np.full(2, 0.002)), 0.3)
    if side == BACK:  # the cable's shadow
        darken(patch, Stroke(side, cable() - (0.01, 0, 0.04), np.full(len(cable()), 0.006)), 0.3)
    for _, across_m, height_m in (target for target in TARGETS if target[0] == side):
        x, y = texels(side, side.lift(np.array([(across_m, height_m)])))[0].round().astype(int)
        half = round(TARGET_M * Atlas.mapping(side)[0, :3].max())
        patch[y - half : y + half, x - half : x + half] = np.kron([(0.15, 1.3), (1.3, 0.15)], np.ones((half, half)))


def coloured(patch: Array, colour: Sequence[float]) -> Array:
    soft = cv2.GaussianBlur(patch, (0, 0), LENS_BLUR_TEXELS)
    return cv2.merge([cv2.convertScaleAbs(soft, alpha=channel) for channel in colour])


def paint_atlas(rng: np.random.Generator, strokes: Sequence[Stroke]) -> Atlas:
    patches = []
    for side, light in LIGHT.items():
        patch = grain(rng, {2: 0.05, 5: 0.035, 12: 0.03, 40: 0.03, 200: 0.04})
        if side.axis != 2:
            paint_side(patch, side, [line for line in strokes if line.side == side])
        patches.append(coloured(patch, np.multiply(CONCRETE, light).tolist()))
    patches.append(coloured(grain(rng, {2: 0.14, 6: 0.08, 25: 0.06, 150: 0.06}), SOIL))
    return Atlas(np.vstack(patches))
