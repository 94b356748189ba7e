"""A crack in 3D, in the mesh's unit, and the figures that follow from its lines."""

import datetime
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from schemas.arrays import Array, row_medians
from schemas.polylines import arc_lengths, length_of

# The maximum width is a median over a stretch that is at least this long, so that neither a hole nor noise sets it.
MAX_WIDTH_OVER_M, MAX_WIDTH_OVER_POINTS, MAX_WIDTH_OVER_WIDTHS = 0.025, 15, 5
FEWEST_POINTS = 7  # a shorter branch has no width of its own
MEASURED_SHARE = 0.5  # if fewer readings have a width, those that do are the ones that read too wide


@dataclass(frozen=True)
class Line:
    """(n,) or (n, 3) arrays along one branch. Widths are NaN where there is none."""

    points: Array
    normals: Array
    width: Array
    width_sigma: Array
    pixel: Array  # of the photos that show it
    agreement: Array  # the share of the photos that could have shown it that did; none for one photo alone
    carried_from: datetime.date | None = None  # the inspection that measured it, if not this one

    @cached_property
    def shares(self) -> Array:
        """(n,) lengths that the points stand for."""
        steps = np.diff(arc_lengths(self.points))
        return (np.r_[0, steps] + np.r_[steps, 0]) / 2

    def part(self, run: slice) -> "Line":
        arrays = (self.points, self.normals, self.width, self.width_sigma, self.pixel, self.agreement)
        points, normals, width, sigma, pixel, agreement = (array[run] for array in arrays)
        return Line(points, normals, width, sigma, pixel, agreement, self.carried_from)

    def runs(self, flags: Array, more: int = 0) -> list["Line"]:
        """The stretches whose flags are set, with `more` points at each end."""
        bounds = np.flatnonzero(np.diff(np.r_[0, flags, 0])).reshape(-1, 2).tolist()
        parts = (self.part(slice(max(0, start - more), stop + more)) for start, stop in bounds)
        return [part for part in parts if len(part.points) > 1]

    def stretches(self) -> Iterator[tuple[float, float]]:
        """The median width and sigma of each stretch that is long enough to stand for the crack."""
        count, step = len(self.points), max(length_of(self.points), 1e-9) / (len(self.points) - 1)
        shortest = max(MAX_WIDTH_OVER_POINTS, round(MAX_WIDTH_OVER_M / step))
        for size in {min(shortest * 3**power, count) for power in range(4) if count >= FEWEST_POINTS}:
            windows = np.arange(0, count - size + 1, max(1, size // 4))[:, None] + np.arange(size)
            windows = windows[np.isfinite(self.width[windows]).mean(axis=1) > MEASURED_SHARE]
            # What has no width is mostly too fine, so it counts as the narrowest.
            width, sigma = row_medians(np.nan_to_num(self.width[windows])), row_medians(self.width_sigma[windows])
            slender = MAX_WIDTH_OVER_WIDTHS * width <= size * step
            yield from zip(width[slender].tolist(), sigma[slender].tolist(), strict=True)


def joined(lines: Iterable[Line], name: str) -> Array:
    """One of the lines' arrays, end to end."""
    return np.concatenate([getattr(line, name) for line in lines])


@dataclass(frozen=True)
class Measured:
    lines: list[Line]
    bound: float | None  # it is no wider than this, where it has no width
    confidence: float
    confirmed: bool
    photos: list[str]

    @cached_property
    def length(self) -> float:
        return sum(length_of(line.points) for line in self.lines)

    @cached_property
    def widest(self) -> tuple[float, float] | None:
        """The width and its sigma."""
        return max((stretch for line in self.lines for stretch in line.stretches()), default=None)

    @property
    def width_below(self) -> float | None:
        return None if self.widest else self.bound

    def only(self, flags: Iterable[Array]) -> "Measured":
        """The part whose flags are set, given for each line."""
        return replace(self, lines=[run for line, own in zip(self.lines, flags, strict=True) for run in line.runs(own)])


def all_points(cracks: Iterable[Measured]) -> Array:
    return np.vstack([np.zeros((0, 3)), *(line.points for crack in cracks for line in crack.lines)])
