"""The closing summaries: what was found, how well things fit, and what to open next."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from schemas.analysis import Analysis
from schemas.assessment import Change
from schemas.checkup import Checkup
from schemas.detections import Detections
from schemas.frame import CameraFit, Frame, Survey
from schemas.inspection import Inspection, ModelFit
from schemas.layout import Layout
from schemas.notes import listed
from schemas.photos import PhotoUse
from twin_plugin.exporters.wording import SCALE_SOURCES, counted, crack_words, review_words, words

LISTED = 8
PLACED_BY = {
    "map_conversion": "its map conversion",
    "control": "control points",
    "previous": "the earlier inspection",
    "surfaces": "a search of its surfaces",
    "element": "--element",
    "candidate": "--candidate",
    "pairs": "--pair",
}


def distance(metres: float) -> str:
    return f"{1000 * metres:.0f} mm" if metres < 1 else f"{metres:.1f} m"


def left_out_lines(uses: Sequence[PhotoUse], listing: Path) -> Iterator[str]:
    unused = [use for use in uses if not use.used]
    yield from (f"Left out  {use.name}: {use.reason}" for use in unused[:LISTED])
    if len(unused) > LISTED:
        yield f"Left out  {len(unused) - LISTED} more files, listed in {listing}"


def camera_lines(frame: Frame, fit: CameraFit, uses: Sequence[PhotoUse]) -> Iterator[str]:
    parts = [f"{fit.placed} of {len(uses)} placed"]
    parts += [] if fit.reprojection_error_px is None else [f"reprojection error {fit.reprojection_error_px:.2f} px"]
    parts += [] if fit.position_rms_m is None else [f"{distance(fit.position_rms_m)} RMS between them and GPS"]
    yield f"Cameras   {', '.join(parts)}"
    if size := fit.mm_per_px:
        yield f"Detail    {size.typical:g} mm a pixel; from {size.finest:g} to {size.coarsest:g} between photos"
    if points := sorted(fit.control, key=lambda point: -point.residual_m):
        residuals = ", ".join(f"{point.name} {distance(point.residual_m)}" for point in points[:LISTED])
        yield f"Control   {len(points)} points, {'largest ' * (len(points) > LISTED)}residuals: {residuals}"
    scale = f", scale from {SCALE_SOURCES[frame.scale_source]} to {frame.scale_sigma:.1%}" if frame.scale_sigma else ""
    yield f"Frame     {frame.kind}{f' ({frame.crs})' if frame.crs else ''}{scale}"


def judgement_lines(inspection: Inspection) -> Iterator[str]:
    if before := inspection.previous:
        counts = Counter(crack.change for crack in inspection.cracks)
        changes = ", ".join(f"{counts[change]} {words(change)}" for change in get_args(Change) if counts[change])
        error = "" if before.error_m is None else f" to {distance(before.error_m)}"
        yield f"Change    since {before.date}, aligned by {before.aligned_by}{error}: {changes or 'none'}"
    grades = [crack.grade for crack in inspection.cracks if crack.grade]
    for clause in dict.fromkeys(grade.clause for grade in grades):
        own = sorted((grade for grade in grades if grade.clause == clause), key=lambda grade: -(grade.level or 0))
        labels = ", ".join(f"{label} ({count})" for label, count in Counter(grade.label for grade in own).items())
        doubtful = sum(grade.straddles_mm is not None for grade in own)
        yield f"Grades    {clause}: {labels}" + (f"; {doubtful} may lie on either side of a limit" if doubtful else "")
    if inspection.model_fit and (whole := inspection.elements_coverage):
        unseen = sum(not own.coverage.share_inspected for own in inspection.elements if own.coverage and own.guid)
        not_at_all = f"; {counted(unseen, 'element')} not at all" if unseen else ""
        yield f"Inspected {whole.share_inspected:.0%} of the model's open faces{not_at_all}"
    if (seen := inspection.elements_coverage) and seen.finest_width_mm:
        yield (
            f"Finest    cracks from {seen.typical_finest_width_mm:.3g} mm would be found on half of what was seen, "
            f"from {seen.finest_width_mm:.3g} mm on nine tenths"
        )
    if reasons := Counter(place.reason for place in inspection.refly):
        causes = ", ".join(f"{count} {words(reason)}" for reason, count in reasons.items())
        yield f"Fly again {counted(reasons.total(), 'place')}: {causes}"


def model_line(fit: ModelFit) -> str:
    by = PLACED_BY[fit.placed_by] + (f", then moved {distance(fit.moved_m or 0)}" * (fit.placed_by == "map_conversion"))
    sure = "" if fit.sigma_m is None else f", to about {distance(fit.sigma_m)}"
    return f"Model     placed by {by}{sure}; {fit.share_on_model:.0%} of the surface fits, at {distance(fit.rms_m)} RMS"


def inspection_summary(inspection: Inspection, out: Path) -> Iterator[str]:
    workspace = Layout(out)
    cracks = [crack for crack in inspection.cracks if crack.is_found and crack.stands]
    length_m, unconfirmed = sum(crack.length_m or 0 for crack in cracks), sum(not crack.confirmed for crack in cracks)
    found = f"Found {counted(len(cracks), 'crack')}" + (f", {length_m:.1f} m in all" if length_m else "")
    yield found + (f"; {unconfirmed} that only one photo could show." if unconfirmed else ".")
    if unseen := sum(crack.stands and not crack.is_found for crack in inspection.cracks):
        yield f"The grades and totals also count {counted(unseen, 'crack')} that this flight did not show."
    hosts, widest = {host.guid: host for host in inspection.hosts}, sorted(cracks, key=lambda c: -(c.max_width_mm or 0))
    yield from (f"  {crack.id}  {crack_words(crack, hosts)}" for crack in widest[:LISTED])
    yield f"  and {len(cracks) - LISTED} more\n" if len(cracks) > LISTED else ""
    yield from judgement_lines(inspection)
    if inspection.camera_fit:
        yield from camera_lines(inspection.frame, inspection.camera_fit, inspection.photos)
    if inspection.model_fit:
        yield model_line(inspection.model_fit)
    yield from left_out_lines(inspection.photos, workspace.record)
    yield from (f"Note      {note}" for note in inspection.notes)
    yield from (f"Advice    {advice}" for advice in inspection.advice)
    yield from review_lines(inspection)
    yield f"\nOpen      {workspace.report} for the report with its 3D view, or {workspace.paper.name}"
    yield f"          {workspace.model} in an IFC viewer"
    yield f"          {workspace.workbook} for the cracks, the elements and the places to photograph again"
    yield f"Review    cracktwin view {shlex.quote(str(workspace.root))}"


def review_lines(inspection: Inspection) -> Iterator[str]:
    if any(crack.review.status for crack in (*inspection.cracks, *inspection.rejected)):
        yield f"Reviewed  {review_words(inspection)}"


def export_summary(inspection: Inspection, folder: Path, only: list[str], training_set: Path | None) -> Iterator[str]:
    cracks = counted(len(inspection.cracks), "crack")
    yield f"Wrote {', '.join(only) or 'every deliverable'} in {folder}, with {cracks}."
    yield from review_lines(inspection)
    yield from (f"Note      {note}" for note in inspection.notes)
    if training_set:
        yield f"Train     cracktwin train {shlex.quote(str(training_set))} --out tuned"


def detection_summary(detections: Detections, out: Path) -> Iterator[str]:
    workspace, photos = Layout(out), detections.photos
    kinds = Counter(patch.kind for photo in photos for patch in photo.patches or ())
    counts = [len(photo.cracks) + sum(patch.is_marked for patch in photo.patches or ()) for photo in photos]
    if kinds:
        shares = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
        yield f"Classed the patches of {counted(len(photos), 'photo')}: {shares}."
    else:
        yield f"Found {counted(sum(counts), 'crack')} in {sum(map(bool, counts))} of {counted(len(counts), 'photo')}."
    for video in detections.videos:
        times = [f"{showing.start_s:.1f} to {showing.end_s:.1f} s" for showing in video.showings]
        yield f"Video     {video.name}: " + (f"cracks show at {listed(times)}" if times else "no crack shows")
    if detections.videos and sum(counts):
        yield "Note      The photos of a video are its kept frames, and a crack counts in each that shows it."
    yield from left_out_lines(detections.left_out, workspace.detections)
    yield f"Open      {workspace.detections} for {'the grid of patches' if kinds else 'centre lines and widths'}"
    if sum(counts):
        yield f"          {workspace.overlays} to check them on the photos"
    if detections.videos:
        yield f"          {workspace.marked_videos} to watch them, and {workspace.crack_times} for their times"
    if workspace.heat_maps.is_dir():
        yield f"          {workspace.heat_maps} to see what the network responded to"


def survey_summary(survey: Survey, out: Path) -> Iterator[str]:
    workspace = Layout(out)
    yield from camera_lines(survey.frame, survey.camera_fit, survey.photos)
    yield from left_out_lines(survey.photos, workspace.reconstruction)
    yield from (f"Note      {note}" for note in survey.notes)
    yield from (f"Advice    {advice}" for advice in survey.advice)
    yield (
        f"Open      {workspace.mesh} in a mesh viewer"
        if workspace.mesh.exists()
        else f"Open      {workspace.sparse} in COLMAP"
    )


def analysis_summary(analysis: Analysis) -> Iterator[str]:
    from twin_plugin.fe.files.words import NO_VERDICT, mechanism_lines, result_rows

    yield f"{analysis.name}: {counted(len(analysis.cracks), 'crack')} in {analysis.elements:,} elements"
    yield from [f"Case      {analysis.case}"] * bool(analysis.case)
    rows = result_rows(analysis)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield ""
    for name, *cells in rows:
        yield "   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
    yield ""
    yield from (*mechanism_lines(analysis), *[NO_VERDICT] * bool(analysis.sound))
    yield from (f"Assumed   {line}" for line in analysis.assumptions)
    yield from (f"Note      {line}" for line in analysis.notes)
    yield f"Open      {Path(analysis.folder) / ('report.html' if 'report.html' in analysis.files else '')}"


def checkup_summary(checkup: Checkup) -> Iterator[str]:
    marks = {"ok": "", "note": "Note: ", "fault": "FAULT: "}
    yield from (f"{own.topic:<9} {marks[own.status]}{own.words}" for own in checkup.findings)
