"""Many views' points on the same cracks, merged into one graph with one centre line for each."""

import heapq
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from schemas.arrays import Array, dot, unit, weighted_means
from schemas.branching import networks, trace_branches, without_spurs
from schemas.components import component_labels
from schemas.polylines import length_of
from twin_plugin.cracks.viewing import Skin
from twin_plugin.cracks.votes import Accepted

# Lengths here are in pixels of the finest photo that shows the place.
NODE_PX = 3.5  # sightings this near to each other become one point
TOUCH_PX, LONGEST_STEP_PX = 8.0, 18.0  # a photo's line that leaps further was seen too flat to be followed
SMALLEST_RING_PX = 60.0  # a smaller ring is two views' lines side by side
SPUR_PX = 20.0
FRAGMENT_PX = 15.0  # shorter pieces are dropped before gaps are bridged, so that specks do not chain up
SHORTEST_CRACK_PX = 50.0
# A gap is bridged from a loose end: in any direction, straight ahead, or to another end that points back at it.
NEAR_GAP_PX, AIMED_GAP_PX, FACING_GAP_PX = 12.0, 25.0, 33.0
AIM_COSINE = np.cos(np.radians(45))
TAIL_NODES, APPROACH = 10, 0.55  # an end must come this directly towards what it joins, and not run beside it
GAP_SAG = 0.38  # a bridge's middle may lie this share of its length off the mesh: round a corner, not over a hole


@dataclass(frozen=True)
class Graph:
    points: Array  # (n, 3)
    node_of: Array  # for each sighting
    cracks: list[list[Array]]  # for each crack, its branches as indices of points


def gather_nodes(accepted: Accepted) -> Array:
    """(n,) node numbers of the sightings. The finest views choose the places."""
    points = accepted.sightings.points
    tree, taken, seeds = KDTree(points), np.zeros(len(points), bool), []
    rank = np.round(np.log2(accepted.sightings.pixel) * 2)  # coarse steps keep the order along each line
    for index in np.argsort(rank, kind="stable").tolist():
        if not taken[index]:
            seeds.append(index)
            taken[tree.query_ball_point(points[index], NODE_PX * accepted.finest_pixel[index])] = True
    return KDTree(points[seeds]).query(points)[1]


def is_within(neighbours: dict[int, list[tuple[int, float]]], start: int, goal: int, limit: float) -> bool:
    """Whether a path no longer than `limit` joins two nodes."""
    queue, done = [(0.0, start)], set()
    while queue:
        walked, node = heapq.heappop(queue)
        if node == goal:
            return True
        if node not in done:
            done.add(node)
            for other, length in neighbours[node]:
                if walked + length <= limit and other not in done:
                    heapq.heappush(queue, (walked + length, other))
    return False


def without_small_rings(points: Array, pixel: Array, edges: Array) -> Array:
    """The edges, shortest first, less each that would close a small ring."""
    lengths = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
    neighbours: dict[int, list[tuple[int, float]]] = defaultdict(list)
    kept = []
    for length, (first, second) in sorted(zip(lengths.tolist(), edges.tolist(), strict=True)):
        if not is_within(neighbours, first, second, max(SMALLEST_RING_PX * pixel[first], 3 * length)):
            neighbours[first].append((second, length))
            neighbours[second].append((first, length))
            kept.append((first, second))
    return np.array(kept, int).reshape(-1, 2)


def long_enough(points: Array, pixel: Array, edges: Array, least_px: float) -> Array:
    """The edges of the connected parts that are at least that long."""
    part = component_labels(len(points), edges)[edges[:, 0]]
    lengths_px = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1) / pixel[edges].max(axis=1, initial=0)
    return edges[np.bincount(part, lengths_px)[part] >= least_px]


def sag_of(ends: Array, skin: Skin) -> float:
    """How much further from the mesh the middle of a bridge lies than its (2, 3) ends."""
    first, second, middle = skin.caster.nearest(np.vstack([ends, ends.mean(axis=0)])).distance
    return float(middle - (first + second) / 2)


def bridges(points: Array, pixel: Array, edges: Array, skin: Skin) -> Array:
    """New edges from loose ends to other parts, where a crack was too faint or hidden for a short way."""
    degree, part = np.bincount(edges.ravel(), minlength=len(points)), component_labels(len(points), edges)
    used = np.flatnonzero(degree)
    tree, gaps, headings = KDTree(points[used]), [], np.zeros_like(points)
    tails = [
        line[:TAIL_NODES] for branch in trace_branches(edges) for line in (branch, branch[::-1]) if degree[line[0]] == 1
    ]
    for tail in tails:
        headings[tail[0]] = unit(points[tail[0]] - points[tail[:6][-1]])
    for end, behind in ((tail[0], tail[-1]) for tail in tails):
        back = np.linalg.norm(points[behind] - points[end])
        near = used[tree.query_ball_point(points[end], FACING_GAP_PX * pixel[end] + back)]
        near = near[part[near] != part[end]]
        across = points[near] - points[end]
        gap = np.linalg.norm(across, axis=1)
        aimed, facing = across @ headings[end] > AIM_COSINE * gap, -dot(across, headings[near]) > AIM_COSINE * gap
        fits = gap / pixel[end] < np.select([aimed & facing, aimed], [FACING_GAP_PX, AIMED_GAP_PX], NEAR_GAP_PX)
        if fits.any():
            other = near[fits][gap[fits].argmin()]
            own = part[near] == part[other]
            if np.linalg.norm(points[near[own]] - points[behind], axis=1).min() > gap[own].min() + APPROACH * back:
                gaps.append((gap[fits].min(), end, other))
    joined, added = DisjointSet(range(part.max() + 1)), []
    for length, end, other in sorted(gaps):
        sag = sag_of(points[[end, other]], skin)
        if sag < GAP_SAG * length + pixel[end] and joined.merge(part[end], part[other]):
            added.append((end, other))
    return np.array(added, int).reshape(-1, 2)


def merge(accepted: Accepted, skin: Skin) -> Graph:
    seen, node_of = accepted.sightings, gather_nodes(accepted)
    points = weighted_means(node_of, seen.pixel**-2, seen.points)
    pixel = weighted_means(node_of, seen.pixel**-2, accepted.finest_pixel)
    touching = [
        (node, other)
        for node, near in enumerate(KDTree(points).query_ball_point(points, TOUCH_PX * pixel))
        for other in near
    ]
    follows = np.linalg.norm(np.diff(seen.points, axis=0), axis=1) < LONGEST_STEP_PX * accepted.finest_pixel[1:]
    edges = np.vstack([np.column_stack([node_of[:-1], node_of[1:]])[follows & ~seen.starts_line[1:]], touching])
    edges = np.unique(np.sort(edges[edges[:, 0] != edges[:, 1]], axis=1), axis=0)
    edges = without_spurs(points, without_small_rings(points, pixel, edges), SPUR_PX * pixel)
    edges = long_enough(points, pixel, edges, FRAGMENT_PX)
    edges = np.vstack([edges, bridges(points, pixel, edges, skin)])
    edges = long_enough(points, pixel, without_spurs(points, edges, SPUR_PX * pixel), SHORTEST_CRACK_PX)
    cracks = sorted(networks(len(points), edges), key=lambda branches: -sum(length_of(points[b]) for b in branches))
    return Graph(points, node_of, cracks)
