"""Every file of an inspection, from its record."""

from pathlib import Path

import numpy as np

from detection.stage import Found
from reconstruction.placement.satellites import fit_to_fixes
from reconstruction.publishing import publish
from schemas.arrays import transformed
from schemas.geodesy import WGS84, reproject
from schemas.inspection import Inspection
from schemas.photos import Flight, Photo, read_pixels
from schemas.runner import Runner
from schemas.workspace import Workspace, remove
from twin_plugin.alignment.guess import PRECISE_M
from twin_plugin.change.revisit import write_revisit
from twin_plugin.exporters.bcf import Topics
from twin_plugin.exporters.coverage_cloud import coverage_ply
from twin_plugin.exporters.ids import specification_ids
from twin_plugin.exporters.ifc.additions import guid_of
from twin_plugin.exporters.ifc.writing import (
    cracks_only_file,
    file_origin_m,
    new_file_with_cracks,
    owners_file_with_cracks,
)
from twin_plugin.exporters.kml import refly_kml
from twin_plugin.exporters.overlays import outlines_2d, outlines_3d, write_overlay
from twin_plugin.exporters.snapshots import snapshot_png
from twin_plugin.exporters.tables import elements_csv, refly_csv, schedule_csv
from twin_plugin.exporters.viewpoints import viewpoints_of
from twin_plugin.exporters.waypoints import ToGlobe
from twin_plugin.jobs.findings import Findings
from twin_plugin.jobs.scenes import Scene
from twin_plugin.jobs.sites import Site
from twin_plugin.model.owner import Owner

ROUGHEST_TURN_RAD = np.radians(5)


def way_to_globe(scene: Scene, site: Site, owner: Owner | None) -> ToGlobe | None:
    """By the record's CRS, the model's map conversion unless the surfaces contradict it, or the photos' positions."""
    frame, placed = scene.survey.frame, scene.model_fit
    if crs := frame.crs:
        return lambda points_m: reproject(points_m, crs, WGS84)
    fit = fit_to_fixes(scene.solution.photos, {shot.name: shot.camera for shot in site.shots})
    if not (fit and fit.sound and fit.similarity.turn_sigma_rad < ROUGHEST_TURN_RAD):
        fit = None
    moved_m = placed and placed.moved_m
    is_doubted = placed and (placed.placed_by == "surfaces" or (fit and fit.rtk and (moved_m or 0) > PRECISE_M))
    if owner and (stated := owner.georeference) and not is_doubted:
        return lambda points_m: reproject(stated.on_map(points_m), stated.crs, WGS84)
    if own := fit:
        return lambda points_m: reproject(transformed(own.similarity.matrix, points_m - frame.origin_m), own.crs, WGS84)
    return None


def draw_overlays(
    flight: Flight, found: Found, site: Site, inspection: Inspection, workspace: Workspace, runner: Runner
) -> dict[str, bytes]:
    """While each photo is at hand, also the snapshots of the cracks that it shows best, by their ids."""
    found_2d, cameras = {p.name: p for p in found.detections.photos}, {shot.name: shot.camera for shot in site.shots}
    best_photos = {crack.id: crack.photos[0] for crack in inspection.cracks if crack.photos}

    def overlay(photo: Photo) -> dict[str, bytes]:
        if (camera := cameras.get(photo.name)) is None:  # what it shows is in no other deliverable
            write_overlay(workspace, photo, outlines_2d(found_2d[photo.name]))
            return {}
        outlines = outlines_3d(inspection, photo.name, camera, site.skin)
        pixels = read_pixels(photo.path) if outlines else np.zeros(0)
        best = {name: snapshot_png(pixels, own) for name, own in outlines.items() if best_photos[name] == photo.name}
        write_overlay(workspace, photo, list(outlines.values()), pixels)
        return best

    return {name: png for own in runner.map("Drawing overlays", overlay, flight.photos) for name, png in own.items()}


def bim_files(
    inspection: Inspection, site: Site, owner: Owner | None, snapshots: dict[str, bytes], proxies: bool, out: Workspace
) -> dict[Path, bytes]:
    if owner:
        held = owner.held.inspection if owner.held else None
        model = owners_file_with_cracks(owner.source, inspection, held, proxies=proxies)
    elif site.faces:
        model = new_file_with_cracks(inspection, site.faces)
    project_guid = owner.source.project.GlobalId if owner else guid_of(inspection.structure_id, "IfcProject")
    topics = Topics(inspection, project_guid, file_origin_m(inspection))
    return {
        out.model: model,
        out.cracks_model: cracks_only_file(inspection, owner.georeference if owner else None),
        out.specification: specification_ids(),
        out.topics: topics.archive(viewpoints_of(inspection.cracks, site.model), snapshots),
    }


def deliver(
    findings: Findings,
    found: Found,
    scene: Scene,
    site: Site,
    owner: Owner | None,
    snapshots: dict[str, bytes],
    proxies: bool,
    workspace: Workspace,
) -> None:
    inspection, to_globe = findings.inspection, way_to_globe(scene, site, owner)
    files = {
        **bim_files(inspection, site, owner, snapshots, proxies, workspace),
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
    remove(workspace.candidates)
