"""Detections, cameras and a mesh to measured 3D cracks."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from schemas.camera import Camera
from schemas.detections import Detections
from schemas.runner import Runner
from twin_plugin.cracks.lines import Measured
from twin_plugin.cracks.look_alikes import ElementAt, look_alikes
from twin_plugin.cracks.measuring import measure
from twin_plugin.cracks.merging import merge
from twin_plugin.cracks.sightings import Shot, Sightings, cast_shot
from twin_plugin.cracks.triangulating import triangulated
from twin_plugin.cracks.viewing import Skin
from twin_plugin.cracks.votes import count_votes

BLURRED_MEDIANS = 1.6  # a photo with this much more blur than the flight's median neither denies nor sets widths


def shots_of(detections: Detections, cameras: Mapping[str, Camera]) -> list[Shot]:
    placed = [photo for photo in detections.photos if photo.name in cameras]
    limit_px = BLURRED_MEDIANS * float(np.median([photo.blur_px for photo in placed if photo.blur_px] or [np.inf]))
    return [Shot(photo.name, cameras[photo.name], photo.cracks, (photo.blur_px or 0) <= limit_px) for photo in placed]


def fuse_cracks(
    shots: Sequence[Shot], skin: Skin, scale_sigma: float, runner: Runner, element_at: ElementAt | None = None
) -> list[Measured]:
    """The cracks, longest first."""
    cast = runner.map("Projecting cracks", partial(cast_shot, skin), list(enumerate(shots)))
    if not (parts := [sightings for sightings in cast if sightings]):
        return []
    seen, raised = triangulated(skin, Sightings.joined(parts), shots, runner)
    seen = seen.only(~look_alikes(skin, seen, raised, element_at))
    if not seen or not (accepted := count_votes(skin, seen, shots, runner)).sightings:
        return []
    with runner.step("Measuring cracks"):
        return measure(accepted, merge(accepted, skin), [shot.name for shot in shots], scale_sigma)
