"""Whether widths changed by more than two flights differ anyway."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr
from scipy.stats import false_discovery_control, trim_mean

from schemas.arrays import Array

# How one crack's mean width differs between flights, for each of the two. What a crack's own darkness and lips add
# to a width's sigma is the same in both, and falls out.
REPEAT_PX, REPEAT_SHARE = 0.07, 0.05
STRETCH_POINTS, FEWEST_POINTS, POINTS_A_READING = 30, 8, 3
FALSE_DISCOVERIES = 0.02
FEWEST_FOR_SCATTER, CORE_SHARE, CORE_SIGMAS = 12, 0.5, 1.35  # half of a normal scatter spans so many sigmas
TRIM = 0.1


@dataclass(frozen=True)
class Difference:
    """The whole crack's first, then each stretch's."""

    means: Array
    sigmas: Array


@dataclass(frozen=True)
class Widening:
    by: float
    sigma: float
    is_real: bool


def difference_of(widths: Array, pixels: Array) -> Difference | None:
    """From (2, n) earlier and later values at the same places, in order along the crack."""
    both = np.isfinite(widths).all(axis=0)
    if (count := both.sum()) < FEWEST_POINTS:
        return None
    widths, pixels, parts = widths[:, both], pixels[:, both], [np.arange(count)[None]]
    if count >= 1.5 * STRETCH_POINTS:
        parts.append(np.arange(0, count - STRETCH_POINTS + 1, STRETCH_POINTS // 2)[:, None] + np.arange(STRETCH_POINTS))
    means, variances = [], []
    for rows in parts:
        steps = widths[1, rows] - widths[0, rows]
        repeat = (REPEAT_PX * pixels[:, rows].mean(axis=2)) ** 2 + (REPEAT_SHARE * widths[:, rows].mean(axis=2)) ** 2
        means.append(trim_mean(steps, TRIM, axis=1))
        variances.append(repeat.sum(axis=0) + steps.var(axis=1) * POINTS_A_READING / rows.shape[1])
    return Difference(np.hstack(means), np.sqrt(np.hstack(variances)))


def understatement(scores: Array) -> float:
    """How much more the cracks scatter than their sigmas say.

    By the half of them that agrees best, and no more than shows on the narrower side: noise works both ways.
    """
    if len(scores) < FEWEST_FOR_SCATTER:
        return 1.0
    ordered, count = np.sort(scores), int(CORE_SHARE * len(scores))
    return max(1.0, min((ordered[count:] - ordered[:-count]).min() / CORE_SIGMAS, -np.quantile(scores, ndtr(-2))))


def judged(difference: Difference, chances: Array, limit: float, factor: float) -> Widening:
    """By the whole if that changed, and else by the clearest stretch. What opened goes before what closed."""
    changed = chances < limit
    if (opened := changed & (difference.means > 0)).any():
        changed = opened
    part = 0 if changed[0] or not changed.any() else int(np.where(changed, chances, np.inf).argmin())
    return Widening(float(difference.means[part]), factor * float(difference.sigmas[part]), bool(changed.any()))


def widenings(differences: Sequence[Difference | None]) -> list[Widening | None]:
    """All cracks are judged together, so that among hundreds few pass by chance (Benjamini and Hochberg)."""
    known = [difference for difference in differences if difference]
    factor = understatement(np.array([own.means[0] / own.sigmas[0] for own in known]))
    # Half of a crack's chance of a false alarm goes to the whole, and half is shared among its stretches.
    chances = [
        2
        * ndtr(-np.abs(own.means) / own.sigmas / factor)
        * np.r_[2, np.full(len(own.means) - 1, 2 * len(own.means) - 2)]
        for own in known
    ]
    least = np.array([min(1.0, own.min()) for own in chances])
    passed = false_discovery_control(least) < FALSE_DISCOVERIES
    limit = FALSE_DISCOVERIES * passed.sum() / max(len(known), 1)
    found = (judged(own, chance, limit, factor) for own, chance in zip(known, chances, strict=True))
    return [next(found) if difference else None for difference in differences]
