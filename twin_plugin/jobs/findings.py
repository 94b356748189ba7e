"""From what a flight shows to the record."""

from dataclasses import dataclass, replace

import numpy as np

from schemas.arrays import Array
from schemas.assessment import Coverage, Grading, Place
from schemas.inspection import Crack, Inspection
from schemas.notes import listed
from schemas.photos import Flight
from schemas.runner import Runner
from twin_plugin.change.classing import Followed
from twin_plugin.change.returning import Return
from twin_plugin.change.revisit import Revisit
from twin_plugin.coverage.patches import Patches, mesh_patches, model_patches
from twin_plugin.coverage.refly import Usual, places_of, wanted_areas, wanted_cracks
from twin_plugin.grading.assessing import Assessor
from twin_plugin.grading.rules import standard_for
from twin_plugin.grading.summaries import coverage_of, summarise
from twin_plugin.jobs.comparing import against_earlier, notes_on_change
from twin_plugin.jobs.locating import on_map_of
from twin_plugin.jobs.scenes import Scene
from twin_plugin.jobs.sites import Site
from twin_plugin.model.hosts import REACH_M, faces_under
from twin_plugin.model.owner import Owner
from twin_plugin.recording import Visit, cracks_of


@dataclass(frozen=True)
class Brief:
    """What the user asked to have judged."""

    grading: Grading
    aim_mm: float | None
    temperature_c: float | None


@dataclass(frozen=True)
class Findings:
    inspection: Inspection
    on_mesh: Patches
    left: Revisit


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
    obstacles = [site.skin.caster, *([] if site.faces else [site.model.caster])]
    return places_of(wants, obstacles, site.floor, origin_m, usual)


def advice_on(coverage: Coverage | None, brief: Brief) -> list[str]:
    standard, finest_mm = standard_for(brief.grading, None), coverage.typical_finest_width_mm if coverage else None
    aim_mm = brief.aim_mm or (standard.aim_mm if standard else None)
    if not aim_mm or not finest_mm or finest_mm <= aim_mm:
        return []
    return [f"To be sure of cracks of {aim_mm:g} mm, fly {finest_mm / aim_mm:.1f} times nearer, or zoom in as much."]


def as_defect(carried: Crack, before: Crack) -> Crack:
    """No photo is searched for a defect, so it stays as it was drawn."""
    return carried.but(
        kind=before.kind, area_m2=before.area_m2, length_m=None, direction=None, density_m_per_m2=None, spacing_m=None
    )


def find(
    flight: Flight, scene: Scene, site: Site, owner: Owner | None, brief: Brief, back: Return | None, runner: Runner
) -> Findings:
    survey, frame, pixel = scene.survey, scene.survey.frame, site.landmarks.pixel
    project_guid, is_scaled = scene.model_fit.project_guid if scene.model_fit else None, frame.kind != "unscaled"
    visit = Visit.of(flight.photos, project_guid, brief.temperature_c, frame, back.earlier.inspection if back else None)
    followed, comparison, outlines = [Followed(crack) for crack in site.fused.cracks], None, list[Followed]()
    left, blurred = site.left, [s.name for s in site.shots if not s.sharp]
    notes = [f"No width was taken from {listed(blurred)}: too blurred."] if blurred else []
    if back:
        with runner.step("Comparing with the earlier inspection"):
            followed, outlines, comparison, left_before = against_earlier(site, scene, back)
            left, notes = left.after(left_before), [*notes, *notes_on_change(visit, back)]
    with runner.step("Grading"):
        assessor = Assessor(site.model, brief.grading, site.slack, is_scaled, has_axes=not site.faces)
        assessed = assessor.all([crack.measured for crack in followed], [crack.stands for crack in followed])
        cracks = cracks_of(followed, assessed, site.guids, visit)
        outlined = [assessor.one(own.measured, None, stands=False) for own in outlines]
        defects = [
            *map(as_defect, cracks_of(outlines, outlined, site.guids, visit), (own.forebears[0] for own in outlines))
        ]
    with runner.step("Summing up coverage"):
        on_mesh = mesh_patches(site.mesh, site.shots, site.depths, pixel, site.coverage)
        if site.faces:
            elements = faces_under(site.model, on_mesh.points, on_mesh.normals, max(REACH_M, site.slack))[0]
            patches = replace(on_mesh, element=elements)
        else:
            patches = model_patches(site.model, site.skin, pixel, site.coverage)
        coverage = coverage_of(on_mesh, np.arange(len(on_mesh.areas)), frame)
        of_elements = coverage_of(patches, np.flatnonzero(patches.element >= 0), frame)
        refly = places_to_refly(site, patches, cracks, brief, np.array(frame.origin_m)) if is_scaled else []
    hosts, cracked = site.model.geometry.hosts, {g for c in cracks + defects for g in c.host_guids}
    inspection = Inspection(
        structure_id=visit.structure_id,
        date=visit.date,
        frame=frame,
        photos=survey.photos,
        cracks=cracks,
        defects=defects,
        last_ids=visit.earlier.last_ids if visit.earlier else [],
        on_map=on_map_of(scene, site, owner),
        hosts=[host for host in hosts if host.guid in cracked],
        temperature_c=brief.temperature_c,
        grading=brief.grading,
        coverage=coverage,
        elements_coverage=of_elements,
        elements=summarise(hosts, cracks, patches, frame),
        refly=refly,
        previous=comparison,
        camera_fit=survey.camera_fit,
        model_fit=scene.model_fit,
        notes=[*survey.notes, *notes],
        advice=[*survey.advice, *advice_on(of_elements or coverage, brief)],
    )
    return Findings(inspection, on_mesh, left)
