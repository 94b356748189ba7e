"""Detections, cameras and a mesh to measured 3D cracks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from schemas.arrays import Array, cells_of
from schemas.camera import Camera
from schemas.detections import Detections
from schemas.runner import Runner
from twin_plugin.cracks.lines import Measured, all_points
from twin_plugin.cracks.look_alikes import ElementAt, look_alikes
from twin_plugin.cracks.measuring import measure
from twin_plugin.cracks.merging import NODE_PX, TOUCH_PX, merge
from twin_plugin.cracks.sightings import Shot, Sightings, cast_shot
from twin_plugin.cracks.triangulating import triangulated
from twin_plugin.cracks.viewing import Skin
from twin_plugin.cracks.votes import count_votes

BLURRED_MEDIANS = 1.6  # a photo with this much more blur than the flight's median neither denies nor sets widths


def shots_of(detections: Detections, cameras: Mapping[str, Camera]) -> list[Shot]:
    placed = [photo for photo in detections.photos if photo.name in cameras]
    limit_px = BLURRED_MEDIANS * float(np.median([photo.blur_px for photo in placed if photo.blur_px] or [np.inf]))
    return [Shot(photo.name, cameras[photo.name], photo.cracks, (photo.blur_px or 0) <= limit_px) for photo in placed]


@dataclass(frozen=True)
class Fused:
    cracks: list[Measured]  # longest first
    glimpses: Array  # (n, 3) points of dark lines that some photo showed, and that are not among the cracks


def glimpses_of(seen: Sightings, cracks: Sequence[Measured]) -> Array:
    seen = seen.only(np.isfinite(seen.width))
    if not seen:
        return seen.points
    once = np.unique(cells_of(seen.points, NODE_PX * float(np.median(seen.pixel))), return_index=True)[1]
    reported = KDTree(all_points(cracks))
    return seen.points[once[reported.query(seen.points[once])[0] > TOUCH_PX * seen.pixel[once]]]


def fuse_cracks(
    shots: Sequence[Shot], skin: Skin, scale_sigma: float, runner: Runner, element_at: ElementAt | None = None
) -> Fused:
    cast = runner.spread("Projecting cracks", partial(cast_shot, skin), list(enumerate(shots)))
    if not (parts := [sightings for sightings in cast if sightings]):
        return Fused([], np.zeros((0, 3)))
    seen, raised = triangulated(skin, Sightings.joined(parts), shots, runner)
    plausible, cracks = seen.only(~look_alikes(skin, seen, raised, element_at)), []
    if plausible and (accepted := count_votes(skin, plausible, shots, runner)).sightings:
        with runner.step("Measuring cracks"):
            cracks = measure(accepted, merge(accepted, skin), [shot.name for shot in shots], scale_sigma)
    return Fused(cracks, glimpses_of(seen, cracks))
