"""Which photos are worth matching in full."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from reconstruction.cameras.features import Features
from reconstruction.cameras.matching import match_descriptors
from reconstruction.placement.satellites import map_positions
from schemas.arrays import Array
from schemas.photos import Photo
from schemas.runner import Runner

PARTNERS = 8  # for each photo, by how well the largest features match
IN_SEQUENCE = 2  # and always the next photos by name
PREVIEW_FEATURES = 500
NEAREST_CANDIDATES = 60  # by position. A photo that has none is tried against every other

Pair = tuple[int, int]


def ordered(first: int, second: int) -> Pair:
    return (first, second) if first < second else (second, first)


def candidates(photos: Sequence[Photo]) -> list[set[int]]:
    """For each photo, the later photos that it may overlap."""
    located = np.array([index for index, photo in enumerate(photos) if photo.fix], int)
    if len(located) <= NEAREST_CANDIDATES:
        return [set(range(index + 1, len(photos))) for index in range(len(photos))]
    positions_m, _ = map_positions([photo.fix for photo in photos if photo.fix])
    nearest = located[KDTree(positions_m).query(positions_m, NEAREST_CANDIDATES)[1]]
    pairs = {
        ordered(index, other)
        for index, others in zip(located.tolist(), nearest.tolist(), strict=True)
        for other in others
    }
    pairs |= {
        ordered(index, other) for index, photo in enumerate(photos) if not photo.fix for other in range(len(photos))
    }
    later: list[set[int]] = [set() for _ in photos]
    for first, second in pairs:
        if first != second:
            later[first].add(second)
    return later


def preview_scores(previews: list[Array], task: tuple[int, set[int]]) -> dict[Pair, int]:
    index, others = task
    return {(index, other): len(match_descriptors(previews[index], previews[other])) for other in sorted(others)}


def choose_pairs(photos: Sequence[Photo], features: Sequence[Path], runner: Runner) -> list[Pair]:
    if len(photos) <= PARTNERS + 1:
        return list(combinations(range(len(photos)), 2))
    previews = [Features.read(path).descriptors[:PREVIEW_FEATURES].copy() for path in features]
    scored: list[list[tuple[int, Pair]]] = [[] for _ in photos]
    for scores in runner.map("Choosing pairs", partial(preview_scores, previews), list(enumerate(candidates(photos)))):
        for pair, score in scores.items():
            for index in pair:
                scored[index].append((score, pair))
    pairs = {pair for own in scored for _, pair in sorted(own)[-PARTNERS:]}
    pairs |= {(index, index + step) for step in range(1, IN_SEQUENCE + 1) for index in range(len(photos) - step)}
    return sorted(pairs)
