"""From clicks on a photo to a measured line, and from that to a crack or a defect on the structure."""

from itertools import pairwise

import cv2
import numpy as np
from skimage.graph import route_through_array

from detection.lines.widths import read_line
from schemas.arrays import Array, unit
from schemas.assessment import Verdict
from schemas.detections import Branch2D, Crack2D
from schemas.inspection import Crack
from schemas.polylines import resampled, smoothed
from schemas.record import nullable
from schemas.review import Decision, Drawing
from twin_plugin.basis import Basis
from twin_plugin.change.classing import Followed
from twin_plugin.cracks.lines import MEASURED_SHARE, Line, Measured, bound_of
from twin_plugin.cracks.sightings import Shot, Sightings, cast_lines
from twin_plugin.exporters.evidence import mm_per_px_of
from twin_plugin.grading.assessing import Assessor
from twin_plugin.recording import Visit, crack_of, guid_drawn_by, to_scale

STEP_PX = 4
CORRIDOR_PX, CORRIDOR_SHARE = 6, 0.2  # how far a line may leave the straight way between two clicks
LINE_PX, SURROUNDINGS_PX = 0.8, 15
PLAIN_DEPTH = 0.12  # a line that is this much darker than its surroundings is half as costly to follow
LONGEST_SNAP_PX = 1200
STAIN_PX = 5  # a bound that is wider is that of a stain, and says nothing of a line that cannot be measured
ON_SURFACE_SHARE = 0.7


def darkest_way(grey: Array, start: Array, end: Array) -> Array:
    """(n, 2) points along the dark line between two clicks."""
    length_px = np.linalg.norm(end - start)
    if not 2 * STEP_PX < length_px < LONGEST_SNAP_PX:
        return np.array([start, end])
    reach_px, size_px = CORRIDOR_PX + CORRIDOR_SHARE * length_px, np.array(grey.shape[::-1])
    low = np.maximum(np.minimum(start, end) - reach_px, 0).astype(int)
    window = grey[tuple(map(slice, low[::-1], (np.maximum(start, end) + reach_px).astype(int)[::-1]))]
    sharp = cv2.GaussianBlur(window.astype(np.float32), (0, 0), LINE_PX)
    depth = np.maximum(1 - sharp / np.maximum(cv2.medianBlur(window, SURROUNDINGS_PX), 1), 0)
    ends = [tuple((np.minimum(point, size_px - 1).astype(int) - low)[::-1]) for point in (start, end)]
    return np.array(route_through_array(1 / (1 + (depth / PLAIN_DEPTH) ** 2), *ends)[0])[:, ::-1] + low + 0.5


def traced(photo: Array, clicks_px: Array, *, is_crack: bool) -> Branch2D:
    """A crack follows the dark line and is measured. Anything else is the closed outline as it was clicked."""
    if not is_crack:
        points_px = resampled(np.vstack([clicks_px, clicks_px[:1]]), STEP_PX)
        none: list[float | None] = [None] * len(points_px)
        return Branch2D(points_px=points_px.round(2).tolist(), width_px=none, width_sigma_px=none)
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    way = np.vstack([darkest_way(grey, *ends) for ends in pairwise(clicks_px)])
    reading = read_line(grey, resampled(smoothed(resampled(way, 1), 1.5), STEP_PX))
    # The way leads through the darkest grains, so a few readings prove no width.
    is_plain = np.isfinite(reading.width_px).mean() > MEASURED_SHARE
    bounds_px = reading.below_px if is_plain else np.fmax(reading.below_px, reading.width_px + 2 * reading.sigma_px)
    below_px = bound_of(bounds_px)
    return Branch2D(
        points_px=np.clip(reading.points_px, 0, grey.shape[::-1]).round(2).tolist(),
        width_px=nullable(np.where(is_plain, reading.width_px, np.nan), 2),
        width_sigma_px=nullable(np.where(is_plain, reading.sigma_px, np.nan), 2),
        width_below_px=round(below_px, 2) if below_px and (is_plain or below_px < STAIN_PX) else None,
    )


def lines_of(seen: Sightings, scale_sigma: float) -> list[Line]:
    """No photo agrees with it, so that the next flight does not call it gone when the detector misses it again."""
    sigma, below = (
        np.hypot(seen.width_sigma, scale_sigma * seen.width),
        np.where(np.isnan(seen.width), seen.width_below, np.nan),
    )
    whole = Line(seen.points, seen.normals, seen.width, sigma, below, seen.pixel, np.zeros(len(seen)))
    bounds = [*np.flatnonzero(seen.starts_line), len(seen)]
    return [whole.part(slice(start, stop)) for start, stop in pairwise(bounds) if stop - start > 1]


def on_surface(basis: Basis, photo: str, branch: Branch2D, *, is_crack: bool) -> Measured | None:
    """None if too little of it lies on the mesh. An outline is one closed line."""
    shot = Shot(photo, basis.cameras[photo], [Crack2D(confidence=1, branches=[branch])], photo not in basis.blurred)
    seen = cast_lines(basis.skin, 0, shot)[0]
    seen = seen.only(np.isfinite(seen.pixel) & np.isfinite(seen.normals).all(axis=1))
    if len(seen) < max(2, ON_SURFACE_SHARE * len(branch.points_px)):
        return None
    if not is_crack:
        index = np.r_[0 : len(seen), 0]
        seen = Sightings(
            **{name: value[index] for name, value in vars(seen).items()} | {"starts_line": np.r_[1, 0 * index[1:]]}
        )
    lines = lines_of(seen, basis.found.frame.scale_sigma or 0)
    return Measured(lines, 1.0, True, [photo]) if lines else None


def area_of(outline: Array) -> float:
    """Within (n, 3) points, in the plane that shows most of it."""
    arms = outline - outline.mean(axis=0)
    doubled = np.cross(arms[:-1], arms[1:]).sum(axis=0)
    return float(doubled @ unit(doubled) / 2)


def drawn_mark(basis: Basis, decision: Decision, drawing: Drawing) -> Crack | None:
    found, is_crack, photo = basis.found, decision.action == "crack", basis.photo_names.get(drawing.trace.photo_digest)
    if not photo or not (measured := on_surface(basis, photo, drawing.branch, is_crack=is_crack)):
        return None
    assessor = Assessor(
        basis.model, found.grading, basis.setting.slack, found.frame.kind != "unscaled", basis.setting.has_owner
    )
    visit = Visit(found.structure_id, basis.setting.flight, found.date, found.temperature_c, found.frame, None)
    followed, guids = (
        Followed(measured, change="first_seen" if found.previous else None),
        [h.guid for h in basis.setting.hosts],
    )
    line = measured.lines[0]
    mark = crack_of(drawing.name, followed, assessor.one(measured, None, True), guids, visit).but(
        ifc_guid=guid_drawn_by(decision),
        review=Verdict(status="accepted", drawn=True),
        pictures=[
            drawing.picture.but(
                photo=photo, mm_per_px=mm_per_px_of(line.points, line.normals, basis.cameras[photo], found.frame)
            )
        ],
    )
    if is_crack:
        return mark
    area_m2 = to_scale(100 * area_of(line.points), found.frame)
    return mark.but(
        **dict.fromkeys(("length_m", "direction", "grade", "spacing_m", "density_m_per_m2")),
        kind=decision.action,
        area_m2=area_m2 and round(area_m2 / 100, 5),
        parts=[],
        history=[past.but(length_m=None) for past in mark.history],
    )
