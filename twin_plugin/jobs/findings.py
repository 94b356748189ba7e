"""From what a flight shows to the record."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from schemas.arrays import Array, transformed
from schemas.assessment import Comparison, Grading, Place
from schemas.inspection import Crack, Inspection
from schemas.notes import listed
from schemas.photos import Flight
from schemas.runner import Runner
from twin_plugin.change.classing import Followed, Visits, follow
from twin_plugin.change.returning import Return
from twin_plugin.change.witness import Witness
from twin_plugin.coverage.patches import Patches, mesh_patches, model_patches
from twin_plugin.coverage.refly import Usual, places_of, wanted_areas, wanted_cracks
from twin_plugin.grading.assessing import Assessor
from twin_plugin.grading.rules import standard_for
from twin_plugin.grading.summaries import coverage_of, summarise
from twin_plugin.jobs.scenes import Scene
from twin_plugin.jobs.sites import Site
from twin_plugin.recording import Visit, cracks_of

NOTED_CELSIUS = 5


@dataclass(frozen=True)
class Brief:
    """What the user asked to have judged."""

    grading: Grading
    aim_mm: float | None
    temperature_c: float | None


def against_earlier(site: Site, scene: Scene, back: Return) -> tuple[list[Followed], Comparison]:
    survey, pixel, earlier, cracks = scene.survey, site.landmarks.pixel, back.earlier, site.fused.cracks
    pairs = scene.recognised and (scene.recognised[0], transformed(scene.local_from_solver, scene.recognised[1]))
    laid = back.register(pairs, survey.frame, survey.camera_fit, cracks, site.shots[0].camera.centre, pixel)
    before = Witness(laid.coverage(earlier.left.coverage), KDTree(laid.points(earlier.left.glimpses)), site.coverage)
    now = Witness(site.coverage, KDTree(site.fused.glimpses), before.coverage)
    visits = Visits(before, now, laid.error, [shot.name for shot in site.shots])
    return follow(earlier.inspection.cracks, laid.cracks(earlier.cracks, pixel), cracks, visits), Comparison(
        date=earlier.inspection.date,
        temperature_c=earlier.inspection.temperature_c,
        aligned_by=laid.by,
        landmarks=len(laid.anchors),
        error_m=None if survey.frame.kind == "unscaled" else round(laid.error, 4),
    )


def places_to_refly(site: Site, patches: Patches, cracks: list[Crack], brief: Brief, origin_m: Array) -> list[Place]:
    """The aim is the user's, or else that of each element's standard."""
    sight = patches.sight if patches.sight.seen.any() else site.coverage.sight
    if not sight.seen.any():
        return []
    focal_px = float(np.median([shot.camera.focal_px for shot in site.shots]))
    usual = Usual(float(np.median(sight.pixel[sight.seen])), float(np.median(sight.finest[sight.seen])), focal_px)
    standards = [standard_for(brief.grading, guid) for guid in (*site.guids, None)]
    aims_m = np.array([brief.aim_mm or (standard.aim_mm if standard else np.nan) for standard in standards]) / 1000
    wants = [
        *wanted_cracks(cracks, origin_m, usual),
        *wanted_areas(patches, aims_m[patches.element], site.guids, usual),
    ]
    obstacles, lowest_m = ([site.model.caster], site.model.lowest_m) if site.model else ([], -np.inf)
    return places_of(
        wants, [site.skin.caster, *obstacles], min(lowest_m, site.mesh.vertices[:, 2].min()), origin_m, usual
    )


def notes_on(site: Site, visit: Visit, back: Return | None) -> Iterator[str]:
    if blurred := [shot.name for shot in site.shots if not shot.sharp]:
        yield f"No width was taken from {listed(blurred)}: too blurred."
    if back is None:
        return
    folder, before = back.earlier.folder, back.earlier.inspection
    yield from back.notes
    if back.earlier.left.landmarks is None:
        yield f"{folder} has no revisit.npz to say what its photos showed, so no crack is called new or longer."
    if "unscaled" in (before.frame.kind, visit.frame.kind):
        yield f"{folder} has no scale, so no widths were compared."
    if before.date > visit.date:
        yield f"{folder} is dated {before.date}, after these photos. Check that the two are not swapped."
    if None not in (both := (before.temperature_c, visit.temperature_c)) and np.ptp(np.array(both)) >= NOTED_CELSIUS:
        yield f"It was {both[0]:g} °C then and {both[1]:g} °C now. Cracks open in the cold: no width allows for it."


def find(
    flight: Flight, scene: Scene, site: Site, brief: Brief, back: Return | None, runner: Runner
) -> tuple[Inspection, Patches]:
    """Also the patches of the mesh."""
    survey, frame, pixel = scene.survey, scene.survey.frame, site.landmarks.pixel
    project_guid, is_scaled = scene.model_fit.project_guid if scene.model_fit else None, frame.kind != "unscaled"
    visit = Visit.of(flight.photos, project_guid, brief.temperature_c, frame, back.earlier.inspection if back else None)
    followed, comparison = [Followed(crack) for crack in site.fused.cracks], None
    if back:
        with runner.step("Comparing with the earlier inspection"):
            followed, comparison = against_earlier(site, scene, back)
    with runner.step("Grading"):
        assessor = Assessor(site.model, brief.grading, site.skin.slack, is_scaled)
        assessed = assessor.all([crack.measured for crack in followed], [crack.stands for crack in followed])
        cracks = cracks_of(followed, assessed, site.guids, visit)
    with runner.step("Summing up coverage"):
        on_mesh = mesh_patches(site.mesh, site.shots, site.depths, pixel, site.coverage)
        patches = model_patches(site.model, site.skin, pixel, site.coverage) if site.model else on_mesh
        hosts, cracked = site.model.geometry.hosts if site.model else [], {g for c in cracks for g in c.host_guids}
        return Inspection(
            structure_id=visit.structure_id,
            date=visit.date,
            frame=frame,
            photos=survey.photos,
            cracks=cracks,
            hosts=[host for host in hosts if host.guid in cracked],
            temperature_c=brief.temperature_c,
            grading=brief.grading,
            coverage=coverage_of(on_mesh, np.arange(len(on_mesh.areas)), frame),
            elements=summarise(hosts, cracks, assessed, patches, frame),
            refly=places_to_refly(site, patches, cracks, brief, np.array(frame.origin_m)) if is_scaled else [],
            previous=comparison,
            camera_fit=survey.camera_fit,
            model_fit=scene.model_fit,
            notes=[*survey.notes, *notes_on(site, visit, back)],
            advice=survey.advice,
        ), on_mesh
