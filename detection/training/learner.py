"""One step of gradient descent, on the CPU or replayed on the GPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from detection.segmentation.devices import has_fast_bfloat16
from detection.training.optimisers import OWN_OPTIMISERS, Optimiser, optimisers_for

LEAST_NEW_SHARE = 0.04  # of the average that is kept, which so spans about 25 updates
PLAIN_STEPS = 3  # of each shape, before CUDA records one: the first ones choose kernels and make the optimiser's state

Loss = Callable[[Any, Tensor, Tensor], Tensor]  # of the model, (n, 3, h, w) uint8 RGB and (n, 1, ...) targets


def update_mean(means: Sequence[Tensor], news: Sequence[Tensor], count: Tensor | int) -> None:
    """It forgets faster at first, or a short run would keep much of its start."""
    get_ema_multi_avg_fn(1 - max(4 / (int(count) + 4), LEAST_NEW_SHARE))(means, news, count)


@dataclass
class Recording:
    photos: Tensor
    targets: Tensor
    loss: Tensor
    graph: torch.cuda.CUDAGraph


class Learner:
    def __init__(
        self,
        model: nn.Module,
        rates: dict[nn.Module, float],
        loss: Loss,
        device: torch.device,
        optimiser: Optimiser = "muon",
    ) -> None:
        """`rates` has the highest learning rate of each part that learns."""
        self.model = model.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.rates, self.loss, self.device = rates, loss, device
        self.average = AveragedModel(self.model, multi_avg_fn=update_mean, use_buffers=True)

        self.optimisers = optimisers_for(optimiser, rates, device)
        self.is_own = optimiser in OWN_OPTIMISERS
        self.recordings: dict[torch.Size, Recording] = {}
        self.shapes_seen: list[torch.Size] = []

    @property
    def parts(self) -> dict[str, nn.Module | torch.optim.Optimizer]:
        return {"model": self.model, "average": self.average, **self.optimisers}

    @property
    def groups(self) -> list[dict[str, Any]]:
        return [group for optimiser in self.optimisers.values() for group in optimiser.param_groups]

    def state(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self.parts.items()}

    def restore(self, state: dict[str, Any]) -> None:
        """Also from another device."""
        for name, part in self.parts.items():
            part.load_state_dict(state[name])
        for group in self.groups:
            group["capturable"] = self.device.type == "cuda"

    def descend(self, photos: Tensor, targets: Tensor) -> Tensor:
        self.model.zero_grad()
        with torch.autocast(self.device.type, torch.bfloat16, has_fast_bfloat16(self.device), cache_enabled=False):
            loss = self.loss(self.model, photos.permute(0, 3, 1, 2), targets[:, None] / 255)
        loss.backward()
        for part in self.rates if self.is_own else ():  # none of the papers clips
            nn.utils.clip_grad_norm_(part.parameters(), 2.0)
        for optimiser in self.optimisers.values():
            optimiser.step()
        return loss.detach()

    def replay(self, photos: Tensor, targets: Tensor) -> Tensor:
        """Python takes longer to launch this small network's kernels than the GPU takes to run them."""
        if photos.shape not in self.recordings:
            self.shapes_seen.append(photos.shape)
            if self.shapes_seen.count(photos.shape) <= PLAIN_STEPS:
                return self.descend(photos, targets)
            with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), capture_error_mode="thread_local"):
                self.recordings[photos.shape] = Recording(photos, targets, self.descend(photos, targets), graph)
        recording = self.recordings[photos.shape]
        recording.photos.copy_(photos)
        recording.targets.copy_(targets)
        recording.graph.replay()
        return recording.loss.clone()

    def learn(self, pace: float, photos: Tensor, targets: Tensor) -> Tensor:
        """At a share `pace` of the rates, from uint8 photos (n, h, w, 3) and targets (n, ...). Returns the loss."""
        for group in self.groups:
            group["lr"].fill_(pace * group["highest"])
        batch = (part.to(self.device, non_blocking=True) for part in (photos, targets))
        return self.replay(*batch) if self.device.type == "cuda" and self.is_own else self.descend(*batch)
