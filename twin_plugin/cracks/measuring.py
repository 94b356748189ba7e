"""The figures of each merged crack, from all the sightings of its points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from schemas.arrays import Array, unit
from schemas.polylines import length_of, smoothed
from twin_plugin.cracks.merging import Graph, weighted_means
from twin_plugin.cracks.votes import Accepted

# The maximum width is a median over a stretch that is at least this long, so that no hole sets it.
MAX_WIDTH_OVER_M, MAX_WIDTH_OVER_POINTS, MAX_WIDTH_OVER_WIDTHS = 0.025, 7, 5
MEASURED_SHARE = 0.5  # if fewer sightings have a width, those that do are the ones that read too wide
CONFIRMED_SHARE = 0.3
LEAST_SLENDERNESS = 10  # what is shorter than this many of its widths is a hole, a spall or a painted mark
UNCONFIRMED_CONFIDENCE = 0.6
EVIDENCE_SHARE = 0.05  # of what the best photo shows: less is a crossing or a stray point


@dataclass(frozen=True)
class Line:
    """(n,) or (n, 3) arrays along one branch, in the mesh's unit. Widths are NaN where there is none."""

    points: Array
    normals: Array
    width: Array
    width_sigma: Array

    def stretches(self) -> Iterator[tuple[float, float]]:
        """The median width and sigma of each stretch that is long enough to stand for the crack."""
        count, step = len(self.points), length_of(self.points) / (len(self.points) - 1)
        shortest = max(MAX_WIDTH_OVER_POINTS, round(MAX_WIDTH_OVER_M / step))
        for size in {min(shortest * 3**power, count) for power in range(4) if count >= MAX_WIDTH_OVER_POINTS}:
            windows = np.lib.stride_tricks.sliding_window_view([self.width, self.width_sigma], size, axis=1)
            windows = windows[:, :: max(1, size // 4)]
            windows = windows[:, np.isfinite(windows[0]).mean(axis=1) > MEASURED_SHARE]
            medians = np.nanmedian(windows, axis=2) if windows.size else np.zeros((2, 0))
            yield from zip(*medians[:, MAX_WIDTH_OVER_WIDTHS * medians[0] <= size * step].tolist(), strict=True)


@dataclass(frozen=True)
class Measured:
    lines: list[Line]
    widest: tuple[float, float] | None
    width_below: float | None
    confidence: float
    confirmed: bool
    photos: list[str]

    def is_slender(self) -> bool:
        widths = np.concatenate([line.width for line in self.lines])
        length = sum(length_of(line.points) for line in self.lines)
        return bool(np.isnan(widths).all() or length > LEAST_SLENDERNESS * np.nanmedian(widths))


def node_widths(accepted: Accepted, node_of: Array, views: Array, scale_sigma: float) -> tuple[Array, Array]:
    """Each node's width and sigma. A view's variance goes with its pixel's area, so that is its weight."""
    seen = accepted.sightings
    weight, measured = seen.pixel**-2, np.isfinite(seen.width)
    could_measure = measured | np.isfinite(seen.width_below)
    enough = weighted_means(node_of, weight * could_measure, measured) >= MEASURED_SHARE
    width = np.where(enough, weighted_means(node_of, weight * measured, seen.width), np.nan)
    # Half of a reading's variance is the crack's unknown darkness, which is the same in every view.
    variance = weighted_means(node_of, weight * measured, seen.width_sigma**2) * (1 + 1 / views) / 2
    return width, np.sqrt(variance + (scale_sigma * width) ** 2)


def measure(accepted: Accepted, graph: Graph, names: Sequence[str], scale_sigma: float) -> list[Measured]:
    seen, node_of = accepted.sightings, graph.node_of
    weight = seen.pixel**-2
    share = coo_array((weight, (node_of, seen.shot)), (len(graph.points), len(names))).tocsr()
    shown = share.sign()
    views = share.sum(axis=1) ** 2 / (share * share).sum(axis=1)  # as many equal views would be worth as much
    width, sigma = node_widths(accepted, node_of, views, scale_sigma)
    bound = np.fmax(seen.width + 2 * seen.width_sigma, seen.width_below)
    below = weighted_means(node_of, weight * np.isfinite(bound), bound) * (1 + 2 * scale_sigma)
    normals = unit(weighted_means(node_of, weight, seen.normals))
    confirmed = weighted_means(node_of, weight, accepted.confirmed)
    confidence = weighted_means(node_of, weight, seen.confidence * np.sqrt(accepted.agreement))

    def measured(branches: list[Array]) -> Measured:
        nodes = np.concatenate(branches)
        lines = [Line(smoothed(graph.points[b], 0.6), normals[b], width[b], sigma[b]) for b in branches]
        widest = max((stretch for line in lines for stretch in line.stretches()), default=None)
        bounds, counts = below[nodes][np.isfinite(below[nodes])], shown[nodes].sum(axis=0)
        photos = [
            names[shot] for shot in np.argsort(-counts, kind="stable") if counts[shot] > EVIDENCE_SHARE * counts.max()
        ]
        is_confirmed = bool(confirmed[nodes].mean() >= CONFIRMED_SHARE)
        return Measured(
            lines=lines,
            widest=widest,
            width_below=float(np.quantile(bounds, 0.9)) if widest is None and len(bounds) else None,
            confidence=float(confidence[nodes].mean()) * (1 if is_confirmed else UNCONFIRMED_CONFIDENCE),
            confirmed=is_confirmed,
            photos=photos,
        )

    return [crack for crack in map(measured, graph.cracks) if crack.is_slender()]
