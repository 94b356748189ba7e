"""A width, or a bound on it, to a grade."""

import math
from collections.abc import Iterable

from schemas.assessment import Grade
from twin_plugin.cracks.lines import Measured
from twin_plugin.grading.standards import Standard, standard_named

Z_95 = 1.96
UNDETERMINED = "not determined"


def grade_of(standard: Standard, crack: Measured, spacing_m: float | None, *, to_scale: bool = True) -> Grade:
    """Without a width, the grade is given only if every width that the crack could have leads to the same."""
    width_mm, low_mm, high_mm = None, 1e-9, math.inf
    if to_scale and crack.widest:
        width_mm, sigma_mm = (1000 * value for value in crack.widest)
        low_mm, high_mm = max(low_mm, width_mm - Z_95 * sigma_mm), width_mm + Z_95 * sigma_mm
    elif to_scale and crack.width_below:
        high_mm = 1000 * crack.width_below
    by_spacing = sum(spacing_m is not None and spacing_m < limit_m for limit_m in standard.spacings_m)
    limits_mm = standard.limits_mm[by_spacing:]
    straddled = [limit for limit in limits_mm if low_mm <= limit < high_mm]
    known = width_mm is not None or not straddled
    level = by_spacing + sum((width_mm or low_mm) > limit for limit in limits_mm)
    nearest_mm = min(straddled, key=lambda limit: abs(limit - (width_mm or 0)), default=None)
    return Grade(
        standard=standard.name,
        clause=standard.clause,
        label=standard.labels[level] if known else UNDETERMINED,
        level=level if known else None,
        straddles_mm=nearest_mm if math.isfinite(high_mm) else None,
    )


def severity(grade: Grade) -> float:
    """Comparable between standards. What is in doubt ranks just above the mildest."""
    standard = standard_named(grade.standard)
    share = (grade.level or 0) / len(standard.limits_mm) if standard else 0
    return share + (0.02 if grade.level is None else 0.01 * (grade.straddles_mm is not None) * (-1 if share else 1))


def worst(grades: Iterable[Grade | None]) -> Grade | None:
    return max(filter(None, grades), key=severity, default=None)
