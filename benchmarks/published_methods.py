"""Train the papers' headline methods, and print the tables of docs/published-methods.md.

Usage: published_methods.py SHARED OUT [RUN...]

The trainings take three hours; those that are finished in OUT are kept. With RUNs, it only trains those.
"""

import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from detector_speed import write_mosaics

import twin_plugin
from detection.evaluation.classing import Question
from detection.evaluation.judging import judge
from detection.evaluation.scores import confusion_of, scores_of
from detection.inference import SHIPPED_WEIGHTS, Detector, engine_of
from detection.labelled.finding import find_samples
from detection.lines.centre_lines import cracks_in
from detection.published.fitting import is_still_rising
from detection.published.grids import patches_in
from detection.published.patches import labelled_areas
from detection.segmentation.model import read_model
from detection.training.calibrating import with_outline_logit
from schemas.evaluation import ClassEvaluation, Evaluation
from schemas.photos import read_pixels
from schemas.runner import Runner
from schemas.training import Training
from twin_plugin.cli.progress import progress_display
from twin_plugin.jobs.network_workers import side_by_side

# The default detector learnt from these training splits too, and never from `deepcrack`.
SDNET, MIXED, UNSEEN = ("sdnet-walls", "sdnet-decks"), ("sdnet-walls", "sdnet-decks", "masonry"), ("deepcrack",)
RECALIBRATED = "default-recalibrated"
TIMED_PX = (1024, 2048)
UNSEEN_EVERY = 4  # of its 237 test photos
LEARNT_PHOTOS = 150  # of the training split, for the training accuracy


@dataclass(frozen=True)
class Run:
    sets: tuple[str, ...]
    options: dict[str, Any]
    measure: str
    paper: str  # its figure
    differs: str  # from the paper's settings


PATCH_F1, PIXEL_F1, ACCURACY, SENSITIVITY = "Patch F1", "Pixel F1", "Accuracy, 5 classes", "Sensitivity at specificity"
FCN_OPTIONS = {"minutes": 30, "backbone": "timm/vgg16.tv_in1k"}
ALEXNET_OPTIONS = {"minutes": 15, "from_scratch": True, "optimizer": "adam"}
PRELU_OPTIONS = {"model": "vgg16-bn-prelu", "minutes": 30, "input_px": 128}
SGD_OPTIONS = PRELU_OPTIONS | {"minutes": 15, "optimizer": "sgd"}
RUNS = {
    "mobilenet": Run(MIXED, {"minutes": 30, "rate": 1e-3, "batch": 32}, PATCH_F1, "0.961", "Rate 0.001, batch"),
    "unet-4x32": Run(MIXED, {"minutes": 30}, SENSITIVITY, "0.884 at 0.980", ""),
    "cascade": Run(MIXED, {"model": "unet-4x32", "minutes": 30}, PIXEL_F1, "", ""),
    "dilated-fcn": Run(MIXED, FCN_OPTIONS, PIXEL_F1, "0.91", "VGG-16's weights"),
    "alexnet": Run(SDNET, ALEXNET_OPTIONS, PATCH_F1, "0.896, with training images", "From scratch, Adam"),
    "vgg16": Run(SDNET, {"minutes": 30, "batch": 16}, PATCH_F1, "0.929, with training images", "Batch"),
    "vgg16-bn-prelu": Run(MIXED, PRELU_OPTIONS, ACCURACY, "0.987 in training", "128 px"),
    "vgg16-bn-prelu-sgd": Run(MIXED, SGD_OPTIONS, ACCURACY, "0.911 in training", "128 px"),
}


@dataclass(frozen=True)
class Bench:
    data: Path
    out: Path

    def weights(self, name: str) -> Path | str:
        return self.out / name / "model.safetensors" if name != "default" else name

    def splits(self, sets: tuple[str, ...], split: str) -> list[Path]:
        return [path for name in sets if (path := self.data / "cracks" / name / split).is_dir()]

    def train(self, name: str) -> None:
        if (self.out / name / "training.json").exists():
            return
        options = {"model": name} | RUNS[name].options
        if name == "cascade":  # of the two runs before it: the U-Net's finished training is only loaded
            shutil.copytree(self.out / "unet-4x32/.cracktwin", self.out / name / ".cracktwin", dirs_exist_ok=True)
            options["classifier"] = self.weights("mobilenet")
        with progress_display() as progress:
            twin_plugin.train(self.splits(RUNS[name].sets, ""), out=self.out / name, progress=progress, **options)

    def recalibrate(self) -> None:
        """The default's weights, with the threshold that the methods' validation photos give it."""
        model, samples = read_model(SHIPPED_WEIGHTS), find_samples(self.splits(MIXED, "val"))
        with ThreadPoolExecutor(2) as executor:
            engine, runner = engine_of(Detector.open()), Runner(executor, 2)
            model.calibration = with_outline_logit(engine, model.calibration, samples, runner)
        (self.out / RECALIBRATED).mkdir(exist_ok=True)
        Path(self.weights(RECALIBRATED)).write_bytes(model.stored())

    def training(self, name: str) -> Training:
        return Training.model_validate_json((self.out / name / "training.json").read_bytes())


@cache
def outlined(bench: Bench, model: str, sets: tuple[str, ...]) -> Evaluation:
    out = bench.out / "scores" / f"{model}-{sets[-1]}"
    return twin_plugin.evaluate(bench.splits(sets, "test"), out=out, model=bench.weights(model))


