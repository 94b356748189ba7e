"""Which photos are worth matching in full. Each has a fixed number of candidates, so cost follows their number."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from reconstruction.cameras.features import Features
from reconstruction.cameras.matching import Pair, match_descriptors
from reconstruction.cameras.retrieval import likeness
from reconstruction.placement.satellites import map_positions
from reconstruction.placement.upright import map_from_camera
from schemas.arrays import Array, strongest
from schemas.photos import Photo
from schemas.runner import Runner

IN_SEQUENCE = 2  # the next photos in time are always tried
CANDIDATES = 14  # by position, and as many by likeness
PARTNERS, NEAR_PARTNERS = 7, 4  # the best of all candidates, and of the near ones: look-alikes must not crowd those out
PREVIEW_FEATURES = 700  # the largest. How well they match ranks the candidates
FACING_COSINE = np.cos(np.radians(70))  # photos that look further apart than this share no feature


def ordered(first: int, second: int) -> Pair:
    return (first, second) if first < second else (second, first)


def in_time(photos: Sequence[Photo]) -> list[int]:
    """Indices in the order in which the photos were taken: by name, unless all state their time."""
    times = [photo.taken for photo in photos if photo.taken]
    return sorted(range(len(photos)), key=times.__getitem__ if len(times) == len(photos) else None)


def positions_of(photos: Sequence[Photo]) -> Array:
    """(n, 3) metres on the map, NaN where there is no fix."""
    positions_m = np.full((len(photos), 3), np.nan)
    if fixes := {index: photo.fix for index, photo in enumerate(photos) if photo.fix}:
        positions_m[list(fixes)] = map_positions(list(fixes.values()))[0]
    return positions_m


def headings_of(photos: Sequence[Photo]) -> Array:
    """(n, 3) unit viewing directions on the map, NaN where there is no gimbal."""
    return np.array([map_from_camera(photo.gimbal)[:, 2] if photo.gimbal else np.full(3, np.nan) for photo in photos])


def count_matches(previews: Sequence[Array], pair: Pair) -> int:
    return len(match_descriptors(previews[pair[0]], previews[pair[1]]))


@dataclass
class Chooser:
    photos: Sequence[Photo]
    features: Sequence[Path]
    runner: Runner
    scores: dict[Pair, int] = field(default_factory=dict)

    @cached_property
    def previews(self) -> list[Array]:
        return [Features.read(path).descriptors[:PREVIEW_FEATURES].copy() for path in self.features]

    @cached_property
    def votes(self) -> sparse.csr_array:
        return likeness(self.previews)

    @cached_property
    def near(self) -> list[list[int]]:
        """For each photo, those that were taken nearest to it and face its way."""
        positions_m, headings = positions_of(self.photos), headings_of(self.photos)
        located, near = np.flatnonzero(np.isfinite(positions_m[:, 0])), [list[int]() for _ in self.photos]
        if len(located) > 1:
            nearest = KDTree(positions_m[located]).query(positions_m[located], min(len(located), 6 * CANDIDATES))[1]
            for index, others in zip(located, located[nearest], strict=True):
                near[index] = others[(others != index) & ~(headings[others] @ headings[index] < FACING_COSINE)].tolist()
        return near

    def alike(self, index: int) -> list[int]:
        return strongest(self.votes, index)

    def best(self, index: int, others: Iterable[int], count: int) -> list[Pair]:
        return sorted({ordered(index, other) for other in others}, key=lambda pair: (self.scores[pair], pair))[-count:]

    def score(self, candidates: dict[int, list[int]]) -> None:
        pairs = {ordered(index, other) for index, others in candidates.items() for other in others}
        waiting = sorted(pairs - set(self.scores))
        counts = self.runner.spread("Choosing pairs", partial(count_matches, self.previews), waiting)
        self.scores |= zip(waiting, counts, strict=True)

    def in_sequence(self) -> set[Pair]:
        if len(self.photos) <= PARTNERS + 1:
            return set(combinations(range(len(self.photos)), 2))
        order = in_time(self.photos)
        return {ordered(*pair) for step in range(1, IN_SEQUENCE + 1) for pair in zip(order, order[step:], strict=False)}

    def likeliest(self, hopeless: Callable[[Collection[Pair]], set[Pair]]) -> set[Pair]:
        """`hopeless` picks out the candidates that cannot overlap."""
        if len(self.photos) <= PARTNERS + 1:
            return set()
        lists = {index: (self.near[index], self.alike(index)[: 4 * CANDIDATES]) for index in range(len(self.photos))}
        barred = hopeless({ordered(index, other) for index, (near, alike) in lists.items() for other in near + alike})
        near, alike = (
            {
                i: [other for other in own[kind] if ordered(i, other) not in barred][:CANDIDATES]
                for i, own in lists.items()
            }
            for kind in (0, 1)
        )
        self.score({index: near[index] + alike[index] for index in lists})
        best = (self.best(i, near[i] + alike[i], PARTNERS) + self.best(i, near[i], NEAR_PARTNERS) for i in lists)
        return {pair for own in best for pair in own}

    def pairs_across(self, group: Array, of: Iterable[int], count: int) -> set[Pair]:
        """For each photo in `of`, its likeliest partners in other groups. `group` numbers each photo's."""
        order = in_time(self.photos)
        place, pairs = np.argsort(order), set()
        for index in of:
            around = [
                order[at]
                for step in range(1, count)
                for at in (place[index] - step, place[index] + step)
                if 0 <= at < len(order)
            ]
            for others in (self.alike(index), self.near[index], around):
                pairs.update([ordered(index, other) for other in others if group[other] != group[index]][:count])
        return pairs
