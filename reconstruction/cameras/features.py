"""RootSIFT features of one photo, found at a size where they are cheap and still precise."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from schemas.arrays import Array, transformed
from schemas.photos import Photo, displayed_from_stored, read_pixels
from schemas.workspace import Workspace, key_of, read_arrays

VERSION = 1
WORKING_PX = 1600
SMALLEST_WORKING_PX = 1300  # JPEG halves a photo for free, which is worth a little size
CONTRAST = 0.012  # a third of OpenCV's default: bare concrete has little
MOST_FEATURES = 4000
CELLS_A_SIDE = 8  # each cell of the photo gets its turn, so that gravel and leaves do not take every feature


@dataclass(frozen=True)
class Features:
    """In order of falling size."""

    points_px: Array  # (n, 2) on the stored pixel grid
    descriptors: Array  # (n, 128) uint8, 512 times a unit vector
    colours: Array  # (n, 3) uint8

    @classmethod
    def read(cls, path: Path) -> "Features":
        return cls(**read_arrays(path))


def spread_evenly(points_px: Array, strength: Array, size_px: Array) -> Array:
    """The indices of the features to keep: the strongest of each cell, then the second strongest, and so on."""
    cell = (points_px / size_px * CELLS_A_SIDE).astype(int) @ (1, CELLS_A_SIDE)
    order = np.lexsort((-strength, cell))
    rank = np.arange(len(order)) - np.searchsorted(cell[order], cell[order])
    return order[np.argsort(rank, kind="stable")[:MOST_FEATURES]]


def find_features(photo: Photo) -> Features:
    pixels = read_pixels(photo.path, SMALLEST_WORKING_PX)
    if (shrink := WORKING_PX / max(pixels.shape)) < 1:
        pixels = cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    sift = cv2.SIFT.create(contrastThreshold=CONTRAST, enable_precise_upscale=True, nfeatures=4 * MOST_FEATURES)
    keypoints, descriptors = sift.detectAndCompute(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), None)
    if not keypoints:
        return Features(np.zeros((0, 2)), np.zeros((0, 128), np.uint8), np.zeros((0, 3), np.uint8))
    table, size_px = (
        np.array([(*point.pt, point.size, point.response) for point in keypoints]),
        np.array(pixels.shape[1::-1]),
    )
    kept = spread_evenly(table[:, :2], table[:, 3] * np.sqrt(table[:, 2]), size_px)
    kept = kept[np.argsort(-table[kept, 2], kind="stable")]
    root = np.sqrt(descriptors[kept] / np.maximum(descriptors[kept].sum(axis=1, keepdims=True), 1))
    to_displayed = displayed_from_stored(photo.orientation, photo.stored_size_px)
    displayed_px = (table[kept, :2] + 0.5) / size_px * (np.abs(to_displayed[:2, :2]) @ photo.stored_size_px)
    columns, rows = table[kept, :2].astype(int).T
    return Features(
        points_px=transformed(np.linalg.inv(to_displayed), displayed_px),
        descriptors=(512 * root).round().clip(0, 255).astype(np.uint8),
        colours=pixels[rows, columns],
    )


def store_features(workspace: Workspace, photo: Photo) -> Path:
    path = workspace.result("features", key_of(VERSION, photo.digest), ".npz")
    if not path.exists():
        workspace.write_arrays(path, **vars(find_features(photo)))
    return path
