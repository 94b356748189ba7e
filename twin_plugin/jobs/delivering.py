"""Every file of an inspection, from its record."""

import numpy as np

from detection.stage import Found
from reconstruction.placement.satellites import fit_to_fixes
from reconstruction.publishing import publish
from schemas.arrays import transformed
from schemas.geodesy import WGS84, reproject
from schemas.inspection import Inspection
from schemas.photos import Flight, Photo
from schemas.runner import Runner
from schemas.workspace import Workspace, remove
from twin_plugin.change.revisit import write_revisit
from twin_plugin.exporters.coverage_cloud import coverage_ply
from twin_plugin.exporters.ifc.writing import new_file_with_cracks, owners_file_with_cracks
from twin_plugin.exporters.kml import refly_kml
from twin_plugin.exporters.overlays import outlines_2d, outlines_3d, write_overlay
from twin_plugin.exporters.tables import elements_csv, refly_csv, schedule_csv
from twin_plugin.exporters.waypoints import ToGlobe
from twin_plugin.jobs.findings import Findings
from twin_plugin.jobs.scenes import Scene
from twin_plugin.jobs.sites import Site
from twin_plugin.model.owner import Owner

ROUGHEST_TURN_RAD = np.radians(5)


def way_to_globe(scene: Scene, site: Site, owner: Owner | None) -> ToGlobe | None:
    """By the record's CRS, the model's map conversion, or else the photos' own positions."""
    frame = scene.survey.frame
    if crs := frame.crs:
        return lambda points_m: reproject(points_m, crs, WGS84)
    if owner and (stated := owner.georeference):
        return lambda points_m: reproject(stated.on_map(points_m), stated.crs, WGS84)
    fit = fit_to_fixes(scene.solution.photos, {shot.name: shot.camera for shot in site.shots})
    if fit and fit.sound and fit.similarity.turn_sigma_rad < ROUGHEST_TURN_RAD:
        return lambda points_m: reproject(transformed(fit.similarity.matrix, points_m - frame.origin_m), fit.crs, WGS84)
    return None


def draw_overlays(
    flight: Flight, found: Found, site: Site, inspection: Inspection, workspace: Workspace, runner: Runner
) -> None:
    found_2d, cameras = {p.name: p for p in found.detections.photos}, {shot.name: shot.camera for shot in site.shots}

    def overlay(photo: Photo) -> None:
        if camera := cameras.get(photo.name):
            write_overlay(workspace, photo, outlines_3d(inspection, photo.name, camera, site.skin))
        else:  # what it shows is in no other deliverable
            write_overlay(workspace, photo, outlines_2d(found_2d[photo.name]))

    runner.map("Drawing overlays", overlay, flight.photos)


def deliver(
    findings: Findings,
    found: Found,
    scene: Scene,
    site: Site,
    owner: Owner | None,
    proxies: bool,
    workspace: Workspace,
) -> None:
    inspection, to_globe = findings.inspection, way_to_globe(scene, site, owner)
    files = {
        workspace.model: owners_file_with_cracks(owner.source, inspection, proxies=proxies)
        if owner
        else new_file_with_cracks(inspection, site.mesh),
        workspace.schedule: schedule_csv(inspection),
        workspace.elements: elements_csv(inspection),
        workspace.refly: refly_csv(inspection, to_globe),
        workspace.coverage: coverage_ply(findings.on_mesh, inspection.frame),
    }
    found.publish(workspace)
    publish(scene.solution, scene.surface, scene.survey, scene.local_from_solver, workspace)
    if to_globe:
        files[workspace.refly_map] = refly_kml(inspection, to_globe)
    else:
        remove(workspace.refly_map)
    for path, content in files.items():
        workspace.write(path, content)
    write_revisit(workspace, findings.left, inspection)
    workspace.write(workspace.record, inspection.model_dump_json().encode())  # last: it says that all is there
    remove(workspace.aside.root)
