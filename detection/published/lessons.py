"""The patches that a published method learns from, and those that it is checked on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from detection.labelled.sample import Sample
from detection.published.catalogue import Method
from detection.published.patches import labelled_areas, patch_of
from detection.segmentation.windows import Area
from detection.training.examples import Example
from detection.training.painting.brushes import Floats, Random
from schemas.arrays import Array
from schemas.detections import CRACKED, SOUND

STEPS_A_SIDE = 4  # training patches overlap, which moves each crack about in them
MOST_TURN_DEG, MOST_SHEAR, MOST_NOISE, BRIGHTNESS = 10, 0.1, 5.0, (0.75, 1.25)  # a crack stays within its patch


def mirrored(image: Array, way: int) -> Array:
    """One of the eight ways to turn and flip a square."""
    return np.ascontiguousarray(np.rot90(image if way < 4 else image[::-1], way % 4))


def varied(rng: Random, patch: Array) -> Array:
    """One of Luo and Guo's four changes, at random."""
    side, change = len(patch), rng.integers(4)
    if change >= 2:
        noise = rng.uniform(0, MOST_NOISE) * rng.standard_normal((side, side, 1), np.float32) if change == 2 else 0
        return (
            (patch * np.float32(rng.uniform(*BRIGHTNESS) if change == 3 else 1) + noise).clip(0, 255).astype(np.uint8)
        )
    move = cv2.getRotationMatrix2D((side / 2, side / 2), change * rng.uniform(-MOST_TURN_DEG, MOST_TURN_DEG), 1)
    move[0] += (1 - change) * rng.uniform(-MOST_SHEAR, MOST_SHEAR) * np.array([0, 1, -side / 2])
    return cv2.warpAffine(patch, move, (side, side), borderMode=cv2.BORDER_REFLECT)


@dataclass(frozen=True)
class Lessons:
    method: Method
    classes: tuple[str, ...]
    by_class: list[list[tuple[Example, Area]]]

    @classmethod
    def of(
        cls,
        method: Method,
        classes: tuple[str, ...],
        samples: Sequence[Sample],
        examples: Sequence[Example],
        steps: int,
    ) -> "Lessons":
        """With `steps` patches to the length of one."""
        by_class: list[list[tuple[Example, Area]]] = [[] for _ in classes]
        side_px = method.settings.patch_px
        for sample, example in zip(samples, examples, strict=True):
            assert example.body is not None
            for area, number in labelled_areas(sample, example.body, method.task, classes, side_px, side_px // steps):
                by_class[number].append((example, area))
        return cls(method, classes, by_class)

    @cached_property
    def shares(self) -> Array:
        """Of each class in a batch."""
        counts, cracked = np.array([len(patches) for patches in self.by_class], float), self.method.cracked_share
        if cracked is not None:
            others = len(counts) - 1
            is_even = self.method.task == "direction" or self.classes[0] != SOUND
            counts = (counts > 0) * (1.0 if is_even else np.array([1 - cracked, *[cracked / others] * others]))
        return counts / counts.sum()

    def lesson(self, number: int, place: int) -> tuple[Array, Floats]:
        """A patch of a class, with its mask or with a one among zeros for its class."""
        (example, area), side_px = self.by_class[number][place], self.method.settings.input_px
        assert example.body is not None
        if self.method.is_classifier:
            return patch_of(example.photo, area, side_px), np.eye(len(self.by_class), dtype=np.float32)[number]
        return patch_of(example.photo, area, side_px), patch_of(example.body, area, side_px) / np.float32(255)

    def __call__(self, rng: Random, side: int) -> tuple[Array, Floats]:
        number = rng.choice(len(self.by_class), p=self.shares)
        patch, target = self.lesson(number, int(rng.integers(len(self.by_class[number]))))
        if self.method.variation != "none" and self.classes == (SOUND, CRACKED):  # other classes may be directions
            patch = mirrored(patch, way := int(rng.integers(8)))
            target = target if self.method.is_classifier else mirrored(target, way)
        return varied(rng, patch) if self.method.variation == "varied" else patch, target

    def some(self, count: int) -> list[tuple[Array, Floats]]:
        """Unchanged, and spread evenly over all there are."""
        places = [(number, place) for number, patches in enumerate(self.by_class) for place in range(len(patches))]
        return [self.lesson(*places[at]) for at in np.unique(np.linspace(0, len(places) - 1, count).astype(int))]
