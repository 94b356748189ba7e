"""The job that scores a detector on labelled photos."""

from collections.abc import Sequence
from pathlib import Path

from detection.evaluation import stage
from detection.evaluation.classing import evaluate_classes
from detection.labelled.classes import classes_among
from detection.labelled.finding import find_samples
from detection.labelled.sample import Sample, check_labels
from detection.segmentation.inference import AnyEngine, Detector, classifier_alone, engine_of
from schemas.evaluation import ClassEvaluation, Evaluation
from schemas.runner import Progress, Runner
from schemas.workspace_2d import Workspace2D
from twin_plugin.jobs.network_workers import side_by_side
from twin_plugin.jobs.running import running


def files_of(samples: Sequence[Sample]) -> list[Path]:
    return [path for sample in samples for path in (sample.photo, sample.label_file)]


def score(
    engine: AnyEngine, samples: Sequence[Sample], workspace: Workspace2D, runner: Runner
) -> Evaluation | ClassEvaluation:
    """By patch where the model or the labels have no outlines."""
    with side_by_side(len(samples), runner):
        by_patch = classes_among(samples) or classifier_alone(engine)
        return (evaluate_classes if by_patch else stage.evaluate)(engine, samples, workspace, runner)


def evaluate(
    sources: Sequence[Path], workspace: Workspace2D, model: str, labels: Sequence[str], device: str, progress: Progress
) -> Evaluation | ClassEvaluation:
    detector, samples = Detector.open(model, device), find_samples(sources, labels)
    check_labels(samples, labels)
    with running(workspace, progress) as runner:
        workspace.check_replaceable(workspace.evaluation_outputs, files_of(samples))
        return score(engine_of(detector), samples, workspace, runner)
