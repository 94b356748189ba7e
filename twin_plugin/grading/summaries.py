"""One row for each element: its cracks, its worst grade and how much of it was inspected."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from schemas.arrays import Array, groups_of
from schemas.assessment import Coverage, Element, Part
from schemas.frame import Frame
from schemas.inspection import Crack, Host
from twin_plugin.coverage.patches import Patches
from twin_plugin.grading.grades import worst
from twin_plugin.recording import millimetres, to_scale


def coverage_of(patches: Patches, index: Array, frame: Frame) -> Coverage | None:
    if not len(index):
        return None
    areas, finest = patches.areas[index], patches.sight.finest[index]
    seen = np.isfinite(finest)
    widths = (
        np.quantile(finest[seen], (0.9, 0.5), weights=areas[seen], method="inverted_cdf") if seen.any() else [None] * 2
    )
    most_mm, typical_mm = millimetres(widths, frame)
    return Coverage(
        area_m2=to_scale(float(areas.sum()), frame),
        share_inspected=round(float(np.average(seen, weights=areas)), 3),
        finest_width_mm=most_mm,
        typical_finest_width_mm=typical_mm,
    )


def blank(host: Host | None, coverage: Coverage | None) -> Element:
    return Element.model_validate(
        dict.fromkeys(Element.model_fields) | dict(host or {}) | {"cracks": 0, "coverage": coverage}
    )


def with_parts(element: Element, parts: Sequence[tuple[str, Part]], is_scaled: bool) -> Element:
    widths = [(part.max_width_mm, part.max_width_sigma_mm, name) for name, part in parts if part.max_width_mm]
    width_mm, sigma_mm, widest = max(widths, default=(None, None, None))
    return element.but(
        cracks=len(parts),
        length_m=round(sum((part.length_m or 0 for _, part in parts), 0.0), 3) if is_scaled else None,
        widest_crack=widest,
        max_width_mm=width_mm,
        max_width_sigma_mm=sigma_mm,
        worst_grade=worst(part.grade for _, part in parts),
    )


def tallied(elements: Sequence[Element], cracks: Sequence[Crack], frame: Frame) -> list[Element]:
    """The same elements with the figures of these cracks, and a last row for those on none."""
    parts = defaultdict(list)
    for crack in (crack for crack in cracks if crack.stands):
        for part in crack.parts:
            parts[part.guid].append((crack.id, part))
    loose = next((element for element in elements if not element.guid), blank(None, None))
    rows = [*(element for element in elements if element.guid), *[loose] * bool(parts[None])]
    return [with_parts(row, parts[row.guid], frame.kind != "unscaled") for row in rows]


def summarise(hosts: Sequence[Host], cracks: Sequence[Crack], patches: Patches, frame: Frame) -> list[Element]:
    """`patches` are the model's or, without one, the mesh's."""
    covered = {patches.element[group[0]]: coverage_of(patches, group, frame) for group in groups_of(patches.element)}
    return tallied([blank(host, covered.get(n)) for n, host in (*enumerate(hosts), (-1, None))], cracks, frame)
