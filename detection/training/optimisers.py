"""The optimisers by name. Each group of weights knows its `highest` rate, of which the loop sets a share."""

from collections.abc import Callable
from typing import Any, Literal

import torch
from torch import Tensor, nn

from detection.training.muon import Muon, suits_muon
from schemas.options import OptimizerName

WEIGHT_DECAY = 0.04
SGD_MOMENTUM, SGD_DECAY = 0.9, 0.0005  # as AlexNet and VGG were first trained
OWN_OPTIMISERS = ("muon", "adamw")  # the default detector's. Beside Muon, AdamW does what Muon does not

Optimiser = Literal["muon", "adamw"] | OptimizerName


def optimisers_for(
    name: Optimiser, rates: dict[nn.Module, float], device: torch.device
) -> dict[str, torch.optim.Optimizer]:
    def groups(chosen: Callable[[Tensor], bool], decay: float) -> list[dict[str, Any]]:
        return [
            {"params": list(filter(chosen, part.parameters())), "lr": torch.zeros((), device=device)}
            | {"weight_decay": decay, "highest": rate}
            for part, rate in rates.items()
        ]

    def for_muon(weights: Tensor) -> bool:
        return name == "muon" and suits_muon(weights)

    if name == "sgd":
        return {"sgd": torch.optim.SGD(groups(lambda _: True, SGD_DECAY), momentum=SGD_MOMENTUM, fused=True)}
    if name == "adam":
        return {"adam": torch.optim.Adam(groups(lambda _: True, 0.0), fused=True)}
    kernels = groups(lambda weights: weights.ndim > 1 and not for_muon(weights), WEIGHT_DECAY)
    adam = torch.optim.AdamW(
        kernels + groups(lambda weights: weights.ndim == 1, 0.0),
        betas=(0.9, 0.99),
        fused=True,
        capturable=device.type == "cuda",
    )
    return {"muon": Muon(groups(for_muon, WEIGHT_DECAY)), "adam": adam}
