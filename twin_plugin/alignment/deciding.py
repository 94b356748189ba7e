"""Which of the places to believe, if any. What the input states counts until the surfaces clearly say otherwise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from schemas.arrays import Array
from twin_plugin.alignment.evidence import LEAST_SHARE, MARGIN, NEARBY_M, Fit
from twin_plugin.alignment.fitting import Prior
from twin_plugin.alignment.guess import Guess
from twin_plugin.alignment.outside import Region
from twin_plugin.alignment.poses import turns_of
from twin_plugin.alignment.search import LEAST_ON_HOSTS, SAME_PLACE_M, Search
from twin_plugin.model.hosts import REACH_M

FIXED = 1e-6
WRONG_CONVERSION_M, WRONG_TURN_RAD, NEAR_SIGMAS = 4.0, np.radians(40), 3.0  # how far off a stated place is still near
# Clutter can fit a wrong place by chance, so a small lead is nothing against a stated one. A large one overturns it.
DOUBTING_LEAD, OVERTURNING_LEAD = 0.08, 0.25
SAME_SLIDE_RAD = np.radians(10)
MOST_CANDIDATES = 6
Doubt = Literal["nowhere", "poor", "several", "slides", "contradicted"]
Finalists = Callable[[Search], Array]


@dataclass(frozen=True)
class Decision:
    candidates: list[Fit]  # the best first
    doubt: Doubt | None
    is_as_stated: bool = False  # or near to that


def without_repeats(fits: Sequence[Fit]) -> list[Fit]:
    """One for each place, and one for each face along which the surface slides."""

    def is_same(one: Fit, other: Fit) -> bool:
        turn_rad = turns_of((one.pose @ np.linalg.inv(other.pose))[None])[0]
        is_slid = one.slides and other.slides and one.main_hosts[:1] == other.main_hosts[:1]
        return one.apart_m(other) < SAME_PLACE_M or (is_slid and abs(turn_rad) < SAME_SLIDE_RAD)

    kept: list[Fit] = []
    for fit in fits:
        kept += [] if any(is_same(fit, other) for other in kept) else [fit]
    return kept[:MOST_CANDIDATES]


def among(fits: Sequence[Fit], search: Search) -> Decision:
    """Where an element was named, the equal places that have much less on it are not meant."""
    if not (fits := [fit for fit in fits if fit.share >= LEAST_SHARE]):
        return Decision([], "nowhere")
    tied = [fits[0], *(fit for fit in fits[1:] if not fits[0].beats(fit) and fit.apart_m(fits[0]) > SAME_PLACE_M)]
    most = max(map(search.share_on_hosts, tied))
    tied = [fit for fit in tied if search.share_on_hosts(fit) >= most / 2]
    if not tied[0].is_sound:
        return Decision(without_repeats(tied), "poor")
    return Decision(without_repeats(tied), "slides" if tied[0].slides else "several" if len(tied) > 1 else None)


def strongest_challenge(held: Fit, others: Sequence[Fit], same_m: float) -> tuple[float, list[Fit]]:
    """The largest lead over a fit, and those that cast doubt on it. One that merely fits closer needs no large lead."""
    rivals = [fit for fit in others if fit.apart_m(held) > same_m and fit.share >= LEAST_SHARE]
    leads = [fit.lead_over(held) for fit in rivals]
    leads = [
        np.inf if lead > MARGIN and fit.apart_m(held) < NEARBY_M else lead
        for fit, lead in zip(rivals, leads, strict=True)
    ]
    return max(leads, default=0), [fit for fit, lead in zip(rivals, leads, strict=True) if lead > DOUBTING_LEAD]


def as_stated(search: Search, guess: Guess, stated: Array) -> Fit:
    sigmas = np.full(7, FIXED) if guess.is_surveyed else [*[guess.sigma_m] * 3, *[guess.turn_sigma_rad] * 3, FIXED]
    return search.refined(stated[None], 6 * search.on_model_m, prior=Prior(stated[None], np.array(sigmas)))[0]


def decide(search: Search, guess: Guess, stated: Array, finalists: Finalists) -> Decision:
    """`stated` is the (4, 4) pose of the guess, if that has a source."""
    anywhere = [] if guess.is_surveyed else search.places(finalists(search))
    if guess.source is None:
        return among(anywhere, search)
    region = Region(stated[:3, 3], WRONG_CONVERSION_M + NEAR_SIGMAS * guess.sigma_m)
    turn_rad = max(WRONG_TURN_RAD, NEAR_SIGMAS * guess.turn_sigma_rad)
    nearby = replace(search, region=region, turn_rad=turn_rad)
    near = nearby.best_of([*nearby.places(finalists(nearby)), *anywhere], len(anywhere) + MOST_CANDIDATES * 2)
    everywhere = search.best_of([*near, *anywhere], len(near) + len(anywhere))

    if guess.is_precise and search.share_on_hosts(fit := as_stated(search, guess, stated)) >= LEAST_ON_HOSTS:
        lead, rivals = strongest_challenge(fit, everywhere, REACH_M)
        is_borne_out = (~fit.is_off & ~fit.is_hidden & ~fit.samples.is_ground).mean() >= LEAST_SHARE
        if (is_borne_out or fit.share >= LEAST_SHARE) and lead < OVERTURNING_LEAD:
            return Decision(without_repeats([fit, *rivals]), "contradicted" if rivals else None, True)
    if (decision := among(near, search)).doubt not in ("nowhere", "poor"):
        lead, rivals = strongest_challenge(decision.candidates[0], anywhere, SAME_PLACE_M)
        if lead < OVERTURNING_LEAD:
            doubt = decision.doubt or ("contradicted" if rivals else None)
            return Decision(without_repeats([*decision.candidates, *rivals]), doubt, True)
    if guess.source == "previous":  # the owner may have moved the model since
        everywhere = search.best_of([*near, *search.places(finalists(search))], len(near) + MOST_CANDIDATES * 2)
    return among(everywhere, search)
