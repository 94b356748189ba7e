"""A crack in 3D, in the mesh's unit, and the figures that follow from its lines."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from schemas.arrays import Array, row_medians
from schemas.polylines import arc_lengths, length_of

# The maximum width is a median over a stretch that is at least this long, so that neither a hole nor noise sets it.
MAX_WIDTH_OVER_M, MAX_WIDTH_OVER_POINTS, MAX_WIDTH_OVER_WIDTHS = 0.025, 15, 5
FEWEST_POINTS = 7  # a shorter branch has no width of its own
TOUCHING_SHARE = 0.3  # of a stretch: with this much on an element, it counts for that element too
BOUND_QUANTILE = 0.9
MEASURED_SHARE = 0.5  # if fewer readings have a width, those that do are the ones that read too wide
ALONG = ("points", "normals", "width", "width_sigma", "width_below", "pixel", "agreement")


@dataclass(frozen=True)
class Line:
    """(n,) or (n, 3) arrays along one branch. Widths are NaN where there is none."""

    points: Array
    normals: Array
    width: Array
    width_sigma: Array
    width_below: Array  # an upper bound, where it is too fine to measure
    pixel: Array  # of the photos that show it
    agreement: Array  # the share of the photos that could have shown it that did; none for one photo alone
    carried_from: datetime.date | None = None  # the inspection that measured it, if not this one

    @cached_property
    def shares(self) -> Array:
        """(n,) lengths that the points stand for."""
        steps = np.diff(arc_lengths(self.points))
        return (np.r_[0, steps] + np.r_[steps, 0]) / 2

    def part(self, run: slice) -> "Line":
        arrays = {name: value[run] for name, value in vars(self).items() if name in ALONG}
        return replace(self, **arrays)

    def runs(self, flags: Array, more: int = 0) -> list["Line"]:
        """The stretches whose flags are set, with `more` points at each end."""
        bounds = np.flatnonzero(np.diff(np.r_[0, flags, 0])).reshape(-1, 2).tolist()
        parts = (self.part(slice(max(0, start - more), stop + more)) for start, stop in bounds)
        return [part for part in parts if len(part.points) > 1]

    def stretches(self, flags: Array) -> Iterator[tuple[float, float, float]]:
        """The median width, sigma and bound of each stretch among the flags that is long enough to stand for the crack.

        A stretch has either the first two or the last, or else all are NaN.
        """
        count, step = len(self.points), max(length_of(self.points), 1e-9) / (len(self.points) - 1)
        shortest = max(MAX_WIDTH_OVER_POINTS, round(MAX_WIDTH_OVER_M / step))
        for size in {min(shortest * 3**power, count) for power in range(4) if count >= FEWEST_POINTS}:
            windows = np.arange(0, count - size + 1, max(1, size // 4))[:, None] + np.arange(size)
            windows = windows[flags[windows].mean(axis=1) >= TOUCHING_SHARE]
            has_width = np.isfinite(self.width[windows]).mean(axis=1) > MEASURED_SHARE
            # What has no width is mostly too fine, so it counts as the narrowest.
            width = np.where(has_width, row_medians(np.nan_to_num(self.width[windows])), np.nan)
            bound = np.where(has_width, np.nan, row_medians(self.width_below[windows]))
            figures = np.column_stack([width, row_medians(self.width_sigma[windows]), bound])
            yield from map(tuple, figures[~(MAX_WIDTH_OVER_WIDTHS * width > size * step)].tolist())


def bound_of(values: Array) -> float | None:
    return float(np.quantile(known, BOUND_QUANTILE)) if len(known := values[np.isfinite(values)]) else None


def joined(lines: Iterable[Line], name: str) -> Array:
    """One of the lines' arrays, end to end."""
    return np.concatenate([getattr(line, name) for line in lines])


def by_line(lines: Sequence[Line], values: Array) -> list[Array]:
    """Values for all the lines' points, cut up again."""
    return np.split(values, np.cumsum([len(line.points) for line in lines[:-1]], dtype=int))


@dataclass(frozen=True)
class Extent:
    """The figures of a crack, or of a part of it."""

    length: float
    widest: tuple[float, float] | None  # the width and its sigma
    bound: float | None  # for the stretches that have no width, which may be all

    @classmethod
    def of(cls, lines: Sequence[Line], flags: Sequence[Array]) -> "Extent":
        """Of the points whose flags are set, given for each line."""
        stretches = [stretch for line, own in zip(lines, flags, strict=True) for stretch in line.stretches(own)]
        widest = max((stretch[:2] for stretch in stretches if np.isfinite(stretch[0])), default=None)
        bound, kept = (
            max((stretch[2] for stretch in stretches if np.isfinite(stretch[2])), default=None),
            np.hstack(flags),
        )
        if widest is None:
            highest = np.fmax(joined(lines, "width") + 2 * joined(lines, "width_sigma"), joined(lines, "width_below"))
            bound = bound_of(highest[kept])
        return cls(float(joined(lines, "shares")[kept].sum()), widest, bound)


@dataclass(frozen=True)
class Measured:
    lines: list[Line]
    confidence: float
    confirmed: bool
    photos: list[str]

    @cached_property
    def extent(self) -> Extent:
        return Extent.of(self.lines, [np.ones(len(line.points), bool) for line in self.lines])

    @cached_property
    def length(self) -> float:
        return sum(length_of(line.points) for line in self.lines)

    @property
    def widest(self) -> tuple[float, float] | None:
        return self.extent.widest

    @property
    def width_below(self) -> float | None:
        return None if self.widest else self.extent.bound

    def runs(self, flags: Array, more: int = 0) -> list[Line]:
        pairs = zip(self.lines, by_line(self.lines, flags), strict=True)
        return [run for line, own in pairs for run in line.runs(own, more)]


def all_points(cracks: Iterable[Measured]) -> Array:
    return np.vstack([np.zeros((0, 3)), *(line.points for crack in cracks for line in crack.lines)])