def classed(bench: Bench, model: str, asked_by: str, split: str = "test") -> ClassEvaluation:
    """On the patches that the classifier `asked_by` is scored on."""
    samples = find_samples(bench.splits(RUNS[asked_by].sets, split))
    samples = samples[:: len(samples) // LEARNT_PHOTOS] if split == "train" else samples
    question = Question.for_model(engine_of(Detector.open(bench.weights(asked_by))), samples)
    with ThreadPoolExecutor(2) as executor, side_by_side(len(samples), runner := Runner(executor, 2)):
        return question.scored(engine_of(Detector.open(bench.weights(model))), samples, runner)


def in_cracked_patches(bench: Bench, model: str, sets: tuple[str, ...]) -> str:
    """Sensitivity and specificity where Luo and Guo measure them. Sound wall would lift the second."""
    engine, counts = engine_of(Detector.open(bench.weights(model))), np.zeros((2, 2))
    for sample in find_samples(bench.splits(sets, "test")):
        label, mask = sample.read()[1], judge(engine, engine.calibration, sample)[1]
        for area, is_cracked in labelled_areas(sample, label, "presence", (), 128):
            counts += is_cracked * confusion_of(label[area], mask[area] > 0, 2)
    specificity, sensitivity = counts.diagonal() / counts.sum(axis=1)
    return f"{sensitivity:.3f} at {specificity:.3f}"


def figure(bench: Bench, model: str, name: str) -> str:
    run = RUNS[name]
    if run.measure == SENSITIVITY:
        return in_cracked_patches(bench, model, run.sets)
    if run.measure == PIXEL_F1:
        return f"{outlined(bench, model, run.sets).scores.f1:.3f}"
    scores = classed(bench, model, name)
    return f"{scores.f1 if run.measure == PATCH_F1 else scores.accuracy:.3f}"


def seconds_a_megapixel(bench: Bench, model: str) -> float:
    """From a decoded photo to its mask, in processor time on one thread."""
    detector, whole = Detector.open(bench.weights(model)), read_pixels(bench.out / "mosaic/000.jpg")
    for height, width in ((512, 512), TIMED_PX):  # the first warms up
        photo, started = whole[:height, :width].copy(), time.process_time()
        if detector.classifier:
            patches_in(detector.classifier, photo)
        else:
            cracks_in(detector.evidence(photo, cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)), detector.calibration)
    return (time.process_time() - started) / (height * width / 1e6)


def budget(bench: Bench, name: str) -> str:
    if name == "cascade":
        return "The two above"
    training = bench.training(name)
    spent = training.checks[-1].spent
    minutes = f"{spent.seconds / 60:.0f} min ({spent.cpu_seconds / 60:.0f} CPU)"
    return f"{spent.steps:,} x {training.settings.batch} in {minutes}" + ", undertrained" * is_still_rising(
        training.checks
    )


def main_rows(bench: Bench) -> Iterator[list[str]]:
    speeds = {model: seconds_a_megapixel(bench, model) for model in ("default", *RUNS)}
    yield ["Method", "Measure", "Paper", "Here", "Default", "Steps x batch", "Changed", "CPU seconds a megapixel"]
    for name, run in RUNS.items():
        figures = [figure(bench, model, name) for model in (name, "default")]
        yield [f"`{name}`", run.measure, run.paper, *figures, budget(bench, name), run.differs, f"{speeds[name]:.2f}"]
    yield ["`default`", "", "", "", "", "18,600 x 10 to 32, on a GPU", "", f"{speeds['default']:.3f}"]


def outline_rows(bench: Bench) -> Iterator[list[str]]:
    groups = outlined(bench, "default", MIXED).groups
    yield [
        "Model",
        "Line F1",
        "Pixel F1",
        *(f"{g} ({own.photos})" for g, own in groups.items()),
        "Unseen set",
    ]
    for model in ("unet-4x32", "cascade", "dilated-fcn", "default", RECALIBRATED):
        own, engine = outlined(bench, model, MIXED), engine_of(Detector.open(bench.weights(model)))
        samples = find_samples(bench.splits(UNSEEN, "test"))[::UNSEEN_EVERY]
        unseen = scores_of([judge(engine, engine.calibration, sample)[0] for sample in samples])
        figures = [
            own.scores.line_f1,
            own.scores.f1,
            *(group.scores.line_f1 for group in own.groups.values()),
        ]
        yield [f"`{model}`", *(f"{value:.3f}" for value in figures), f"{unseen.line_f1:.3f}, {unseen.f1:.3f}"]


def optimizer_rows(bench: Bench) -> Iterator[list[str]]:
    yield ["Optimizer", "Training accuracy", "Step: training loss, validation F1"]
    for name in ("vgg16-bn-prelu", "vgg16-bn-prelu-sgd"):
        training = bench.training(name)
        losses = "; ".join(f"{c.spent.steps}: {c.training_loss:.2f}, {c.validation_f1:.2f}" for c in training.checks)
        yield [training.settings.optimizer, f"{classed(bench, name, name, 'train').accuracy:.3f}", losses]


def main(shared: Path, out: Path, *only: str) -> None:
    torch.set_num_threads(1)
    bench = Bench(shared / "data", out)
    for name in only or RUNS:
        bench.train(name)
    if only:
        return
    bench.recalibrate()
    write_mosaics(bench.data, out / "mosaic", 1)
    for rows in (main_rows, outline_rows, optimizer_rows):
        for number, row in enumerate(rows(bench)):
            print(f"| {' | '.join(row)} |" + f"\n{'| --- ' * len(row)}|" * (number == 0), flush=True)
        print()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
