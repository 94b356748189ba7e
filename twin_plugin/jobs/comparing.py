"""What one flight shows, against the inspection before."""

from collections.abc import Iterator

import numpy as np

from schemas.arrays import transformed
from schemas.assessment import Comparison
from schemas.errors import InputError
from twin_plugin.change.classing import Followed, Visits, follow
from twin_plugin.change.earlier import measured_of
from twin_plugin.change.returning import Return
from twin_plugin.change.revisit import Revisit
from twin_plugin.jobs.scenes import Scene
from twin_plugin.jobs.sites import Site
from twin_plugin.recording import Visit

NOTED_CELSIUS = 5


def against_earlier(
    site: Site, scene: Scene, back: Return
) -> tuple[list[Followed], list[Followed], Comparison, Revisit]:
    """The cracks and the defects. Also what the earlier inspection left, in this frame."""
    survey, pixel, earlier, cracks = scene.survey, site.landmarks.pixel, back.earlier, site.fused.cracks
    pairs = scene.recognised and (scene.recognised[0], transformed(scene.local_from_solver, scene.recognised[1]))
    laid = back.register(
        pairs, survey.frame, survey.camera_fit, scene.model_fit, cracks, site.shots[0].camera.centre, pixel
    )
    left, old = earlier.left.moved(laid), laid.cracks(earlier.cracks, pixel)
    visits = Visits(left, site.left, laid.error, [shot.name for shot in site.shots])
    comparison = Comparison(
        date=earlier.inspection.date,
        temperature_c=earlier.inspection.temperature_c,
        aligned_by=laid.by,
        landmarks=len(laid.anchors),
        error_m=None if survey.frame.kind == "unscaled" else round(laid.error, 4),
    )
    followed = follow(earlier.inspection.cracks, old, cracks, visits)
    if laid.by == "frame" and scene.model_fit and scene.model_fit.placed_by == "candidate" and all_differ(followed):
        raise InputError(
            f"At this --candidate, none of the cracks in {earlier.folder} is found again, and all that are found are "
            "others. Choose another or, if the place is right, confirm it with --pair. The finished work is kept."
        )
    defects = earlier.inspection.defects
    outlines = laid.cracks([measured_of(defect, earlier.inspection) for defect in defects], pixel)
    carried = [Followed(outline, (defect,), "not_seen") for outline, defect in zip(outlines, defects, strict=True)]
    return followed, carried, comparison, left


def all_differ(followed: list[Followed]) -> bool:
    changes = {crack.change for crack in followed} - {"not_seen"}
    return {"not_found"} < changes <= {"not_found", "new", "first_seen"}


def notes_on_change(visit: Visit, back: Return) -> Iterator[str]:
    folder, before = back.earlier.folder, back.earlier.inspection
    yield from back.notes
    if not back.earlier.has_revisit:
        cause = "does not say" if back.earlier.is_held else "has no revisit.npz to say"
        yield f"{folder} {cause} what the earlier photos showed, so nothing is called new or longer."
    if "unscaled" in (before.frame.kind, visit.frame.kind):
        yield f"{folder} has no scale, so no widths were compared, and no crack is called gone."
    if before.date > visit.date:
        yield f"{folder} is dated {before.date}, after these photos. Check that the two are not swapped."
    if None not in (both := (before.temperature_c, visit.temperature_c)) and np.ptp(np.array(both)) >= NOTED_CELSIUS:
        yield f"It was {both[0]:g} °C then and {both[1]:g} °C now. Cracks open in the cold: no width allows for it."
