"""From what the inspector does on the page to a decision that can be stored."""

import datetime
import uuid
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from schemas.arrays import Array, dot, transformed, unit
from schemas.errors import InputError
from schemas.inspection import Inspection
from schemas.review import Decision, Drawing, Trace
from twin_plugin.basis import Basis
from twin_plugin.exporters.evidence import crop_jpeg, framed
from twin_plugin.exporters.overlays import lines_in
from twin_plugin.recording import next_id
from twin_plugin.review.drawing import on_surface, traced
from twin_plugin.review.storing import keep
from twin_plugin.review.subjects import Finder, share_near
from twin_plugin.viewer.requests import Judgement, Sketch, Tape

SHORTEST_PX, LONGEST_PX, SHORTEST_TAPE_PX = 12, 100_000, 300
DOUBLED_SHARE = 0.3
TAPE_MARKS = 2  # more marks of one click would only claim a precision that it lacks


def decision_of(basis: Basis, **fields: Any) -> Decision:
    now = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    return Decision.model_validate({"id": uuid.uuid4().hex, "time": now, "basis": basis.key} | fields)


def judged(asked: Judgement, record: Inspection, finder: Finder) -> Decision:
    known = {mark.ifc_guid: mark for mark in (*record.marks, *record.rejected)}
    if not known.keys() >= set(asked.guids):
        raise InputError("That crack has just been merged or undone in another tab. Choose it again.")
    marks, note = [known[guid] for guid in dict.fromkeys(asked.guids)], " ".join(asked.note.split())
    for mark in marks if asked.action in ("merge", "gauge") else ():
        if mark.kind != "crack" or not mark.was_there:
            raise InputError(f"That is only for cracks that are there, and {mark.id} is none.")
        if not mark.stands:
            raise InputError(f"{mark.id} is {mark.review.status}. Accept it first.")
    if asked.action == "merge" and len(marks) < 2:
        raise InputError("Choose another crack to merge it with.")
    if (asked.action == "gauge" and asked.gauge_mm is None) or (asked.action == "note" and not note):
        raise InputError("Nothing was entered.")
    subjects = [finder.subject_of(mark.id, mark.ifc_guid) for mark in marks]
    return decision_of(
        finder.basis,
        action=asked.action,
        subjects=subjects,
        note=note,
        gauge_mm=asked.gauge_mm and round(asked.gauge_mm, 3),
    )


def sketched(asked: Sketch, record: Inspection, finder: Finder, photo: Array) -> Decision:
    """Its picture is stored at once."""
    basis = finder.basis
    camera, is_crack = basis.cameras[asked.photo], asked.action == "crack"
    clicks_px = np.clip(asked.clicks_px, 0.5, camera.size_px - 0.5)
    if np.ptp(clicks_px, axis=0).max() < SHORTEST_PX or np.abs(np.diff(clicks_px, axis=0)).sum() > LONGEST_PX:
        raise InputError("That is too short or too long to be measured. Click along it again.")
    if not is_crack and (len(clicks_px) < 3 or not shapely.Polygon(clicks_px).is_valid):
        raise InputError("An outline needs three corners or more, and must not cross itself.")
    branch = traced(photo, clicks_px, is_crack=is_crack)
    if on_surface(basis, asked.photo, branch, is_crack=is_crack) is None:
        raise InputError("That lies off the reconstructed surface, so it has no place in 3D. Try another photo.")
    for crack in (crack for crack in record.cracks if is_crack and (asked.photo in crack.photos or crack.review.drawn)):
        shown = lines_in(crack, record.frame.origin_m, camera, basis.skin) if crack.stands else []
        if shown and share_near(np.array(branch.points_px), [line.tolist() for line in shown]) > DOUBLED_SHARE:
            raise InputError(
                f"That runs along {crack.id}. Draw only what is missing and merge, or reject {crack.id} first."
            )
    name, line_px = uuid.uuid4().hex, np.array(branch.points_px)
    picture = framed([line_px], camera.size_px, f"review/{name}.jpg", asked.photo, record.date)
    keep(basis.workspace, f"{name}.jpg", crop_jpeg(photo, picture))
    trace = Trace(photo_digest=basis.digests[asked.photo], lines_px=[branch.points_px], share=1)
    drawing = Drawing(
        name=next_id(record.last_ids, "C" if is_crack else "D"),
        trace=trace,
        branch=branch,
        picture=picture,
        was_missed=not finder.on_trace(trace),
    )
    return decision_of(basis, id=name, action=asked.action, drawing=drawing)


def sights_of(basis: Basis, point: Array) -> list[tuple[str, Array]]:
    """The photos that show a point of the surface, the best first, and where."""
    nearest, found = basis.skin.caster.nearest(point[None]), []
    for name, camera in basis.cameras.items():
        point_px, towards = camera.project(nearest.points)[0], camera.centre - nearest.points[0]
        if np.isfinite(point_px[0]) and basis.skin.in_sight(camera, nearest.points)[0]:
            middling = 1 - 0.5 * np.abs(2 * point_px / camera.size_px - 1).max() ** 2
            size = abs(dot(unit(towards), nearest.normals[0])) * camera.focal_px / np.linalg.norm(towards)
            found.append((-size * middling * (0.5 if name in basis.blurred else 1), name, point_px))
    return [(name, point_px) for _, name, point_px in sorted(found, key=lambda row: row[:2])]


def tape_rows(asked: Tape, basis: Basis) -> Iterator[str]:
    """A control file: each end, marked in its best photo and in the one that sees it from furthest aside."""
    ends = basis.skin.caster.nearest(np.array(asked.ends)).points
    if np.linalg.norm(ends[1] - ends[0]) < SHORTEST_TAPE_PX * basis.setting.pixel:
        raise InputError("Those points lie too close together to give a scale. Tape a longer distance.")
    yield "local"
    for number, (end, along_m) in enumerate(zip(ends, (0, asked.length_m), strict=True), start=1):
        if len(sights := sights_of(basis, end)) < TAPE_MARKS:
            raise InputError(f"Point {number} shows in fewer than two photos. Choose another.")
        rays = unit(np.array([basis.cameras[name].centre - end for name, _ in sights]))
        for name, point_px in (sights[0], sights[1 + int(np.argmin(rays[1:] @ rays[0]))]):
            x, y = transformed(np.linalg.inv(basis.cameras[name].displayed_from_stored), point_px) - 0.5
            yield f"{along_m:.4f}\t0\t0\t{x:.2f}\t{y:.2f}\t{name}\tend{number}".replace('"', "")
