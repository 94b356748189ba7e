"""The options by which the user settles where in the model the flight belongs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reconstruction.placement.similarity import WORST_TURN_SIGMA_RAD, Direction, Similarity, fit_similarity, residuals
from reconstruction.placement.upright import UP
from schemas.arrays import Array, scale_of, unit
from schemas.errors import InputError
from schemas.options import Pair, pair_text
from twin_plugin.alignment.guess import Guess
from twin_plugin.alignment.outside import Region
from twin_plugin.model.geometry import LocalModel
from twin_plugin.model.naming import meant_by, names_in
from twin_plugin.model.owner import Owner

PAIR_FORM = "--pair x,y,z=X,Y,Z"
FEWEST_PAIRS, PICKING_SIGMA_M = 3, 0.05
WRONG_SHARE = 0.1  # of the points' spread: a careless click is nearer than this
WRONG_SCALE, WRONG_TILT_RAD = 0.15, np.radians(20)
NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)\s*"
POINT = rf"\s*\(?{NUMBER}[,; ]{NUMBER}[,; ]{NUMBER}\)?\s*"


def pair_of(pair: Pair) -> Array:
    """(2, 3): a point of the photographed surface, and the same in the model."""
    text = pair_text(pair)
    if not (found := re.fullmatch(f"{POINT}={POINT}", " ".join(text.split()))):
        raise InputError(f"--pair {text[:80]} is not two points. Write it as {PAIR_FORM}, with decimal points.")
    return np.array(found.groups(), float).reshape(2, 3)


@dataclass(frozen=True)
class Settling:
    candidate: int | None = None
    element: str | None = None
    pairs: Sequence[Pair] = ()

    def __post_init__(self) -> None:
        if len(self.pairs) and (self.candidate is not None or self.element is not None):
            raise InputError("--pair places the flight by itself. Leave out --candidate and --element.")
        if 0 < len(self.points_m) < FEWEST_PAIRS:
            raise InputError("--pair is given too few times. Give it for three points or more.")
        if self.candidate is not None and self.candidate < 1:
            raise InputError(f"--candidate {self.candidate} does not exist: they are numbered from 1.")

    @property
    def kind(self) -> Literal["pairs", "candidate", "element"] | None:
        """The option that decides."""
        if len(self.pairs):
            return "pairs"
        return "candidate" if self.candidate else None if self.element is None else "element"

    @property
    def points_m(self) -> Array:
        """(n, 2, 3)."""
        return np.reshape([pair_of(pair) for pair in self.pairs], (-1, 2, 3))

    def hosts_in(self, owner: Owner) -> tuple[int, ...]:
        """The indices of the elements that were named."""
        if self.element is None:
            return ()
        guids = {guid for _, guid in meant_by(self.element.strip(), names_in(owner))}
        if not guids:
            raise InputError(
                f"--element {self.element[:80]}: {owner.source.path} has no element with a body and this GlobalId or "
                "name. Copy the GlobalId from an IFC viewer, and put it in single quotes."
            )
        return tuple(number for number, host in enumerate(owner.geometry.hosts) if host.guid in guids)


def region_of(model: LocalModel, hosts: Sequence[int], slack_m: float) -> Region:
    geometry = model.geometry
    points_m = geometry.vertices_m[geometry.triangles[np.isin(geometry.host_of, hosts)].ravel()] - model.origin_m
    low, high = points_m.min(axis=0), points_m.max(axis=0)
    return Region((low + high) / 2, float(np.linalg.norm((high - low)[:2])) / 2 + slack_m)


def by_pairs(source_m: Array, target_m: Array, guess: Guess) -> tuple[Similarity, float]:
    """From (n, 3) points of the level frame and of the model. Also how well each was picked."""
    sigmas_m, spread_m = np.full(len(source_m), PICKING_SIGMA_M), np.linalg.norm(target_m.std(axis=0))
    similarity = fit_similarity(source_m, target_m, sigmas_m)
    scale, up = scale_of(similarity.matrix), unit(similarity.matrix[:3, 2])
    if similarity.turn_sigma_rad > WORST_TURN_SIGMA_RAD:
        raise InputError(
            "--pair: the points lie too close together or in one line. Pick them far apart, in a triangle."
        )
    if abs(np.log(scale)) > WRONG_SCALE + 4 * guess.scale_sigma:
        raise InputError(
            f"--pair: the model's points lie {scale:.4g} times as far apart as the surface's. "
            "Check them, and give the model's in metres."
        )
    if up[2] < np.cos(WRONG_TILT_RAD + 3 * similarity.turn_sigma_rad):
        raise InputError("--pair: these points tip the flight over. Check that z is up and that no two are swapped.")
    similarity = fit_similarity(source_m, target_m, sigmas_m, [Direction(UP, UP, guess.tilt_sigma_rad)])
    if (off_m := residuals(similarity, source_m, target_m)).max() > max(WRONG_SHARE * spread_m, 3 * PICKING_SIGMA_M):
        raise InputError(f"--pair: the pairs disagree, number {off_m.argmax() + 1} by {off_m.max():.2f} m. Check each.")
    return similarity, float(np.hypot(PICKING_SIGMA_M, off_m.max()))
