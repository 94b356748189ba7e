"""Every path in an output folder."""

import re
from dataclasses import dataclass
from pathlib import Path

from schemas.errors import InputError
from schemas.plugins import EXPORTERS, offered, package_of

WORK_FOLDER, RECEIPTS = ".cracktwin", "cracktwin-receipts.json"


@dataclass(frozen=True)
class Layout:
    root: Path

    @property
    def record(self) -> Path:
        return self.root / "inspection.json"

    @property
    def model(self) -> Path:
        return self.root / "model.ifc"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def paper(self) -> Path:
        return self.root / "report.pdf"

    @property
    def workbook(self) -> Path:
        return self.root / "cracks.xlsx"

    @property
    def defects(self) -> Path:
        return self.root / "defects.csv"

    @property
    def evidence(self) -> Path:
        return self.root / "evidence"

    @property
    def maps(self) -> Path:
        return self.root / "maps"

    @property
    def analyses(self) -> Path:
        """A folder for each finite-element model. An inspection leaves them alone."""
        return self.root / "fe"

    @property
    def basis(self) -> Path:
        """What the deliverables are made from, beside the decisions."""
        return self.root / "basis"

    @property
    def review(self) -> Path:
        """The inspector's own work. No run replaces it."""
        return self.root / "review"

    @property
    def decisions(self) -> Path:
        return self.review / "decisions.json"

    @property
    def tape(self) -> Path:
        return self.review / "tape.txt"

    @property
    def unfinished(self) -> Path:
        """It is there while some deliverables may say otherwise than the record."""
        return self.work / "unfinished"

    @property
    def ready(self) -> Path:
        """A run's results, from when all are made until all are in their places."""
        return self.work / "ready"

    @property
    def receipts(self) -> Path:
        """What shows an inspection's files to be ours where the hidden work folder was left behind."""
        return self.root / RECEIPTS

    @property
    def last_run(self) -> Path:
        return self.work / "last_run"

    @property
    def command(self) -> Path:
        return self.work / "command.json"

    @property
    def candidates(self) -> Path:
        """Only while a run waits for a choice of its place in the model."""
        return self.root / "candidates"

    @property
    def schedule(self) -> Path:
        return self.root / "cracks.csv"

    @property
    def elements(self) -> Path:
        return self.root / "elements.csv"

    @property
    def coverage(self) -> Path:
        return self.root / "coverage.ply"

    @property
    def revisit(self) -> Path:
        """What the next inspection needs beside the record."""
        return self.root / "revisit.npz"

    @property
    def detections(self) -> Path:
        return self.root / "detections.json"

    @property
    def reconstruction(self) -> Path:
        return self.root / "reconstruction.json"

    @property
    def sparse(self) -> Path:
        return self.root / "sparse"

    @property
    def cloud(self) -> Path:
        return self.root / "cloud.ply"

    @property
    def laz(self) -> Path:
        return self.root / "cloud.laz"

    @property
    def frames(self) -> Path:
        """Only of videos, so it is not among `outputs`."""
        return self.root / "frames"

    @property
    def mesh(self) -> Path:
        return self.root / "mesh.ply"

    @property
    def masks(self) -> Path:
        return self.root / "masks"

    @property
    def overlays(self) -> Path:
        return self.root / "overlays"

    @property
    def trained_model(self) -> Path:
        return self.root / "model.safetensors"

    @property
    def evaluation(self) -> Path:
        return self.root / "evaluation.json"

    @property
    def precision_recall(self) -> Path:
        return self.root / "precision_recall.png"

    @property
    def worst_cases(self) -> Path:
        return self.root / "worst_cases.jpg"

    @property
    def marked_videos(self) -> Path:
        return self.root / "marked"

    @property
    def crack_times(self) -> Path:
        return self.root / "crack_times.csv"

    @property
    def heat_maps(self) -> Path:
        return self.root / "heat_maps"

    @property
    def confusion_matrix(self) -> Path:
        return self.root / "confusion_matrix.png"

    @property
    def training(self) -> Path:
        return self.root / "training.json"

    @property
    def folds(self) -> Path:
        return self.root / "folds.json"

    @property
    def evaluation_outputs(self) -> tuple[Path, ...]:
        return self.evaluation, self.precision_recall, self.worst_cases, self.confusion_matrix

    @property
    def demo_flight(self) -> Path:
        return self.root / "flight"

    @property
    def work(self) -> Path:
        return self.root / WORK_FOLDER

    @property
    def in_3d(self) -> tuple[Path, ...]:
        return self.reconstruction, self.sparse, self.cloud, self.laz, self.mesh

    @property
    def of_stages(self) -> tuple[Path, ...]:
        pictures = (self.masks, self.overlays, self.evidence, self.maps, self.candidates)
        return (self.record, self.detections, *self.in_3d, self.coverage, self.revisit, *pictures, self.basis)

    @property
    def others(self) -> tuple[Path, ...]:
        """What an inspection does not always replace, and what the other jobs write."""
        in_2d = (self.marked_videos, self.crack_times, self.heat_maps, self.training, self.folds)
        return self.review, self.receipts, self.work, self.analyses, self.frames, *in_2d, *self.evaluation_outputs

    @property
    def deliverables(self) -> tuple[Path, ...]:
        """One for each exporter that is installed."""
        taken = {path.name for path in (*self.of_stages, *self.others, self.demo_flight)}
        for name, entry in offered(EXPORTERS).items():
            if name.casefold() in taken or not re.fullmatch(r"\w[\w.-]*", name):
                raise InputError(
                    f"The package {package_of(entry)} would write {name}, which is taken or no plain file name. "
                    "Update or uninstall it."
                )
        return tuple(self.root / name for name in offered(EXPORTERS))

    @property
    def outputs(self) -> tuple[Path, ...]:
        return (*self.of_stages, *self.deliverables)

    def mask(self, photo_name: str) -> Path:
        return self.masks / f"{photo_name}.png"

    def overlay(self, photo_name: str) -> Path:
        return self.overlays / f"{photo_name}.jpg"

    def result(self, stage: str, key: str, suffix: str = "") -> Path:
        """Where a stage keeps its result for one key. If the path exists, the result is whole."""
        return self.work / stage / f"{key}{suffix}"
