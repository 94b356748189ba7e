"""The five groups of photos that Luo and Guo score apart. They sorted theirs by eye; ours are derived."""

import cv2
import numpy as np

from detection.lines.blur import blur_of
from detection.lines.visibility import grain_of
from schemas.arrays import Array

GROUPS = ("thin", "wide", "multiple", "blurred", "noisy")
WIDE_PX = 8  # their ordinary crack is 8 to 16 pixels wide, and a hairline's label about 5
LEAST_CRACK_PX = 32  # of centre line. A shorter piece is no crack of its own
BLURRED_PX, NOISY_GRAIN = 1.6, 0.055  # of the public training photos, a quarter are softer and a quarter rougher


def groups_of(grey: Array, label: Array, line_px: Array) -> tuple[str, ...]:
    """Of a photo with the (n, 2) centre line of its label. A sound one is in none."""
    if not len(line_px):
        return ()
    is_wide, grain = label.sum() / len(line_px) >= WIDE_PX, grain_of(grey)
    lengths_px = np.bincount(cv2.connectedComponents(label)[1][line_px[:, 1], line_px[:, 0]])
    is_multiple, is_noisy = (lengths_px >= LEAST_CRACK_PX).sum() > 1, (grain > NOISY_GRAIN).mean() > 0.5
    holds = not is_wide, is_wide, is_multiple, (blur_of(grey) or 0) > BLURRED_PX, is_noisy
    return tuple(group for group, held in zip(GROUPS, holds, strict=True) if held)
