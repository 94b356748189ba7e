"""The figures of each merged crack, from all the sightings of its points."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array

from detection.lines.widths import GAUGING
from schemas.arrays import Array, row_medians, unit, weighted_means
from schemas.polylines import smoothed
from twin_plugin.cracks.lines import MEASURED_SHARE, Line, Measured, joined
from twin_plugin.cracks.merging import Graph
from twin_plugin.cracks.sightings import Sightings
from twin_plugin.cracks.votes import Accepted

SHARED_VARIANCE = 0.55  # on real cracks: the crack's unknown darkness and its lips are the same in every view
STEADY_NODES = 5
CONFIRMED_SHARE = 0.3
LEAST_SLENDERNESS = 10  # what is shorter than this many of its widths is a hole, a spall or a painted mark
UNCONFIRMED_CONFIDENCE = 0.6
EVIDENCE_SHARE = 0.05  # of what the best photo shows: less is a crossing or a stray point


def is_slender(crack: Measured) -> bool:
    widths = joined(crack.lines, "width")
    return bool(np.isnan(widths).all() or crack.length > LEAST_SLENDERNESS * np.nanmedian(widths))


def node_widths(seen: Sightings, node_of: Array, scale_sigma: float) -> tuple[Array, Array]:
    """Each node's width and sigma, from the views that could measure it, by their variances."""
    measured = np.isfinite(seen.width)
    could_measure = measured | np.isfinite(seen.width_below)
    enough = weighted_means(node_of, could_measure / seen.pixel**2, measured) >= MEASURED_SHARE
    # The part of a sigma that grows with the reading is left out, or the low readings would weigh most.
    own_sigma = np.fmax(seen.width_sigma - GAUGING.sigma_share * seen.width, GAUGING.sigma_px * seen.pixel)
    weight = measured / own_sigma**2
    share = coo_array((weight, (node_of, seen.shot))).tocsr()
    views = share.sum(axis=1) ** 2 / np.fmax(
        (share * share).sum(axis=1), 1e-300
    )  # as many equal ones are worth as much
    width = np.where(enough, weighted_means(node_of, weight, seen.width), np.nan)
    variance = weighted_means(node_of, weight, seen.width_sigma**2)
    variance *= SHARED_VARIANCE + (1 - SHARED_VARIANCE) / np.maximum(views, 1)
    return width, np.sqrt(variance + (scale_sigma * width) ** 2)


def steadied(values: Array) -> Array:
    """Running medians, so that a pore beside the crack sets no width. What has no value gets none."""
    near = np.arange(len(values))[:, None] + np.arange(STEADY_NODES)
    return np.where(
        np.isnan(values), np.nan, row_medians(np.pad(values, STEADY_NODES // 2, constant_values=np.nan)[near])
    )


def measure(accepted: Accepted, graph: Graph, names: Sequence[str], scale_sigma: float) -> list[Measured]:
    seen, node_of = accepted.sightings, graph.node_of
    weight = seen.pixel**-2
    shown = coo_array((weight, (node_of, seen.shot))).tocsr()
    width, sigma = node_widths(seen, node_of, scale_sigma)
    bound = np.fmax(seen.width + 2 * seen.width_sigma, seen.width_below)
    below = weighted_means(node_of, weight * np.isfinite(bound), bound) * (1 + 2 * scale_sigma)
    normals, pixel = unit(weighted_means(node_of, weight, seen.normals)), weighted_means(node_of, weight, seen.pixel)
    confirmed = weighted_means(node_of, weight, accepted.confirmed)
    agreement = weighted_means(node_of, weight, accepted.agreement * accepted.confirmed)
    confidence = weighted_means(node_of, weight, seen.confidence * np.sqrt(accepted.agreement))

    def line(nodes: Array) -> Line:
        widths = steadied(width[nodes]), steadied(sigma[nodes]), np.where(np.isnan(width[nodes]), below[nodes], np.nan)
        return Line(smoothed(graph.points[nodes], 0.6), normals[nodes], *widths, pixel[nodes], agreement[nodes])

    def measured(branches: list[Array]) -> Measured:
        nodes = np.concatenate(branches)
        shots, counts = np.unique(shown[nodes].indices, return_counts=True)
        evident = (counts > EVIDENCE_SHARE * counts.max()).sum()
        is_confirmed = bool(confirmed[nodes].mean() >= CONFIRMED_SHARE)
        return Measured(
            lines=[line(branch) for branch in branches],
            confidence=float(confidence[nodes].mean()) * (1 if is_confirmed else UNCONFIRMED_CONFIDENCE),
            confirmed=is_confirmed,
            photos=[names[shot] for shot in shots[np.argsort(-counts, kind="stable")[:evident]]],
        )

    return [crack for crack in map(measured, graph.cracks) if is_slender(crack)]
