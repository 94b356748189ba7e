"""The job that trains a detector on a user's labelled photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from detection.evaluation.stage import evaluate
from detection.labelled.sample import Sample
from detection.labelled.splits import split
from detection.segmentation.devices import choose_device
from detection.segmentation.engine import Engine
from detection.segmentation.inference import weights_of
from detection.segmentation.model import blank_model, read_model
from detection.training.own_photos import calibrate, fit, spooled
from schemas.errors import InputError
from schemas.evaluation import Evaluation
from schemas.runner import Progress, Runner
from schemas.workspace import Workspace, digest_of, key_of
from twin_plugin.jobs.evaluating import files_of
from twin_plugin.jobs.network_workers import side_by_side
from twin_plugin.jobs.running import running

VERSION = 1
TUNING_STEPS, FRESH_STEPS = 2_000, 20_000


@dataclass(frozen=True)
class Plan:
    start: str  # as --model
    from_scratch: bool
    steps: int | None


def check_cracked(samples: Sequence[Sample], runner: Runner) -> None:
    """Reading them now also shows a bad label before the training, not after it."""
    if not any(runner.map("Reading validation labels", lambda sample: sample.read()[1].any(), samples)):
        raise InputError(
            f"No validation photo, such as {samples[0].photo}, has a labelled crack. Name some that do with --val."
        )


def checkpoint_for(workspace: Workspace, key: str) -> Path:
    checkpoint = workspace.result("training", key, ".pt")
    if not checkpoint.exists() and (workspace.trained_model.exists() or any(checkpoint.parent.glob("*"))):
        raise InputError(
            f"{workspace.root} holds a training on other photos or from another model. Choose another --out."
        )
    return checkpoint


def train(
    sources: Sequence[Path],
    validation_sources: Sequence[Path],
    workspace: Workspace,
    plan: Plan,
    labels: Sequence[str],
    device_name: str,
    progress: Progress,
) -> Evaluation:
    usual_steps = FRESH_STEPS if plan.from_scratch else TUNING_STEPS
    steps = usual_steps if plan.steps is None else plan.steps
    if steps < 1:
        raise InputError(f"--steps {steps} trains nothing. Give a number above zero, or leave it out.")
    if plan.from_scratch and plan.start != "default":
        raise InputError(f"--from-scratch would not use --model {plan.start}. Leave one of them out.")
    weights, device = weights_of(plan.start), choose_device(device_name)
    model = blank_model() if plan.from_scratch else read_model(weights)
    training, validation = split(sources, validation_sources, labels)
    with running(workspace, progress) as runner, workspace.scratch() as scratch:
        outputs = (workspace.trained_model, *workspace.evaluation_outputs)
        workspace.check_replaceable(outputs, [weights, *files_of(training + validation)])
        check_cracked(validation, runner)
        mix, digest = spooled(training, scratch / "photos", runner)
        if not any(len(example.spots_px) for example in mix.examples):
            raise InputError(f"No training photo in {sources[0]} has a labelled crack. Add some, or check --label.")
        checkpoint = checkpoint_for(workspace, key_of(VERSION, digest, plan.from_scratch or digest_of(weights)))
        fit(model, mix, plan.from_scratch, steps, checkpoint, device, workspace, runner)
        with side_by_side(len(validation), runner):
            calibrate(model, validation, device, runner)
            workspace.write(workspace.trained_model, model.stored())
            return evaluate(Engine(read_model(workspace.trained_model), device), validation, workspace, runner)
