"""Whether one flight's photos would have shown a line that the other flight found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter
from scipy.spatial import KDTree

from schemas.arrays import Array
from schemas.polylines import tangents
from twin_plugin.change.matching import SAME_LINE_PX
from twin_plugin.coverage.mapping import CoverageMap
from twin_plugin.cracks.lines import Line, Measured, joined
from twin_plugin.cracks.merging import SHORTEST_CRACK_PX

# The stated finest width is one that nearly all cracks are found at. A line that nearly all of one flight's photos
# show is a plain one: it would be found well below that width, and by any flight that is as good. One that most of
# them miss may be missed at any width.
PLAIN_AGREEMENT, FITFUL_AGREEMENT = 0.82, 0.5
PLAIN_FACTORS, AS_GOOD = (1.7, 3.0), 1.1
STEADY_POINTS = 9
MARGIN_PX = 30  # the edge of what was seen is known no better
MISSED_SHARE = 0.25


@dataclass(frozen=True)
class Witness:
    """A flight, asked about the lines that another found."""

    coverage: CoverageMap
    lines: KDTree  # the points of all that it showed, whether reported or not
    finder: CoverageMap

    def would_show(self, line: Line) -> tuple[Array, Array]:
        """(n,) flags for the points that its photos would have shown and did not, and the coarser flight's pixels."""
        sight, own = (coverage.at(line.points, line.normals) for coverage in (self.coverage, self.finder))
        width, pixel = median_filter(np.nan_to_num(line.width), STEADY_POINTS), np.where(sight.seen, sight.pixel, 0)
        plain = np.clip(AS_GOOD * np.where(own.seen, own.finest, 0), *np.outer(PLAIN_FACTORS, width))
        worth = np.select([line.agreement >= PLAIN_AGREEMENT, line.agreement >= FITFUL_AGREEMENT], [plain, width], 0)
        along = tangents(line.points, STEADY_POINTS)
        steps = MARGIN_PX * pixel[:, None] * np.array([along, np.cross(line.normals, along)])
        round_it = self.coverage.at(
            np.vstack([*line.points + steps, *line.points - steps]), np.tile(line.normals, (4, 1))
        )
        pixel, shown = np.maximum(pixel, line.pixel), (worth > sight.finest) & round_it.seen.reshape(4, -1).all(axis=0)
        return shown & (self.lines.query(line.points)[0] > SAME_LINE_PX * pixel), pixel

    def missed_length(self, lines: Sequence[Line], least_px: float) -> float:
        """How much of the lines it would have shown, of those with at least so many pixels of that."""
        total = 0.0
        for line in lines:
            shown, pixel = self.would_show(line)
            total += line.shares[shown].sum() * ((line.shares / pixel)[shown].sum() > least_px)
        return float(total)

    def has_missed(self, crack: Measured) -> bool:
        """Whether it would have shown enough of the crack to report it."""
        least = SHORTEST_CRACK_PX * float(np.median(joined(crack.lines, "pixel")))
        return self.missed_length(crack.lines, 0) > max(least, MISSED_SHARE * crack.length)
