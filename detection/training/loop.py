"""The training loop. It keeps a checkpoint, so a stopped run goes on where it was."""

import logging
import time
from pathlib import Path

import torch

from detection.training.batches import Batches
from detection.training.learner import Learner
from schemas.errors import InputError
from schemas.runner import Progress
from schemas.workspace import Workspace

WARM_UP_STEPS = 100
COOL_DOWN_SHARE = 0.7  # the rate is flat before this last share of the steps
CHECKPOINT_SECONDS = 60

log = logging.getLogger(__name__)


def pace(step: int, steps: int) -> float:
    return min((step + 1) / min(WARM_UP_STEPS, 1 + steps / 10), 1, (1.01 - step / steps) / COOL_DOWN_SHARE)


def train(
    learner: Learner, batches: Batches, steps: int, workspace: Workspace, checkpoint: Path, progress: Progress
) -> None:
    """Afterwards `learner.model` has the averaged weights."""
    first = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=learner.device, weights_only=True)
        first = saved["step"]
        if first > steps:
            raise InputError(
                f"{workspace.root} has been trained for {first} steps. Ask for more, or choose another --out."
            )
        for name, part in learner.parts.items():
            part.load_state_dict(saved[name])
    progress("Training", first, steps)
    losses, saved_at = [], time.monotonic()
    for step, batch in enumerate(batches.over(range(first, steps), learner.device), first):
        losses.append(learner.learn(step, pace(step, steps), *batch))
        if time.monotonic() - saved_at > CHECKPOINT_SECONDS or step + 1 == steps:
            with workspace.writing(checkpoint) as draft:
                torch.save(
                    {name: part.state_dict() for name, part in learner.parts.items()} | {"step": step + 1}, draft
                )
            log.info("step %d of %d: loss %.4f", step + 1, steps, torch.stack(losses).mean())
            losses, saved_at = [], time.monotonic()
        progress("Training", step + 1, steps)
    if learner.average.n_averaged:
        learner.model.load_state_dict(learner.average.module.state_dict())
