"""The main job: photos in, cracks in an IFC model out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from detection.segmentation.inference import Detector
from detection.stage import Found
from schemas.assessment import Grading
from schemas.errors import ChoiceNeeded, InputError
from schemas.inspection import Inspection, read_inspection
from schemas.photos import Flight
from schemas.runner import Progress, Runner
from schemas.workspace import Workspace
from twin_plugin.alignment.settling import Settling
from twin_plugin.change.earlier import Earlier, read_earlier
from twin_plugin.change.history import with_held
from twin_plugin.change.returning import Return
from twin_plugin.grading.rules import grading_of, read_rows
from twin_plugin.grading.standards import standard_named
from twin_plugin.jobs.delivering import deliver, draw_overlays
from twin_plugin.jobs.detecting import find_cracks, publish_2d
from twin_plugin.jobs.findings import Brief, Findings, find
from twin_plugin.jobs.reconstructing import Known, SideFiles
from twin_plugin.jobs.running import open_flight, running
from twin_plugin.jobs.scenes import build_scene
from twin_plugin.jobs.sites import Site
from twin_plugin.model.caching import geometry_of
from twin_plugin.model.georeference import georeference_of
from twin_plugin.model.held import read_held
from twin_plugin.model.owner import Owner
from twin_plugin.model.reading import read_ifc

AIMS_MM, TEMPERATURES_C = (0.01, 1000), (-60, 70)


@dataclass(frozen=True)
class Judging:
    """The options that say how cracks are judged."""

    previous: Path | None = None
    standard: str | None = None
    grading: Path | None = None
    aim_mm: float | None = None
    temperature_c: float | None = None

    def __post_init__(self) -> None:
        if self.standard is not None:
            standard_named(self.standard)
        if self.aim_mm is not None and not AIMS_MM[0] <= self.aim_mm <= AIMS_MM[1]:
            raise InputError(f"--aim-mm {self.aim_mm:g} is no crack width. Give it in millimetres, such as 0.3.")
        if self.temperature_c is not None and not TEMPERATURES_C[0] <= self.temperature_c <= TEMPERATURES_C[1]:
            raise InputError(
                f"--temperature {self.temperature_c:g} is no structure's temperature. Give it in degrees Celsius."
            )

    def brief(self, owner: Owner | None, earlier: Earlier | None) -> Brief:
        """The earlier inspection's standards hold until others are given."""
        before = earlier.inspection.grading if earlier else Grading()
        if self.grading:
            rows, remedy = read_rows(self.grading), "Correct the row, or remove it." if owner else "Add it with --ifc."
        else:
            kept = before.rules if owner or not self.standard else []
            rows = [(f"The --grading of {earlier and earlier.folder}", *rule) for rule in kept]
            remedy = "Give --grading anew." if owner else "Add --ifc, or --standard."
        return Brief(grading_of(self.standard or before.standard, rows, owner, remedy), self.aim_mm, self.temperature_c)


def open_model(path: Path, earlier: Earlier | None, workspace: Workspace, runner: Runner) -> Owner:
    with runner.step("Reading the model"):
        source = read_ifc(path)
        held = read_held(source)
        geometry = geometry_of(source, workspace, Workspace(earlier.folder) if earlier else None, runner.workers)
        return Owner(source, geometry, georeference_of(source), held)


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


def inspect(
    sources: Sequence[Path],
    workspace: Workspace,
    ifc: Path | None,
    files: SideFiles,
    settling: Settling,
    judging: Judging,
    model: str,
    device: str,
    proxies: bool,
    progress: Progress,
) -> Inspection:
    if settling.kind and not ifc:
        raise InputError("--candidate, --element and --pair place the flight in a model. Add it with --ifc.")
    earlier = read_earlier(judging.previous, workspace) if judging.previous else None
    detector = Detector.open(model, device)
    with running(workspace, progress) as runner:
        outputs = [path for path in workspace.outputs if path != workspace.work]
        inputs = [ifc, *files.paths, detector.weights, judging.previous, judging.grading]
        flight = open_flight(sources, inputs, workspace, outputs, runner, in_3d=True)
        known, owner = Known.read(files, flight, workspace), None
        if ifc:
            owner = open_model(ifc, earlier, workspace, runner)
            earlier = with_held(earlier, ifc, owner.held, workspace) if owner.held else earlier
            owner.check_control(known.control)
            settling.hosts_in(owner)
        brief, back = judging.brief(owner, earlier), Return(earlier, owner) if earlier else None
        found = find_cracks(flight, workspace, detector, runner)
        try:
            scene = build_scene(flight, known, owner, settling, back, workspace, runner)
            site = Site.of(scene, found, owner, runner)
            findings = find(flight, scene, site, brief, back, runner)
        except ChoiceNeeded:
            keep_2d_results(flight, found, workspace, runner)
            raise
        except InputError as error:
            raise InputError(f"{error}\n{keep_2d_results(flight, found, workspace, runner)}") from None
        findings = with_warning(findings, workspace)
        snapshots = draw_overlays(flight, found, site, findings.inspection, workspace, runner)
        with runner.step("Writing the results"):
            deliver(findings, found, scene, site, owner, snapshots, proxies, workspace)
        return findings.inspection
