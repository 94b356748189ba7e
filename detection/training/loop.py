"""The training loop. It keeps a checkpoint, so a stopped run goes on where it was."""

import logging
import math
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from detection.segmentation.network import CrackNet

LEARNING_RATE = 4e-3
WARM_UP_STEPS = 150
COOL_DOWN_SHARE = 0.45  # the rate is flat before this last share, so `steps` may be raised on resuming
CHECKPOINT_STEPS = 250

log = logging.getLogger(__name__)


def loss_of(logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy, plus Dice over the whole batch so that rare crack pixels count and sound crops do too."""
    found = logits.sigmoid()
    dice = (2 * (found * target).sum() + 1) / (found.sum() + target.sum() + 1)
    return 2 * functional.binary_cross_entropy_with_logits(logits, target) + 1 - dice


def learning_rate(step: int, steps: int) -> float:
    cooled = max(0.0, 1 - (1 - step / steps) / COOL_DOWN_SHARE)
    return LEARNING_RATE * min((step + 1) / WARM_UP_STEPS, 1.01 - math.sqrt(cooled))


def train(batch: Callable[[int], tuple[Tensor, Tensor]], out: Path, steps: int, device: torch.device) -> Path:
    """Train on `batch(step)` and return the path of the averaged weights in `out`."""
    torch.manual_seed(0)
    network = CrackNet().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.995), use_buffers=True)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, betas=(0.9, 0.99), fused=True)
    parts = {"network": network, "average": average, "optimiser": optimiser}
    checkpoint, weights, first = out / "checkpoint.pt", out / "cracknet.safetensors", 0
    out.mkdir(parents=True, exist_ok=True)
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        first = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    losses = []
    for step in range(first, steps):
        rgb, target = (tensor.to(device) for tensor in batch(step))
        optimiser.param_groups[0]["lr"] = learning_rate(step, steps)
        loss = loss_of(network(rgb), target)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        average.update_parameters(network)
        losses.append(loss.item())
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps:
            partial = out / "partial"
            torch.save({name: part.state_dict() for name, part in parts.items()} | {"step": step + 1}, partial)
            partial.replace(checkpoint)
            save_file({name: value.contiguous() for name, value in average.module.state_dict().items()}, partial)
            partial.replace(weights)
            log.info("step %d of %d: loss %.4f", step + 1, steps, sum(losses) / len(losses))
            losses.clear()
    return weights
