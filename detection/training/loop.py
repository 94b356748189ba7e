"""The training loop. It keeps a checkpoint, so a stopped run goes on where it was."""

import logging
import math
import time
from collections.abc import Callable
from pathlib import Path
from pickle import UnpicklingError

import torch

from detection.training.batches import Batches
from detection.training.learner import Learner
from schemas.errors import InputError
from schemas.runner import Progress
from schemas.training import Spent
from schemas.workspace import Workspace

WARM_UP_STEPS = 100
COOL_DOWN_SHARE = 0.7  # the rate is flat before this last share of the steps
CHECKPOINT_SECONDS = 60
WORK_PER_SAVE = 40  # times as long as saving took: VGG16's checkpoint has 1.6 GB
AVERAGE_EVERY = 10
CHECKS = 8

log = logging.getLogger(__name__)

OnCheck = Callable[[Spent, float], None]  # with the mean loss since the check before


def pace(step: int, steps: int) -> float:
    return min((step + 1) / min(WARM_UP_STEPS, 1 + steps / 10), 1, (1.01 - step / steps) / COOL_DOWN_SHARE)


def checkpoint_for(workspace: Workspace, key: str) -> Path:
    checkpoint = workspace.result("training", key, ".pt")
    keys = {path.stem for path in checkpoint.parent.glob("*")}
    if key not in keys and (keys or workspace.trained_model.exists()):
        raise InputError(
            f"{workspace.root} holds a training on other photos, from another model or with other settings. "
            "Choose another --out."
        )
    return checkpoint


def resumed(learner: Learner, checkpoint: Path) -> Spent:
    try:
        saved = torch.load(checkpoint, map_location=learner.device, weights_only=True)
    except (OSError, RuntimeError, EOFError, UnpicklingError):
        raise InputError(f"{checkpoint} is damaged. Choose another --out, to train again from the start.") from None
    learner.restore(saved)
    return Spent.model_validate(saved.get("spent", {"steps": saved["step"]}))


def train(
    learner: Learner,
    batches: Batches,
    steps: int,
    workspace: Workspace,
    checkpoint: Path,
    progress: Progress,
    minutes: float = math.inf,
    on_check: OnCheck | None = None,
) -> Spent:
    """Until the `steps` or the `minutes` are spent, over all runs. Afterwards `learner.model` has the averaged weights.

    The default detector's rate warms up and cools down. A published method's is flat.
    """
    spent = before = resumed(learner, checkpoint) if checkpoint.exists() else Spent()
    if spent.steps > steps:
        raise InputError(
            f"{workspace.root} has been trained for {spent.steps} steps. Ask for more, or choose another --out."
        )
    started, cpu_started = time.monotonic(), time.process_time()

    def checks_due() -> int:
        return min(CHECKS, max(CHECKS * spent.steps // steps, int(CHECKS * spent.seconds / (60 * minutes))))

    def save() -> float:
        """Returns when the next is due."""
        began = time.monotonic()
        with workspace.writing(checkpoint) as draft:
            torch.save(learner.state() | {"step": spent.steps, "spent": spent.model_dump()}, draft)
        return time.monotonic() + max(CHECKPOINT_SECONDS, WORK_PER_SAVE * (time.monotonic() - began))

    progress("Training", spent.steps, steps)
    losses, save_at, checked = [], started + CHECKPOINT_SECONDS, checks_due()
    try:
        for batch in batches.over(range(spent.steps, steps if checked < CHECKS else 0), learner.device):
            losses.append(learner.learn(pace(spent.steps, steps) if learner.is_own else 1.0, *batch))
            spent = Spent(
                steps=spent.steps + 1,
                seconds=round(before.seconds + time.monotonic() - started, 2),
                cpu_seconds=round(before.cpu_seconds + time.process_time() - cpu_started, 2),
            )
            is_last = checks_due() == CHECKS
            if spent.steps % AVERAGE_EVERY == 0 or is_last:
                learner.average.update_parameters(learner.model)
            if checks_due() > checked and learner.average.n_averaged:
                log.info("step %d of %d: loss %.4f", spent.steps, steps, loss := float(torch.stack(losses).mean()))
                if on_check:
                    on_check(spent, loss)
                losses, checked = [], checks_due()
            if time.monotonic() > save_at or is_last:
                save_at = save()
            progress("Training", spent.steps, spent.steps if is_last else steps_within(spent, steps, minutes))
            if is_last:
                break
    except KeyboardInterrupt:
        save()
        raise
    if learner.average.n_averaged:  # not in a run that was stopped within its first steps
        learner.model.load_state_dict(learner.average.module.state_dict())
    return spent


def steps_within(spent: Spent, steps: int, minutes: float) -> int:
    """How many there will be, at the speed so far."""
    return math.ceil(min(steps, spent.steps * 60 * minutes / max(spent.seconds, 1e-3)))
