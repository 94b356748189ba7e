"""What each crack means on the structure: its hosts, how it runs on them, and its grade on each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from schemas.assessment import Direction, Grade, Grading
from twin_plugin.cracks.lines import Extent, Measured
from twin_plugin.cracks.patterns import density, direction_of, spacings_m
from twin_plugin.grading.grades import grade_of, worst
from twin_plugin.grading.rules import standard_for
from twin_plugin.model.geometry import LocalModel
from twin_plugin.model.hosts import NO_HOST, Hosting, find_hosts


@dataclass(frozen=True)
class OnElement:
    """What of a crack lies on one element, which is -1 for none."""

    element: int
    extent: Extent
    grade: Grade | None


@dataclass(frozen=True)
class Assessed:
    hosting: Hosting
    direction: Direction | None
    density: float | None
    spacing: float | None
    parts: list[OnElement]  # none if it is no longer there

    @property
    def grade(self) -> Grade | None:
        return worst(part.grade for part in self.parts)


@dataclass(frozen=True)
class Assessor:
    model: LocalModel | None
    grading: Grading
    slack: float  # of the mesh
    to_scale: bool
    has_axes: bool = True  # the faces of a reconstruction have none that mean anything

    def part_on(self, element: int, crack: Measured, hosting: Hosting, spacing_m: float | None) -> OnElement:
        """The first host also has what lies on no host. A crack on no element is not structure."""
        extent = crack.extent
        if len(hosting.hosts) > 1:
            is_first = element == hosting.hosts[0]
            flags = [~np.isin(under, hosting.hosts[1:]) if is_first else under == element for under in hosting.under]
            extent = Extent.of(crack.lines, flags)
        guid = self.model.geometry.hosts[element].guid if self.model and element >= 0 else None
        standard = standard_for(self.grading, guid) if guid or not self.model else None
        return OnElement(
            element, extent, grade_of(standard, extent, spacing_m, to_scale=self.to_scale) if standard else None
        )

    def one(self, crack: Measured, spacing_m: float | None, stands: bool) -> Assessed:
        hosting = find_hosts(self.model, crack.lines, self.slack) if self.model else NO_HOST
        axes = self.model.geometry.axes[hosting.hosts[0]] if self.model and hosting.hosts and self.has_axes else None
        direction = direction_of(crack, axes)
        crowding = density(crack) if direction == "map" and self.to_scale else None
        spacing_m = 2 / crowding if crowding else spacing_m  # as in a square net
        parts = [self.part_on(element, crack, hosting, spacing_m) for element in hosting.hosts or [-1] if stands]
        return Assessed(hosting, direction, crowding, spacing_m, parts)

    def all(self, cracks: Sequence[Measured], stand: Sequence[bool]) -> list[Assessed]:
        standing = [crack for crack, stands in zip(cracks, stand, strict=True) if stands]
        spacings = iter(spacings_m(standing) if self.to_scale else ())
        return [
            self.one(crack, next(spacings, None) if stands else None, stands)
            for crack, stands in zip(cracks, stand, strict=True)
        ]
