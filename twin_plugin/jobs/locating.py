"""Where the record's frame lies on the map."""

import numpy as np

from reconstruction.placement.satellites import fit_to_fixes
from schemas.arrays import affine
from schemas.frame import OnMap
from twin_plugin.alignment.guess import PRECISE_M
from twin_plugin.jobs.scenes import Scene
from twin_plugin.jobs.sites import Site
from twin_plugin.model.owner import Owner

ROUGHEST_TURN_RAD = np.radians(5)


def on_map_of(scene: Scene, site: Site, owner: Owner | None) -> OnMap | None:
    """By the record's CRS, the model's map conversion unless the surfaces contradict it, or the photos' positions."""
    frame, placed = scene.survey.frame, scene.model_fit
    if frame.crs:
        return OnMap(crs=frame.crs, matrix=np.eye(4).tolist())
    fit = fit_to_fixes(scene.solution.photos, {shot.name: shot.camera for shot in site.shots})
    if not (fit and fit.sound and fit.similarity.turn_sigma_rad < ROUGHEST_TURN_RAD):
        fit = None
    moved_m = placed and placed.moved_m
    is_doubted = placed and (placed.placed_by == "surfaces" or (fit and fit.rtk and (moved_m or 0) > PRECISE_M))
    if owner and owner.georeference and not is_doubted:
        return owner.georeference.on_map
    if fit:
        return OnMap(
            crs=fit.crs, matrix=(fit.similarity.matrix @ affine(np.eye(3), -np.array(frame.origin_m))).tolist()
        )
    return None
