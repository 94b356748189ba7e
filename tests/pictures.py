"""Small made-up photos. They need none of the 3D libraries, so the detector's tests run without those."""

import cv2
import numpy as np
from PIL import Image

from detection.drawing import crack_path, draw_line


def concrete(height, width, seed=0, contrast=5.0):
    grain = cv2.GaussianBlur(np.random.default_rng(seed).standard_normal((height, width)), (0, 0), 1.0)
    return 160 + contrast * grain / grain.std()


def with_line(grey, points_px, width_px, depth=0.9, blur_px=0.7):
    """uint8 RGB with a dark line of known width."""
    cover = np.zeros(grey.shape, np.float32)
    draw_line(cover, np.asarray(points_px, float), np.full(len(points_px), float(width_px)))
    shaded = grey * (1 - depth * cv2.GaussianBlur(cover, (0, 0), blur_px))
    return np.repeat(shaded.round().clip(0, 255).astype(np.uint8)[..., None], 3, axis=2)


def save_photo(path, pixels=None, seed=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(concrete(60, 80, seed).astype(np.uint8) if pixels is None else pixels).save(path, **options)
    return path


def cracked(height, width, seed=1, width_px=1.5):
    """A photo with one crack from side to side, and its path."""
    start, grain = np.array([20.0, height / 3]), max(2, width_px / 5)
    path = crack_path(np.random.default_rng(seed), start, 0.3 * min(1, height / width), int(1.2 * width), 0.4, grain)
    return with_line(concrete(height, width, seed), path, width_px), path[path[:, 0] < width]


def mask_along(path, height, width):
    return cv2.polylines(np.zeros((height, width), np.uint8), [path.astype(np.int32)], False, 255, 4)


def labelled_folder(folder, seeds, size=(192, 256)):
    for seed in seeds:
        photo, path = cracked(*size, seed)
        save_photo(folder / f"images/{seed}.jpg", photo, quality=95)
        save_photo(folder / f"masks/{seed}.png", mask_along(path, *size))
    return folder
