"""The functions that take labelled photos."""

import os
from collections.abc import Iterable
from pathlib import Path

from schemas.evaluation import ClassEvaluation, CrossValidation, Evaluation
from schemas.options import LossName, OptimizerName
from schemas.runner import Progress, silent
from schemas.workspace import Workspace
from twin_plugin.api.arguments import Device, PathLike, Photos, names_of, optional, paths_of
from twin_plugin.jobs.calls import Call, Flag


def train(
    data: Photos,
    *,
    out: PathLike,
    val: Photos = (),
    model: PathLike = "default",
    from_scratch: bool = False,
    steps: int | None = None,
    folds: int | None = None,
    minutes: float | None = None,
    loss: LossName | None = None,
    optimizer: OptimizerName | None = None,
    rate: float | None = None,
    batch: int | None = None,
    patch_px: int | None = None,
    input_px: int | None = None,
    backbone: PathLike | None = None,
    classifier: PathLike | None = None,
    label: str | Iterable[str] = (),
    device: Device = "auto",
    progress: Progress = silent,
    cancel: Flag | None = None,
) -> Evaluation | ClassEvaluation | CrossValidation:
    """Fit a detector to labelled photos, write it to `out/model.safetensors`, and score it on the validation ones."""
    from detection.published.choices import Choices
    from twin_plugin.jobs import training
    from twin_plugin.jobs.training_plan import Plan

    weights = None if backbone is None else os.fspath(backbone)
    choices = Choices(minutes, loss, optimizer, rate, batch, patch_px, input_px, weights, optional(classifier))
    plan, workspace = Plan(os.fspath(model), from_scratch, steps, folds, choices), Workspace(Path(out))
    return training.train(
        paths_of(data), paths_of(val), workspace, plan, names_of(label), device, Call(progress, cancel)
    )


def evaluate(
    data: Photos,
    *,
    out: PathLike,
    model: PathLike = "default",
    label: str | Iterable[str] = (),
    device: Device = "auto",
    progress: Progress = silent,
    cancel: Flag | None = None,
) -> Evaluation | ClassEvaluation:
    """Score a detector on labelled photos, and write `evaluation.json` and its pictures to `out`."""
    from twin_plugin.jobs import evaluating

    return evaluating.evaluate(
        paths_of(data), Workspace(Path(out)), os.fspath(model), names_of(label), device, Call(progress, cancel)
    )
