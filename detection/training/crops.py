"""An endless, seeded stream of training crops: labelled photos, painted cracks and sound buildings."""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from skimage.morphology import disk, skeletonize

from detection.training.brushes import Floats, Random, log_uniform, shade
from detection.training.look_alikes import LOOK_ALIKES, paste_behind_edge
from detection.training.painted_cracks import paint_crack

# (crops, side in pixels), taken in turn. Small crops give variety; large ones teach the network how the
# middle of a photo looks, far from any border.
BATCH_SHAPES = ((12, 160), (12, 160), (5, 256))
# Each set's share of the labelled crops. `deepcrack` and `crackforest` are absent because their licences
# forbid commercial use.
LABELLED_SHARES = {
    "drone-formwork": 0.27,
    "sdnet-walls": 0.18,
    "sdnet-decks": 0.18,
    "grooved-decks": 0.06,
    "map-cracked-decks": 0.10,
    "masonry": 0.10,
    "ceramic": 0.04,
    "concrete-road": 0.07,
}
SOUND_SET = "no-cracks-buildings"
LABELLED_SHARE, BUILDING_SHARE = 0.55, 0.17  # the rest is sound concrete, mostly with a crack painted on

Bytes = NDArray[np.uint8]


def read_rgb(path: Path) -> Bytes:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


def read_labelled(folder: Path) -> list[tuple[Bytes, Bytes]]:
    """The (photo, mask) pairs of a split that holds `images/` and `masks/`."""
    photos = sorted((folder / "images").iterdir())
    return [
        (read_rgb(path), (read_rgb(folder / "masks" / f"{path.stem}.png")[..., 0] > 0).astype("u1")) for path in photos
    ]


def even_label(mask: Bytes) -> Bytes:
    """The mask with hairlines at one common width, because each set draws them at a width of its own."""
    line = cv2.dilate(skeletonize(mask).astype(np.uint8), disk(2))
    return np.asarray(255 * (line | cv2.erode(mask, disk(1))), np.uint8)


def cut(rng: Random, photo: Bytes, label: Bytes | None, side: int, zoom: float) -> tuple[Floats, Floats]:
    """A turned, mirrored and slanted crop, usually with a labelled crack in it."""
    size = np.array(photo.shape[1::-1])
    margin = np.minimum(side / 2 / zoom, size / 2)
    centre = rng.uniform(margin, size - margin)
    if label is not None and rng.random() < 0.7 and (on_crack := cv2.findNonZero(label[::4, ::4])) is not None:
        chosen = 4 * on_crack.reshape(-1, 2)[rng.integers(len(on_crack))]
        centre = np.clip(chosen + rng.normal(0, 30, 2), margin, size - margin)
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else rng.integers(4) * np.pi / 2
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = zoom * np.diag([rng.choice([-1, 1]), rng.uniform(0.8, 1.1)]) @ turn
    crop_from_photo = np.column_stack([linear, side / 2 - linear @ centre])

    def warp(image: Bytes, flags: int) -> Floats:
        warped = cv2.warpAffine(image, crop_from_photo, (side, side), flags=flags, borderMode=cv2.BORDER_REFLECT)
        return warped.astype(np.float32)

    target = np.zeros((side, side), np.float32) if label is None else warp(label, cv2.INTER_LINEAR)
    return warp(photo, cv2.INTER_CUBIC), target / np.float32(255)


def photograph(rng: Random, image: Floats) -> Bytes:
    """Light, focus, noise, sharpening and compression as drone cameras vary them."""
    mean = float(image[::4, ::4].mean())
    contrast, exposure = log_uniform(rng, 0.6, 1.4), log_uniform(rng, 0.5, min(1.6, 235 / max(mean, 100)))
    grey = rng.uniform(-0.3, 0.6)
    colour = np.diag(exposure * rng.normal(1, 0.05, 3)) @ ((1 - grey) * np.eye(3) + grey / 3)
    image = np.asarray(
        cv2.transform(image, np.column_stack([colour * contrast, colour.sum(1) * mean * (1 - contrast)]))
    )
    if rng.random() < 0.25:
        image = np.asarray(cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.1)))
    if rng.random() < 0.4:
        image += rng.standard_normal((*image.shape[:2], 1), np.float32) * rng.uniform(0.5, 4)
    if rng.random() < 0.3:
        image += rng.uniform(0.3, 1.2) * (image - cv2.GaussianBlur(image, (0, 0), 1.2))
    stored = image.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.4:
        jpeg = cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 96))])[1]
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return stored


class Crops:
    """Draws crops from the training splits below `data` (`cracks/` and `crack-patches/`)."""

    def __init__(self, data: Path) -> None:
        self.labelled = [
            [(photo, even_label(mask)) for photo, mask in read_labelled(data / "cracks" / name / "train")]
            for name in LABELLED_SHARES
        ]
        self.buildings = [photo for photo, _ in read_labelled(data / "cracks" / SOUND_SET / "train")]
        self.concrete = [read_rgb(path) for path in sorted((data / "crack-patches/metu/train/sound").iterdir())]

    def building(self, rng: Random, side: int) -> tuple[Floats, Floats]:
        return cut(rng, self.buildings[rng.integers(len(self.buildings))], None, side, log_uniform(rng, 0.6, 2))

    def crop(self, rng: Random, side: int) -> tuple[Bytes, Floats]:
        source = rng.random()
        if source < BUILDING_SHARE:
            image, target = self.building(rng, side)
            cracked = 0.0
        elif source < BUILDING_SHARE + LABELLED_SHARE:
            pairs = self.labelled[rng.choice(len(self.labelled), p=list(LABELLED_SHARES.values()))]
            image, target = cut(rng, *pairs[rng.integers(len(pairs))], side, log_uniform(rng, 0.7, 1.5))
            cracked = 0.15
        else:
            image, target = cut(
                rng, self.concrete[rng.integers(len(self.concrete))], None, side, log_uniform(rng, 0.5, 1.3)
            )
            grain = cv2.GaussianBlur(rng.standard_normal(target.shape, np.float32), (0, 0), log_uniform(rng, 0.5, 2))
            shade(image, np.asarray(grain / grain.std() * log_uniform(rng, 0.005, 0.09)))
            cracked = 0.7
        if rng.random() < cracked:
            paint_crack(rng, image, target)
        for paint, chance in LOOK_ALIKES:
            if rng.random() < chance:
                paint(rng, image, target)
        if rng.random() < 0.08:
            paste_behind_edge(rng, image, target, self.building(rng, side)[0])
        return photograph(rng, image), target

    def batch(self, step: int) -> tuple[torch.Tensor, torch.Tensor]:
        """(n, 3, h, w) RGB in 0..1 and (n, 1, h, w) targets, the same for the same step."""
        rng, (count, side) = np.random.default_rng(step), BATCH_SHAPES[step % len(BATCH_SHAPES)]
        images, targets = zip(*(self.crop(rng, side) for _ in range(count)), strict=True)
        rgb = torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 255
        return rgb, torch.from_numpy(np.stack(targets))[:, None]
