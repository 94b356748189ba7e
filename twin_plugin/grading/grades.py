"""A width, or a bound on it, to a grade."""

import math
from collections.abc import Iterable

from schemas.assessment import Grade
from twin_plugin.cracks.lines import Extent
from twin_plugin.grading.standards import Standard, standard_named

Z_95 = 1.96
UNDETERMINED = "not determined"


def grade_of(standard: Standard, extent: Extent, spacing_m: float | None, *, to_scale: bool = True) -> Grade:
    """Without a width, the grade is certain only if every width that the crack could have leads to the same."""
    width_mm, low_mm, high_mm = None, 1e-9, 1000 * extent.bound if to_scale and extent.bound else math.inf
    if to_scale and extent.widest:
        width_mm, sigma_mm = (round(1000 * value, 3) for value in extent.widest)
        low_mm, high_mm = (
            max(low_mm, width_mm - Z_95 * sigma_mm),
            max(width_mm + Z_95 * sigma_mm, 1000 * (extent.bound or 0)),
        )
    by_spacing = sum(spacing_m is not None and spacing_m < limit_m for limit_m in standard.spacings_m)
    limits_mm = standard.limits_mm[by_spacing:]
    straddled = [limit for limit in limits_mm if low_mm <= limit < high_mm]
    level = by_spacing + sum((width_mm or low_mm) > limit for limit in limits_mm)
    label = standard.labels[level]
    if is_open := width_mm is None and bool(straddled):
        label = f"{label} or worse" if level else UNDETERMINED
    nearest_mm = min(straddled, key=lambda limit: abs(limit - (width_mm or 0)), default=None)
    return Grade(
        standard=standard.name,
        clause=standard.clause,
        label=label,
        level=None if is_open and not level else level,
        straddles_mm=nearest_mm if math.isfinite(high_mm) else None,
    )


def severity(grade: Grade) -> float:
    """Comparable between standards. What is in doubt ranks just above the mildest."""
    standard = standard_named(grade.standard)
    share = (grade.level or 0) / len(standard.limits_mm) if standard else 0
    return share + (0.02 if grade.level is None else 0.01 * (grade.straddles_mm is not None) * (-1 if share else 1))


def worst(grades: Iterable[Grade | None]) -> Grade | None:
    return max(filter(None, grades), key=severity, default=None)
