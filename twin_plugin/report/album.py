"""The stored pictures, as small as a file with many of them needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from schemas.arrays import Array
from schemas.errors import InputError
from schemas.inspection import Picture
from schemas.runner import Runner
from schemas.workspace import Workspace
from twin_plugin.exporters.overlays import jpeg_of

BYTES_A_PIXEL, JPEG_QUALITY = 0.22, 72
LEAST_PX = 240 * 180  # below this a card would show nothing, so a report of very many cracks grows instead
HALVINGS = (cv2.IMREAD_COLOR, cv2.IMREAD_REDUCED_COLOR_2, cv2.IMREAD_REDUCED_COLOR_4, cv2.IMREAD_REDUCED_COLOR_8)


def area_px(picture: Picture) -> int:
    return picture.size_px[0] * picture.size_px[1]


@dataclass(frozen=True)
class Album:
    workspace: Workspace
    runner: Runner
    reduced: dict[tuple[str, float], bytes] = field(default_factory=dict)

    def pixels(self, picture: Picture, most_px: float) -> Array:
        """(h, w, 3) RGB."""
        path, share = self.workspace.inside(picture.file), min(1, (most_px / area_px(picture)) ** 0.5)
        halved = cv2.imdecode(np.fromfile(path, np.uint8), HALVINGS[min(int(-np.log2(share)), len(HALVINGS) - 1)])
        if halved is None:
            raise InputError(f"{path} is damaged. Restore it, or run the inspection's command again.")
        size_px = np.maximum(np.rint(share * np.array(picture.size_px)), 1).astype(int)
        return cv2.cvtColor(cv2.resize(halved, size_px.tolist(), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)

    def jpeg(self, picture: Picture, most_px: float) -> bytes:
        if area_px(picture) <= most_px:
            return self.workspace.inside(picture.file).read_bytes()
        if (key := (picture.file, most_px)) not in self.reduced:
            self.reduced[key] = jpeg_of(self.pixels(picture, most_px), JPEG_QUALITY)
        return self.reduced[key]

    def limit_px(self, pictures: Sequence[Picture], most_bytes: float) -> float:
        """The size above which pictures are reduced so that all fit. It is infinite if they do as they are."""
        sizes = np.array([self.workspace.inside(picture.file).stat().st_size for picture in pictures])
        areas_px, limit_px = np.array([area_px(picture) for picture in pictures]), np.inf
        while limit_px > LEAST_PX and np.where(areas_px > limit_px, BYTES_A_PIXEL * limit_px, sizes).sum() > most_bytes:
            limit_px = max(LEAST_PX, 0.8 * min(limit_px, areas_px.max()))
        return float(limit_px)

    def jpegs(self, pictures: Sequence[Picture], most_px: float) -> dict[str, bytes]:
        """By file."""
        made = self.runner.executor.map(lambda picture: self.jpeg(picture, most_px), pictures)
        return dict(zip((picture.file for picture in pictures), made, strict=True))
