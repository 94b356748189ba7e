"""One row for each element: its cracks, its worst grade and how much of it was inspected."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from schemas.arrays import Array, groups_of
from schemas.assessment import Coverage, Element
from schemas.frame import Frame
from schemas.inspection import Crack, Host
from twin_plugin.coverage.patches import Patches
from twin_plugin.grading.assessing import Assessed, Part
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


def element_of(
    host: Host | None, parts: Sequence[tuple[str, Part]], coverage: Coverage | None, frame: Frame
) -> Element:
    widths = [(*part.extent.widest, name) for name, part in parts if part.extent.widest and frame.kind != "unscaled"]
    width_m, sigma_m, widest = max(widths, default=(None, None, None))
    width_mm, sigma_mm = millimetres([width_m, sigma_m], frame)
    return Element(
        guid=host.guid if host else None,
        name=host.name if host else None,
        ifc_class=host.ifc_class if host else None,
        cracks=len(parts),
        length_m=to_scale(sum(part.extent.length for _, part in parts), frame),
        widest_crack=widest,
        max_width_mm=width_mm,
        max_width_sigma_mm=sigma_mm,
        worst_grade=worst(part.grade for _, part in parts),
        coverage=coverage,
    )


def summarise(
    hosts: Sequence[Host], cracks: Sequence[Crack], assessed: Sequence[Assessed], patches: Patches, frame: Frame
) -> list[Element]:
    """`patches` are the model's or, without one, the mesh's."""
    parts = defaultdict(list)
    for crack, own in zip(cracks, assessed, strict=True):
        for part in own.parts:
            parts[part.element].append((crack.id, part))
    covered = {patches.element[group[0]]: coverage_of(patches, group, frame) for group in groups_of(patches.element)}
    rows = [*enumerate(hosts), *([(-1, None)] if parts[-1] or not hosts else [])]
    return [element_of(host, parts[number], covered.get(number), frame) for number, host in rows]
