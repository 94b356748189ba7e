"""The training loop. It keeps a checkpoint, so a stopped run goes on where it was."""

import logging
import time
from pathlib import Path
from pickle import UnpicklingError

import torch

from detection.training.batches import Batches
from detection.training.learner import Learner
from schemas.errors import InputError
from schemas.runner import Progress
from schemas.workspace import Workspace

WARM_UP_STEPS = 100
COOL_DOWN_SHARE = 0.7  # the rate is flat before this last share of the steps
CHECKPOINT_SECONDS = 60
AVERAGE_EVERY = 10

log = logging.getLogger(__name__)


def pace(step: int, steps: int) -> float:
    return min((step + 1) / min(WARM_UP_STEPS, 1 + steps / 10), 1, (1.01 - step / steps) / COOL_DOWN_SHARE)


def resumed_step(learner: Learner, checkpoint: Path) -> int:
    try:
        saved = torch.load(checkpoint, map_location=learner.device, weights_only=True)
    except (OSError, RuntimeError, EOFError, UnpicklingError):
        raise InputError(f"{checkpoint} is damaged. Choose another --out, to train again from the start.") from None
    learner.restore(saved)
    return saved["step"]


def train(
    learner: Learner, batches: Batches, steps: int, workspace: Workspace, checkpoint: Path, progress: Progress
) -> None:
    """Afterwards `learner.model` has the averaged weights."""
    done = resumed_step(learner, checkpoint) if checkpoint.exists() else 0
    if done > steps:
        raise InputError(f"{workspace.root} has been trained for {done} steps. Ask for more, or choose another --out.")

    def save() -> None:
        with workspace.writing(checkpoint) as draft:
            torch.save(learner.state() | {"step": done}, draft)

    progress("Training", done, steps)
    losses, saved_at = [], time.monotonic()
    try:
        for batch in batches.over(range(done, steps), learner.device):
            losses.append(learner.learn(pace(done, steps), *batch))
            done += 1
            if done % AVERAGE_EVERY == 0 or done == steps:
                learner.average.update_parameters(learner.model)
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS or done == steps:
                save()
                log.info("step %d of %d: loss %.4f", done, steps, torch.stack(losses).mean())
                losses, saved_at = [], time.monotonic()
            progress("Training", done, steps)
    except KeyboardInterrupt:
        save()
        raise
    learner.model.load_state_dict(learner.average.module.state_dict())
