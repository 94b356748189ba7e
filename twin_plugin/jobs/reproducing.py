"""The job that trains one of the published methods."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from detection.labelled.classes import check_masked, classes_among
from detection.labelled.sample import Sample
from detection.published.building import Network, started
from detection.published.catalogue import Method
from detection.published.choices import Choices
from detection.published.engine import PatchEngine
from detection.published.fitting import Examiner, best_of, fit, is_still_rising
from detection.published.lessons import STEPS_A_SIDE, Lessons
from detection.published.patches import CLASSES
from detection.published.stored import Card, Part, Trained, read_trained
from detection.segmentation.files import holds_method
from detection.training.calibrating import with_confidence, with_outline_logit
from detection.training.examples import Example
from detection.training.loop import checkpoint_for
from detection.training.own_photos import spooled
from schemas.detections import SOUND
from schemas.errors import InputError
from schemas.runner import Runner
from schemas.training import LEAST_SIDE_PX, Training
from schemas.workspace import Workspace, digest_of, key_of
from twin_plugin.jobs.network_workers import side_by_side

VERSION = 1


def read_gate(path: Path, patch_px: int) -> Trained:
    """The classifier that goes before a segmenter."""
    remedy = "Name the model.safetensors of a classifier that knows sound patches, such as mobilenet."
    gate = read_trained(path) if path.is_file() and holds_method(path) else None
    if gate is None or gate.card.segmenter or gate.card.last.classes[0] != SOUND:
        raise InputError(f"--classifier {path} cannot pick the patches for a segmenter. {remedy}")
    if (own_px := gate.card.last.settings.patch_px) != patch_px:
        raise InputError(
            f"{path} classes patches of {own_px} pixels, and the segmenter takes {patch_px}. "
            "Train both with the same --patch-px."
        )
    return gate


def for_class_folders(method: Method, choices: Choices, classes: tuple[str, ...], examples: list[Example]) -> Method:
    """Photos will be cut to the pictures' own size. Without a sound class, none is cheaper to miss than another."""
    side_px = max(LEAST_SIDE_PX, round(np.median([example.photo.shape[:2] for example in examples])))
    loss = method.settings.loss if choices.loss or classes[0] == SOUND else "cross-entropy"
    return replace(method, settings=method.settings.but(patch_px=choices.patch_px or side_px, loss=loss))


def check_enough(lessons: Lessons, samples: list[Sample], purpose: str) -> None:
    present = [name for name, patches in zip(lessons.classes, lessons.by_class, strict=True) if patches]
    if samples[0].whole_class is not None and len(present) < 2:
        raise InputError(f"The {purpose} pictures, such as {samples[0].photo}, are all of one class. Add others.")
    if set(present) <= {SOUND} or (lessons.method.is_classifier and len(present) < 2):
        raise InputError(
            f"No {lessons.method.settings.patch_px}-pixel patch of the {purpose} photos, such as {samples[0].photo}, "
            f"shows {'a crack' if set(present) <= {SOUND} else 'sound wall'}. Add photos that do, or lower --patch-px."
        )


def reproduce(
    name: str,
    method: Method,
    choices: Choices,
    training: list[Sample],
    validation: list[Sample],
    device: torch.device,
    workspace: Workspace,
    runner: Runner,
) -> None:
    """Write the model and `training.json`."""
    if not method.is_classifier:
        check_masked(training + validation, f"{name} learns from masks: give those, or train a classifier.")
    gate = read_gate(choices.classifier, method.settings.patch_px) if choices.classifier else None
    own_classes = classes_among(training + validation)
    classes = own_classes or CLASSES[method.task]
    with workspace.scratch() as scratch, torch.random.fork_rng(devices=[]):
        (learnt, digest), (checked, checked_digest) = (
            spooled(samples, scratch / part, runner) for part, samples in (("train", training), ("val", validation))
        )
        method = for_class_folders(method, choices, classes, learnt.examples) if own_classes else method
        lessons = Lessons.of(method, classes, training, learnt.examples, STEPS_A_SIDE)
        tests = Lessons.of(method, classes, validation, checked.examples, 1)
        check_enough(lessons, training, "training")
        check_enough(tests, validation, "validation")
        start = (
            digest_of(Path(method.backbone)) if method.backbone and Path(method.backbone).is_file() else method.backbone
        )
        labels = [sample.whole_class for sample in training + validation]
        checkpoint = checkpoint_for(
            workspace, key_of(VERSION, digest, checked_digest, labels, name, method.settings, start)
        )
        with runner.step("Building the network"):
            network = started(
                name, len(classes), method.settings.input_px, None if checkpoint.exists() else method.backbone
            )
        examiner = Examiner(tests, device, workspace, checkpoint)
        fit(network, lessons, examiner, choices.minutes or math.inf, runner.progress)
    record = Training(
        method=name,
        settings=method.settings,
        backbone=method.backbone,
        parameters=sum(weights.numel() for weights in network.parameters()),
        checks=examiner.checks,
        kept_step=best_of(examiner.checks).spent.steps,
        undertrained=not method.is_forest and is_still_rising(examiner.checks),
    )
    part = Part(method=name, classes=classes, settings=method.settings)
    trained = (
        Trained(Card(classifier=part), {"classifier": network})
        if method.is_classifier
        else calibrated(part, network, gate, validation, device, runner)
    )
    workspace.write(workspace.trained_model, trained.stored())
    workspace.write(workspace.training, record.model_dump_json(indent=1).encode())


def calibrated(
    part: Part, network: Network, gate: Trained | None, validation: list[Sample], device: torch.device, runner: Runner
) -> Trained:
    """A segmenter, behind its classifier if it has one, calibrated as the default detector is."""
    trained = Trained(Card(segmenter=part), {"segmenter": network})
    if gate:
        trained = Trained(
            trained.card.but(classifier=gate.card.classifier), {"classifier": gate["classifier"], "segmenter": network}
        )
    engine, calibration = PatchEngine(trained, device), trained.card.calibration
    with side_by_side(len(validation), runner):
        for tuned in (with_outline_logit, with_confidence):
            calibration = tuned(engine, calibration, validation, runner)
    trained.card = trained.card.but(calibration=calibration)
    return trained
