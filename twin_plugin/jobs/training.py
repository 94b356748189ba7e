"""The job that trains on a user's labelled photos: the default detector, or a published method."""

import statistics
from collections.abc import Sequence
from pathlib import Path

import torch

from detection.inference import engine_from, weights_of
from detection.labelled.classes import check_masked
from detection.labelled.sample import Sample
from detection.labelled.splits import folds_of, split
from detection.published.catalogue import CASCADE, NAMES
from detection.segmentation.devices import choose_device
from detection.segmentation.model import blank_model, read_model
from detection.training.loop import checkpoint_for
from detection.training.own_photos import calibrate, fit, spooled
from schemas.batches import batch_of
from schemas.errors import InputError
from schemas.evaluation import ClassEvaluation, CrossValidation, Evaluation
from schemas.runner import Runner
from schemas.workspace import Workspace, digest_of, key_of
from twin_plugin.jobs.calls import Call
from twin_plugin.jobs.evaluating import files_of, score
from twin_plugin.jobs.network_workers import side_by_side
from twin_plugin.jobs.reproducing import reproduce
from twin_plugin.jobs.running import running
from twin_plugin.jobs.training_plan import Plan

VERSION = 1
TUNING_STEPS, FRESH_STEPS = 2_000, 20_000


def check_cracked(samples: Sequence[Sample], runner: Runner) -> None:
    """Reading them now also shows a bad label before the training, not after it."""
    if not any(runner.map("Reading validation labels", lambda sample: sample.read()[1].any(), samples)):
        raise InputError(
            f"No validation photo, such as {samples[0].photo}, has a labelled crack. Name some that do with --val."
        )


def tune(
    plan: Plan,
    training: list[Sample],
    validation: list[Sample],
    device: torch.device,
    workspace: Workspace,
    runner: Runner,
) -> None:
    """Write a model of the default detector."""
    check_masked(training + validation, "The default detector learns from masks. For classes, add --model mobilenet.")
    weights = weights_of(plan.start)
    model = blank_model() if plan.from_scratch else read_model(weights)
    steps = plan.steps or (FRESH_STEPS if plan.from_scratch else TUNING_STEPS)
    check_cracked(validation, runner)
    with workspace.scratch() as scratch:
        mix, digest = spooled(training, scratch / "photos", runner)
        if not any(len(example.spots_px) for example in mix.examples):
            raise InputError(
                f"No training photo, such as {training[0].photo}, has a labelled crack. Add some, or check --label."
            )
        checkpoint = checkpoint_for(workspace, key_of(VERSION, digest, plan.from_scratch or digest_of(weights)))
        fit(model, mix, plan.from_scratch, steps, checkpoint, device, workspace, runner)
    with side_by_side(len(validation), runner):
        calibrate(model, validation, device, runner)
    workspace.write(workspace.trained_model, model.stored())


def train_one(
    plan: Plan,
    training: list[Sample],
    validation: list[Sample],
    device: torch.device,
    workspace: Workspace,
    call: Call,
) -> Evaluation | ClassEvaluation:
    with running(workspace, call) as runner, batch_of(workspace) as batch:
        outputs = (
            workspace.trained_model,
            *workspace.evaluation_outputs,
            *[workspace.training] * (plan.start in NAMES),
        )
        workspace.check_replaceable(outputs, [*plan.inputs, *files_of(training + validation)])
        if plan.start == CASCADE:
            check_masked(training + validation, "A cascade learns from masks: give those, or train a classifier.")
            first, plan = plan.cascade(workspace.classifier.trained_model)
            train_one(first, training, validation, device, workspace.classifier, call.prefixed("Classifier"))
        if plan.start in NAMES:
            reproduce(plan.start, plan.method, plan.choices, training, validation, device, batch, runner)
        else:
            tune(plan, training, validation, device, batch, runner)
        return score(engine_from(batch.target_of(batch.trained_model), device), validation, batch, runner)


def train(
    sources: Sequence[Path],
    validation_sources: Sequence[Path],
    workspace: Workspace,
    plan: Plan,
    labels: Sequence[str],
    device_name: str,
    call: Call,
) -> Evaluation | ClassEvaluation | CrossValidation:
    plan.check()
    device = choose_device(device_name)
    training, validation = split(sources, validation_sources, labels)
    if not plan.folds:
        return train_one(plan, training, validation, device, workspace, call)
    with running(workspace, call):
        workspace.check_replaceable([workspace.folds], files_of(training + validation))
        headlines = [
            train_one(plan, *parts, device, workspace.fold(number), call.prefixed(f"Fold {number}")).headline
            for number, parts in enumerate(folds_of(training + validation, plan.folds), start=1)
        ]
        known = [value for _, value in headlines if value is not None]
        folds = CrossValidation(
            score=headlines[0][0],
            mean=round(statistics.mean(known), 4) if known else None,
            deviation=round(statistics.stdev(known), 4) if len(known) > 1 else None,
            folds=[value for _, value in headlines],
        )
        workspace.write(workspace.folds, folds.model_dump_json(indent=1).encode())
        return folds
