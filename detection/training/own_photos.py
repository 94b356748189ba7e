"""Training on a user's labelled photos: fine-tuning a model, or a new one."""

import hashlib
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from detection.labelled.sample import Sample
from detection.lines.confidence import Calibration
from detection.segmentation.engine import Engine, no_room
from detection.segmentation.model import Model
from detection.segmentation.scout import grey_of
from detection.training.batches import Batches, Shapes
from detection.training.calibrating import EVERYWHERE, with_confidence, with_outline_logit, with_scout_logit
from detection.training.camera import photograph
from detection.training.examples import Example
from detection.training.learner import Learner
from detection.training.loop import train
from detection.training.losses import outline_loss, scout_loss
from detection.training.painting.brushes import Floats, Random, log_uniform
from detection.training.painting.clutter import OVER_CRACKS, UNDER_CRACKS, paint_some
from schemas.arrays import Array
from schemas.runner import Runner
from schemas.workspace import Workspace

SHAPES: dict[str, Shapes] = {"cpu": ((6, 256),), "cuda": ((32, 256),)}
TUNING_RATE, FRESH_RATE = 4e-4, 2e-3
ZOOM = (0.7, 1.5)
CLUTTER = 0.3  # some painted look-alikes, so that a model does not forget those that the user's photos lack
UNCHANGED_SHARE = 0.4  # of the crops keep their light and sharpness


@dataclass(frozen=True)
class OwnMix:
    examples: list[Example]
    shares: Array

    def __call__(self, rng: Random, side: int) -> tuple[Array, Floats]:
        example = self.examples[rng.choice(len(self.shares), p=self.shares)]
        image, target = example.cut(rng, side, log_uniform(rng, *ZOOM))
        paint_some(rng, image, target, UNDER_CRACKS + OVER_CRACKS, CLUTTER)
        return image.clip(0, 255).astype(np.uint8) if rng.random() < UNCHANGED_SHARE else photograph(rng, image), target


def spooled(samples: Sequence[Sample], spool: Path, runner: Runner) -> tuple[OwnMix, str]:
    """The decoded photos, mapped from one file so that they need not fit the memory, and a digest of them all."""
    places, digest = [], hashlib.sha256()
    with spool.open("wb") as file:
        for sample in runner.track("Reading labels", samples, len(samples)):
            example = Example.outlined(*sample.read())
            assert example.body is not None
            places.append((file.tell(), example.body.shape, example.spots_px))
            for image in (example.photo, example.body):
                file.write(content := image.tobytes())
                digest.update(content)
    stored, examples = np.memmap(spool, mode="r"), []
    for start, shape, spots_px in places:
        photo, body = np.split(stored[start : start + 4 * shape[0] * shape[1]], [3 * shape[0] * shape[1]])
        examples.append(Example(photo.reshape(*shape, 3), spots_px, body.reshape(shape)))
    sides_px = np.sqrt([example.photo.size for example in examples])  # a large photo has more to teach, and more wall
    return OwnMix(examples, sides_px / sides_px.sum()), digest.hexdigest()


def own_loss(model: Model, photos: Tensor, targets: Tensor) -> Tensor:
    scouted = model.scout(grey_of(photos)).float()
    return outline_loss(model.network(photos).float(), targets) + scout_loss(scouted, targets)


def fit(
    model: Model,
    mix: OwnMix,
    is_new: bool,
    steps: int,
    checkpoint: Path,
    device: torch.device,
    workspace: Workspace,
    runner: Runner,
) -> None:
    try:
        learner = Learner(
            model, {model.network: FRESH_RATE if is_new else TUNING_RATE, model.scout: FRESH_RATE / 2}, own_loss, device
        )
        model.train(is_new)  # a few crops of one kind of wall would spoil the normalisations of a trained model
        train(learner, Batches(mix, SHAPES[device.type]), steps, workspace, checkpoint, runner.progress)
    except torch.OutOfMemoryError:
        raise no_room() from None


def calibrate(model: Model, validation: Sequence[Sample], device: torch.device, runner: Runner) -> None:
    engine = Engine(deepcopy(model), device)
    calibration = model.calibration.model_copy(update={"scout_logit": EVERYWHERE})
    for tuned in (with_outline_logit, with_confidence, with_scout_logit):
        calibration = tuned(engine, calibration, validation, runner)
    # A few validation photos can show that the scout needs more care, but not that less will do.
    careful = min(calibration.scout_logit, Calibration().scout_logit)
    model.calibration = calibration.model_copy(update={"scout_logit": careful})
