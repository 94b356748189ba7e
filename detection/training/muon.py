"""Muon (Jordan and others, 2024) for convolutions: momentum whose singular values are all set to about one.

PyTorch's own takes only matrices, and a learning rate that a CUDA recording cannot change.
"""

from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
QUINTIC = (3.4445, -4.7750, 2.0315)  # five rounds of this polynomial take every singular value to about one
ADAM_STEP = 0.2  # the usual size of a step of Adam, in learning rates: with it one rate suits both


def orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=QUINTIC[1], alpha=QUINTIC[2])
        matrix = torch.addmm(matrix, polynomial, matrix, beta=QUINTIC[0])
    return matrix


def suits_muon(weights: Tensor) -> bool:
    """Whether it mixes channels: not a bias, a depthwise kernel, a first layer or a last one."""
    return weights.ndim == 4 and min(weights.shape[:2]) >= 16


class Muon(torch.optim.Optimizer):
    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in group["params"]:
                if not self.state[weights]:
                    self.state[weights]["momentum"] = torch.zeros_like(weights)
                momentum = self.state[weights]["momentum"].lerp_(weights.grad, 1 - MOMENTUM)
                ahead = weights.grad.lerp(momentum, MOMENTUM).flatten(1)
                kind = torch.bfloat16 if weights.is_cuda else torch.float32
                change = orthogonalised(ahead.to(kind)).reshape(weights.shape) * (ADAM_STEP * max(ahead.shape) ** 0.5)
                weights.sub_(change.float().add_(weights, alpha=group["weight_decay"]).mul_(group["lr"]))
