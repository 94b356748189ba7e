"""From the network's evidence to a mask, and from the mask to branching centre lines."""

from dataclasses import dataclass

import cv2
import numba
import numpy as np

from detection.lines.confidence import EVEN_EVIDENCE, EVIDENCE_STEPS, Calibration, traits_of
from detection.lines.gaps import bridges
from detection.lines.thinning import thinned
from schemas.arrays import Array
from schemas.branching import networks, without_spurs
from schemas.polylines import resampled, smoothed

SPECK_PX = 16  # a smaller patch has no direction
PINHOLE_PX = 40  # a smaller hole, or one narrower than the crack, would put a ring into the centre line
SPUR_PX = 8  # a side branch must reach this far beyond the mask's edge
BRIDGE_WIDTH_PX = 3
STEP_PX = 2.0


@dataclass(frozen=True)
class Trace:
    """What may be one crack."""

    branches: list[Array]  # (n, 2) columns and rows. Branches that meet share an end
    half_widths_px: list[Array]  # of the mask
    traits: Array

    def lines_px(self) -> list[Array]:
        """Each branch as (n, 2) x, y in even steps. A wide mask's skeleton wanders more."""
        return [
            resampled(smoothed(resampled(pixels + 0.5, 1.5), max(1.3, np.median(half_widths_px) / 4)), STEP_PX)
            for pixels, half_widths_px in zip(self.branches, self.half_widths_px, strict=True)
        ]


def likely_mask(evidence: Array, outline_logit: float) -> Array:
    """(h, w) uint8, 1 on what may be a crack."""
    mask = (evidence > int(EVEN_EVIDENCE + EVIDENCE_STEPS * outline_logit)).view(np.uint8)
    outlines, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for number in np.flatnonzero(nesting[0, :, 3] < 0) if outlines else ():
        outline, holes, hole = outlines[number], [], nesting[0, number, 2]
        while hole >= 0:
            holes.append(outlines[hole])
            hole = nesting[0, hole, 0]
        if np.hypot(*cv2.boundingRect(outline)[2:]) < SPECK_PX:
            cv2.fillPoly(mask, [outline], (0,))
        elif holes:
            area_px = cv2.contourArea(outline) - sum(map(cv2.contourArea, holes))
            width_px = 2 * area_px / sum(cv2.arcLength(ring, True) for ring in (outline, *holes))
            for ring in (ring for ring in holes if cv2.contourArea(ring) < max(PINHOLE_PX, width_px**2)):
                cv2.fillPoly(mask, [ring], (1,))
    return mask


def traces_of(evidence: Array, mask: Array) -> list[Trace]:
    pixels, half_widths_px, edges = thinned(mask)
    if not len(edges):
        return []
    edges = without_spurs(pixels, edges, SPUR_PX + 1.5 * half_widths_px)
    traces = []
    for branches in networks(len(pixels), np.vstack([edges, bridges(pixels, edges)])):
        whole = np.concatenate(branches)
        traits = traits_of(evidence, pixels[whole], half_widths_px[whole])
        traces.append(Trace([pixels[b] for b in branches], [half_widths_px[b] for b in branches], traits))
    return traces


@numba.njit(cache=True, nogil=True)
def flood(likely: Array, seeds: Array, mask: Array) -> None:
    """Mark the parts that hold a seed. OpenCV's fill would pass over the whole photo for each."""
    waiting = [(seed[0], seed[1]) for seed in seeds]
    while waiting:
        x, y = waiting.pop()
        for row in range(max(0, y - 1), min(mask.shape[0], y + 2)):
            for column in range(max(0, x - 1), min(mask.shape[1], x + 2)):
                if likely[row, column] and not mask[row, column]:
                    mask[row, column] = 255
                    waiting.append((column, row))


def mask_of(traces: list[Trace], likely: Array) -> Array:
    """(h, w) uint8, 255 on these traces' parts of the `likely` mask and on the bridges between them."""
    mask = np.zeros(likely.shape, np.uint8)
    branches = [pixels for trace in traces for pixels in trace.branches]
    if branches:
        flood(likely, np.vstack(branches), mask)
    leaps = [(pixels, np.flatnonzero(np.abs(np.diff(pixels, axis=0)).max(axis=1) > 1)) for pixels in branches]
    gaps = [pixels[leap : leap + 2].astype(np.int32) for pixels, starts in leaps for leap in starts]
    return cv2.polylines(mask, gaps, False, (255,), BRIDGE_WIDTH_PX)


def cracks_in(evidence: Array, calibration: Calibration) -> tuple[list[Trace], Array]:
    """The traces that the calibration trusts, and their mask."""
    likely = likely_mask(evidence, calibration.outline_logit)
    traces = traces_of(evidence, likely)
    kept = [trace for trace in traces if calibration.trusts(trace.traits)]
    return kept, mask_of(kept, likely)
