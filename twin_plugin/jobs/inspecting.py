"""The main job: photos in, cracks in an IFC model out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from detection.inference import Detector
from detection.stage import Found
from reconstruction.publishing import publish
from schemas.batches import Batch, batch_of
from schemas.errors import ChoiceNeeded, InputError
from schemas.inspection import Inspection, read_inspection
from schemas.photos import Flight
from schemas.photos.finding import UNREAD
from schemas.photos.videos import publish_frames
from schemas.review import Heading
from schemas.runner import Runner
from schemas.workspace import Workspace, remove
from twin_plugin.alignment.settling import Settling
from twin_plugin.change.earlier import read_earlier
from twin_plugin.change.history import with_held
from twin_plugin.change.returning import Return
from twin_plugin.change.revisit import write_revisit
from twin_plugin.delivery import Delivery
from twin_plugin.exporters.coverage_cloud import coverage_ply
from twin_plugin.jobs.calls import Call
from twin_plugin.jobs.commands import Command, Options
from twin_plugin.jobs.detecting import find_cracks, publish_2d
from twin_plugin.jobs.findings import Findings, find
from twin_plugin.jobs.gathering import Gathering
from twin_plugin.jobs.judging import Judging
from twin_plugin.jobs.reconstructing import Known, SideFiles
from twin_plugin.jobs.repeating import note_run
from twin_plugin.jobs.running import open_flight, running
from twin_plugin.jobs.scenes import Scene, build_scene, open_model
from twin_plugin.jobs.sites import Site
from twin_plugin.review.applying import Reviser
from twin_plugin.review.heading import Titling
from twin_plugin.review.storing import change_review, read_review

TAPE_NOTE = "The scale is that of the length that was taped in the viewer, which is in review/tape.txt."


def with_warning(findings: Findings, workspace: Workspace) -> Findings:
    """Of a comparison that this run replaces with none."""
    with suppress(InputError):
        if not findings.inspection.previous and (dropped := read_inspection(workspace.record).previous):
            note = (
                f"The results that this run replaced were compared with {dropped.date}. Run it again with that "
                "--previous to have the cracks' ids and history back."
            )
            return replace(
                findings,
                inspection=findings.inspection.model_copy(update={"notes": [*findings.inspection.notes, note]}),
            )
    return findings


def keep_2d_results(flight: Flight, found: Found, workspace: Workspace, runner: Runner) -> str:
    """Write them, and say where."""
    kept = workspace.aside if workspace.record.exists() else workspace
    publish_2d(flight, found, kept, runner)
    earlier = f" The earlier inspection in {workspace.root} is unchanged." if workspace.record.exists() else ""
    return f"The 2D results are kept in {kept.detections}, with masks and overlays beside it.{earlier}"


def deliver(
    gathering: Gathering, findings: Findings, scene: Scene, flight: Flight, found: Found, batch: Batch, runner: Runner
) -> Inspection:
    review = read_review(batch)
    record = Reviser(gathering.basis).record(review)
    gathering.write(record, flight, found, batch, runner)
    with runner.step("Writing the 3D files"):
        found.publish(batch)
        publish(scene.solution, scene.surface, scene.survey, scene.local_from_solver, batch)
        batch.write(batch.coverage, coverage_ply(findings.on_mesh, record.frame))
        write_revisit(batch, findings.left, record)
        if flight.clips:
            publish_frames(flight.clips, batch)
    Delivery(gathering.basis, record, review.heading, runner).write_all(batch)
    batch.discard(batch.candidates)
    return record


def inspect(
    sources: Sequence[Path],
    workspace: Workspace,
    ifc: Path | None,
    files: SideFiles,
    settling: Settling,
    judging: Judging,
    titling: Titling,
    model: str,
    device: str,
    proxies: bool,
    options: Options,
    inputs_key: str | None,
    call: Call,
) -> Inspection:
    """`options` are the others as they were given, to be stored. By `inputs_key` the next run knows a repeat."""
    if settling.kind and not ifc:
        raise InputError("--candidate, --element and --pair place the flight in a model. Add it with --ifc.")
    earlier = read_earlier(judging.previous, workspace) if judging.previous else None
    stored = read_review(workspace).heading
    heading = titling.over(
        read_review(Workspace(earlier.folder)).heading if earlier and stored == Heading() else stored
    )
    if not files.control and workspace.tape.is_file():
        files = replace(files, control=workspace.tape)
    detector = Detector.open(model, device, runs_here=call.scheduler is None)
    detector.check_outlines()
    with running(workspace, call, sources) as runner:
        inputs = [ifc, *files.paths, detector.file, judging.previous, judging.grading, titling.logo]
        flight = open_flight(sources, inputs, workspace, workspace.outputs, runner, in_3d=True)
        known, owner = Known.read(files, flight, workspace), None
        if ifc:
            owner = open_model(ifc, earlier, workspace, runner)
            earlier = with_held(earlier, ifc, owner.held, workspace) if owner.held else earlier
            owner.check_control(known.control)
            settling.hosts_in(owner)
        brief, back = judging.brief(owner, earlier), Return(earlier, owner) if earlier else None
        change_review(workspace, lambda review: review.but(heading=heading))
        command = Command.of(options, flight)
        found = find_cracks(flight, workspace, detector, runner)
        try:
            scene = build_scene(flight, known, owner, settling, back, workspace, runner)
            if files.control == workspace.tape:
                scene = replace(scene, survey=scene.survey.noting(TAPE_NOTE))
            site = Site.of(scene, found, owner, runner)
            findings = find(flight, scene, site, owner, brief, back, runner)
        except ChoiceNeeded:
            keep_2d_results(flight, found, workspace, runner)
            command.write(workspace)
            raise
        except InputError as error:
            raise type(error)(f"{error}\n{keep_2d_results(flight, found, workspace, runner)}") from None
        findings = with_warning(findings, workspace)
        if scene.chosen:
            change_review(workspace, lambda review: review.but(place=scene.chosen))
        with batch_of(workspace) as batch:
            with runner.step("Laying out the maps"):
                gathering = Gathering.of(findings, site, flight, owner, earlier, proxies, batch)
            command.write(batch)
            record = deliver(gathering, findings, scene, flight, found, batch, runner)
        remove(workspace.aside.root)
        if inputs_key and not any(str(use.reason).startswith(UNREAD) for use in flight.left_out):  # that may pass
            note_run(workspace, inputs_key)
        return record
