"""The public photos that the shipped weights learn from, and the mix of crops that is painted from them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import numpy as np
import skimage.data

from detection.training.camera import photograph
from detection.training.examples import Example
from detection.training.painting import obstacles, surfaces
from detection.training.painting.brushes import Floats, Random, grain_of, log_uniform, shade
from detection.training.painting.clutter import OVER_CRACKS, UNDER_CRACKS, paint_some
from detection.training.painting.cracks import paint_crack, transplant
from schemas.arrays import Array
from schemas.photos import read_pixels


@dataclass(frozen=True)
class Use:
    share: float  # of all crops
    zoom: tuple[float, float]  # the range over which its cracks stay visible
    excess_px: int = 0  # how far its labels reach beyond the crack
    clutter: float = 1.0  # scales the chance of each look-alike
    crack_chance: float = 0.12  # that a crack is painted on


# `deepcrack` and `crackforest` are absent because their licences forbid commercial use.
LABELLED = {
    "drone-formwork": Use(0.13, (0.8, 3), 2, 0.7, 0.25),
    "sdnet-walls": Use(0.08, (0.65, 3), 2),
    "sdnet-decks": Use(0.09, (0.65, 3), 2),
    "grooved-decks": Use(0.025, (0.8, 2), 2, 0.4),
    "map-cracked-decks": Use(0.04, (0.7, 3), 1, 0.5),
    "masonry": Use(0.10, (0.45, 2.5), 0, 0.3, 0.05),
    "ceramic": Use(0.02, (0.8, 2.5), 1, 0.3),
    "concrete-road": Use(0.03, (0.7, 2.5), 2, 0.7),
}
SELF_LABELLED, CONCRETE, BUILDINGS, OTHER_SCENES = "metu, cracked", "metu, sound", "buildings", "other scenes"
USES = LABELLED | {
    SELF_LABELLED: Use(0.07, (0.3, 4), 0, 0.7, 0.05),
    CONCRETE: Use(0.22, (0.5, 2), clutter=1.4, crack_chance=0.6),
    BUILDINGS: Use(0.14, (0.5, 4), clutter=0.3, crack_chance=0.5),
    OTHER_SCENES: Use(0.05, (0.5, 3), clutter=0.3, crack_chance=0),
}
OTHER_SCENE_FILES = (
    "photos/copr-gcp/images/IMG_0031.jpg",
    "field-files/single-photos/dji-zenmuse-x5s.jpg",
    "field-files/single-photos/parrot-sequoia.jpg",
    "field-files/single-photos/canon-orientation-6.jpg",
)
SKIMAGE_PHOTOS = ("brick", "camera", "chelsea", "coffee", "grass", "gravel", "rocket", "text")  # all public domain
LENDERS = ("sdnet-walls", "sdnet-decks", SELF_LABELLED)  # of cracks that are moved onto other surfaces
PLAIN_WALL_GRAIN = 0.05  # a crop of a building with more texture than this is no place to paint a crack
OWN_SCALE_SHARE = 0.55  # of the crops keep about the photo's own scale


def photos_in(folder: Path) -> list[Array]:
    return [read_pixels(path) for path in sorted(folder.iterdir())]


def read_public_sets(data: Path) -> dict[str, list[Example]]:
    """The training splits below `data`, but for the patches that a network has to label first."""
    sets = {}
    for name, use in LABELLED.items():
        photos, masks = (photos_in(data / "cracks" / name / "train" / part) for part in ("images", "masks"))
        labels = ((mask[..., 0] > 0).view(np.uint8) for mask in masks)
        with ThreadPoolExecutor() as executor:
            sets[name] = list(executor.map(Example.evened, photos, labels, repeat(use.excess_px)))
    bundled = [np.atleast_3d(getattr(skimage.data, name)()) * np.ones(3, np.uint8) for name in SKIMAGE_PHOTOS]
    sound = {
        CONCRETE: photos_in(data / "crack-patches/metu/train/sound"),
        BUILDINGS: photos_in(data / "cracks/no-cracks-buildings/train/images"),
        OTHER_SCENES: 3 * [read_pixels(data / path, 2000) for path in OTHER_SCENE_FILES] + bundled,
    }
    return sets | {name: [Example.sound(photo) for photo in photos] for name, photos in sound.items()}


def is_plain_wall(image: Floats) -> bool:
    red, green, blue = image[::8, ::8].mean((0, 1))
    return bool(grain_of(image) < PLAIN_WALL_GRAIN and 60 < green < 225 and blue < 1.25 * red and green < 1.1 * red)


@dataclass(frozen=True)
class PublicMix:
    sets: dict[str, list[Example]]

    def cut(self, rng: Random, name: str, side: int) -> tuple[Floats, Floats]:
        zoom = log_uniform(rng, *((0.85, 1.25) if rng.random() < OWN_SCALE_SHARE else USES[name].zoom))
        return self.sets[name][rng.integers(len(self.sets[name]))].cut(rng, side, zoom)

    def any_name(self, rng: Random) -> str:
        shares = np.array([USES[name].share for name in self.sets])
        return list(self.sets)[rng.choice(len(shares), p=shares / shares.sum())]

    def vary_surface(self, rng: Random, name: str, image: Floats, target: Floats) -> None:
        kind = rng.random()
        if name == CONCRETE:
            surfaces.paint_finish(rng, image, target)
            if kind < 0.2:
                surfaces.paint_masonry(rng, image, target)
        elif name == OTHER_SCENES and kind < 0.15:
            surfaces.paint_sky(rng, image, target)
            for _ in range(rng.integers(1, 4)):
                (obstacles.paint_twigs if rng.random() < 0.8 else obstacles.paint_cable)(rng, image, target)
        elif kind < 0.25:  # another wall's texture, too weak to hide a crack, so that no photo is learnt by heart
            other = self.cut(rng, CONCRETE, len(image))[0]
            strength = min(1.5, rng.uniform(0.3, 0.8) * grain_of(image) / grain_of(other))
            shade(image, (1 - other[..., 1] / (other[..., 1].mean() + 1)).clip(-0.3, 0.3) * strength)

    def borrow_crack(self, rng: Random, image: Floats, target: Floats) -> None:
        name = rng.choice([name for name in LENDERS if name in self.sets])
        transplant(rng, image, target, *self.cut(rng, name, len(image)))

    def __call__(self, rng: Random, side: int) -> tuple[Array, Floats]:
        name = self.any_name(rng)
        use, (image, target) = USES[name], self.cut(rng, name, side)
        self.vary_surface(rng, name, image, target)
        is_cracked = rng.random() < use.crack_chance and (name != BUILDINGS or is_plain_wall(image))
        paint_some(rng, image, target, UNDER_CRACKS, use.clutter)
        if is_cracked:
            (paint_crack if rng.random() < 0.75 else self.borrow_crack)(rng, image, target)
        paint_some(rng, image, target, OVER_CRACKS, use.clutter)
        if rng.random() < 0.17:
            behind = self.cut(rng, BUILDINGS if rng.random() < 0.5 else self.any_name(rng), side)
            obstacles.paste_behind_edge(rng, image, target, *behind)
        return photograph(rng, image), target
