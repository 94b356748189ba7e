"""The job that scores a detector on labelled photos."""

from collections.abc import Sequence
from pathlib import Path

from detection.evaluation import stage
from detection.evaluation.classing import evaluate_classes
from detection.inference import AnyEngine, Detector, classifier_alone, engine_of
from detection.labelled.classes import classes_among
from detection.labelled.finding import find_samples
from detection.labelled.sample import Sample, check_labels
from schemas.batches import batch_of
from schemas.evaluation import ClassEvaluation, Evaluation
from schemas.runner import Runner
from schemas.workspace import Workspace
from twin_plugin.jobs.calls import Call
from twin_plugin.jobs.network_workers import side_by_side
from twin_plugin.jobs.running import running


def files_of(samples: Sequence[Sample]) -> list[Path]:
    return [path for sample in samples for path in (sample.photo, sample.label_file)]


def score(
    engine: AnyEngine, samples: Sequence[Sample], workspace: Workspace, runner: Runner
) -> Evaluation | ClassEvaluation:
    """By patch where the model or the labels have no outlines."""
    with side_by_side(len(samples), runner):
        by_patch = classes_among(samples) or classifier_alone(engine)
        return (evaluate_classes if by_patch else stage.evaluate)(engine, samples, workspace, runner)


def evaluate(
    sources: Sequence[Path], workspace: Workspace, model: str, labels: Sequence[str], device: str, call: Call
) -> Evaluation | ClassEvaluation:
    detector, samples = Detector.open(model, device), find_samples(sources, labels)
    check_labels(samples, labels)
    with running(workspace, call) as runner, batch_of(workspace) as batch:
        workspace.check_replaceable(workspace.evaluation_outputs, files_of(samples))
        return score(engine_of(detector), samples, batch, runner)
