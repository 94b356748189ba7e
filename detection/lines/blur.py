"""How blurred a photo is, from how little a further blur changes it."""

import cv2
import numpy as np

from schemas.arrays import Array

PATCH_PX = 80
PATCHES_A_SIDE = 9
CALM_PX = 1.5  # takes out the sensor's noise, which is as sharp in a blurred photo as in any other
TEST_BLUR_PX = 3.0
ANGLES = np.linspace(0, np.pi, 8, endpoint=False)


def slope_energy(patches: Array) -> Array:
    """(n, 8) mean squared slopes of (h, w, n) patches, one for each direction."""
    down = (patches[9:-7, 8:-8] - patches[7:-9, 8:-8]).reshape(-1, patches.shape[2]) / 2
    across = (patches[8:-8, 9:-7] - patches[8:-8, 7:-9]).reshape(down.shape) / 2
    moments = np.array([np.einsum("pn,pn->n", *pair) for pair in ((down, down), (down, across), (across, across))])
    sine, cosine = np.sin(ANGLES), np.cos(ANGLES)
    return moments.T @ np.array([sine**2, 2 * sine * cosine, cosine**2]) / len(down)


def blur_of(grey: Array) -> float | None:
    """The blur in the worst direction, as a Gaussian's sigma in pixels. None for a photo that is tiny or blank.

    Surfaces have about equal contrast at every scale, so the energy of their slopes falls with the square of the
    blur. The figure suits comparing the photos of one flight.
    """
    if min(grey.shape) < PATCH_PX:
        return None
    tops, lefts = (np.linspace(0, side - PATCH_PX, PATCHES_A_SIDE).astype(int) for side in grey.shape)
    patches = np.dstack([grey[top : top + PATCH_PX, left : left + PATCH_PX] for top in tops for left in lefts])
    calm = cv2.GaussianBlur(patches.astype(np.float32), (0, 0), CALM_PX)
    fine, coarse = slope_energy(calm), slope_energy(cv2.GaussianBlur(calm, (0, 0), TEST_BLUR_PX))
    textured = coarse.min(axis=1) > max(0.005, float(np.median(coarse.min(axis=1))))  # not sky, which is only noise
    if not textured.any():
        return None
    loss = np.median(fine[textured] / coarse[textured], axis=0).min()
    return round(float(TEST_BLUR_PX / np.sqrt(max(loss - 1, 0.01))), 2)
