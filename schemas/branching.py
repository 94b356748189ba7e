"""Graphs of points, as (m, 2) edges between indices, and the branches that they fall into."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from schemas.arrays import Array
from schemas.polylines import length_of

PRUNING_ROUNDS = 2  # the second takes the stumps that forked spurs leave; more would eat real ends


def trace_branches(edges: Array) -> list[Array]:
    """The paths between ends and forks, which hold each edge once. A ring starts and ends at one point."""
    unwalked: dict[int, list[int]] = defaultdict(list)
    for first, second in edges.tolist():
        unwalked[first].append(second)
        unwalked[second].append(first)
    stops = {node for node, neighbours in unwalked.items() if len(neighbours) != 2}
    branches = []
    for start in [*sorted(stops), *unwalked]:
        while unwalked[start]:
            path = [start]
            while len(path) == 1 or (path[-1] not in stops and path[-1] != start):
                path.append(unwalked[path[-1]].pop())
                unwalked[path[-1]].remove(path[-2])
            branches.append(np.array(path))
    return branches


def edges_of(branches: list[Array]) -> Array:
    return np.array([pair for branch in branches for pair in pairwise(branch.tolist())], int).reshape(-1, 2)


def without_spurs(points: Array, edges: Array, shortest: Array) -> Array:
    """The edges without dead ends shorter than `shortest` (n,) at their fork. Every fork keeps two branches."""
    for _ in range(PRUNING_ROUNDS):
        degree, kept = np.bincount(edges.ravel(), minlength=len(points)), []
        is_end = degree == 1
        measured = [(length_of(points[branch]), branch) for branch in trace_branches(edges)]
        for length, branch in sorted(measured, key=lambda pair: pair[0]):
            end, fork = (branch[0], branch[-1]) if is_end[branch[0]] else (branch[-1], branch[0])
            if is_end[end] and degree[fork] > 2 and length < shortest[fork]:
                degree[fork] -= 1
            else:
                kept.append(branch)
        edges = edges_of(kept)
    return edges


def component_labels(count: int, edges: Array) -> Array:
    """(count,) numbers that are equal for connected points."""
    return connected_components(coo_array((np.ones(len(edges)), tuple(edges.T)), (count, count)), directed=False)[1]


def networks(count: int, edges: Array) -> list[list[Array]]:
    """The branches of each connected part."""
    labels, parts = component_labels(count, edges), defaultdict(list)
    for branch in trace_branches(edges):
        parts[labels[branch[0]]].append(branch)
    return list(parts.values())
