"""The job that scores a detector on labelled photos."""

from collections.abc import Sequence
from pathlib import Path

from detection.evaluation import stage
from detection.labelled.finding import find_samples
from detection.labelled.sample import Sample, check_labels
from detection.segmentation.inference import Detector, engine_of
from schemas.evaluation import Evaluation
from schemas.runner import Progress
from schemas.workspace import Workspace
from twin_plugin.jobs.network_workers import side_by_side
from twin_plugin.jobs.running import running


def files_of(samples: Sequence[Sample]) -> list[Path]:
    return [path for sample in samples for path in (sample.photo, sample.label_file)]


def evaluate(
    sources: Sequence[Path], workspace: Workspace, model: str, labels: Sequence[str], device: str, progress: Progress
) -> Evaluation:
    detector, samples = Detector.open(model, device), find_samples(sources, labels)
    check_labels(samples, labels)
    with running(workspace, progress) as runner, side_by_side(len(samples), runner):
        workspace.check_replaceable(workspace.evaluation_outputs, files_of(samples))
        return stage.evaluate(engine_of(detector), samples, workspace, runner)
