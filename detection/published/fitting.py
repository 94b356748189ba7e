"""Training a published method with the shared loop, and keeping the weights that validate best."""

import math
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter
from safetensors.torch import load_file, save
from torch import Tensor, nn

from detection.evaluation.scores import class_scores, confusion_of
from detection.published.lessons import Lessons
from detection.published.passes import logits_for
from detection.segmentation.engine import moved
from detection.training.batches import Batches
from detection.training.learner import Learner
from detection.training.loop import train
from detection.training.losses import NAMED_LOSSES
from schemas.errors import InputError
from schemas.options import LossName
from schemas.runner import Progress
from schemas.training import Check, Spent
from schemas.workspace import Workspace

CHECK_PIXELS = 192 * 128**2  # of the validation photos. A processor takes VGG16 through them in 20 s
EARLIER_SHARE = 0.8  # of the steps: the sixth of eight checks lies before this, even when the speed varies
CHECK_LIST = TypeAdapter(list[Check])


def named_loss(name: LossName, network: nn.Module, photos: Tensor, targets: Tensor) -> Tensor:
    return NAMED_LOSSES[name](network(photos).float(), targets)


def best_of(checks: list[Check]) -> Check:
    return max(checks, key=lambda check: (check.validation_f1, -check.validation_loss))


def is_still_rising(checks: list[Check]) -> bool:
    """Whether the last fifth of the steps bettered the score."""
    earlier = [check for check in checks if check.spent.steps <= EARLIER_SHARE * checks[-1].spent.steps]
    return not earlier or best_of(checks).validation_f1 > best_of(earlier).validation_f1


@dataclass
class Examiner:
    """Scores the network now and then, and keeps its best weights and every score beside the checkpoint."""

    validation: Lessons
    device: torch.device
    workspace: Workspace
    checkpoint: Path
    checks: list[Check] = field(init=False)

    def __post_init__(self) -> None:
        kept = self.checkpoint.with_suffix(".json")
        self.checks = CHECK_LIST.validate_json(kept.read_bytes()) if kept.exists() else []

    def __call__(self, network: nn.Module, spent: Spent, training_loss: float | None) -> None:
        method = self.validation.method
        patches, targets = zip(*self.validation.some(max(8, CHECK_PIXELS // method.settings.patch_px**2)), strict=True)
        logits, target = logits_for(network.eval(), patches, self.device), torch.from_numpy(np.stack(targets))[:, None]
        if not math.isfinite(loss := float(NAMED_LOSSES[method.settings.loss](logits, target))):
            raise InputError(f"The training in {self.workspace.root} diverged. Lower --rate, with another --out.")
        true, found = (target[:, 0].argmax(1), logits.argmax(1)) if method.is_classifier else (target > 0.5, logits > 0)
        classes = self.validation.classes
        scores = class_scores(confusion_of(true.numpy(), found.numpy(), len(classes)), classes, derived=True)
        check = Check(
            spent=spent,
            training_loss=training_loss and round(training_loss, 5),
            validation_loss=round(loss, 5),
            validation_f1=scores.f1 or 0,
        )
        self.checks = sorted([*self.checks, check], key=lambda check: check.spent.steps)
        if best_of(self.checks) is check:
            weights = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
            self.workspace.write(self.checkpoint.with_suffix(".safetensors"), save(weights))
        self.workspace.write(self.checkpoint.with_suffix(".json"), CHECK_LIST.dump_json(self.checks))


def descend(network: nn.Module, batches: Batches, examiner: Examiner, minutes: float, progress: Progress) -> None:
    method = examiner.validation.method
    loss = partial(named_loss, method.settings.loss)
    learner = Learner(network, {network: method.settings.rate}, loss, examiner.device, method.settings.optimizer)
    on_check = partial(examiner, learner.average.module)
    spent = train(learner, batches, method.steps, examiner.workspace, examiner.checkpoint, progress, minutes, on_check)
    if all(check.spent.steps != spent.steps for check in examiner.checks):  # stopped, and then given less than it had
        examiner(network, spent, None)


def grow(network: Any, batches: Batches, examiner: Examiner, minutes: float, progress: Progress) -> None:
    """A forest is grown at once, from the features of all the batches."""
    steps, features, classes = examiner.validation.method.steps, [], []
    started, cpu_started = time.monotonic(), time.process_time()
    moved(network, examiner.device)
    for photos, targets in batches.over(range(steps), examiner.device):
        features.append(logits_for(network.features, photos.numpy(), examiner.device).flatten(1))
        classes.append(targets.argmax(1))
        progress("Training", len(features), steps)
        if time.monotonic() - started > 60 * minutes:
            break
    network.classifier.grow(torch.cat(features).numpy(), torch.cat(classes).numpy(), len(examiner.validation.classes))
    spent = Spent(
        steps=len(features), seconds=time.monotonic() - started, cpu_seconds=time.process_time() - cpu_started
    )
    examiner.checks = []
    examiner(network.to(examiner.device), spent, None)


def fit(network: nn.Module, lessons: Lessons, examiner: Examiner, minutes: float, progress: Progress) -> None:
    """Afterwards the network has its best weights."""
    batches = Batches(lessons, ((lessons.method.settings.batch, lessons.method.settings.input_px),))
    try:
        (grow if lessons.method.is_forest else descend)(network, batches, examiner, minutes, progress)
    except torch.OutOfMemoryError:
        raise InputError("The GPU has too little free memory. Lower --batch, or add --device cpu.") from None
    network.load_state_dict(load_file(examiner.checkpoint.with_suffix(".safetensors")))
