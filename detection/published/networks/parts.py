"""What the published networks share."""

import importlib
from types import ModuleType

from torch import Tensor, nn

from schemas.errors import InputError

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def extra(name: str) -> ModuleType:
    """A library that only the published methods need."""
    try:
        return importlib.import_module(name)
    except (ImportError, RuntimeError) as error:  # torchvision raises the second beside a torch of another release
        raise InputError(
            f"This method needs {name.partition('.')[0]}, which does not load ({error}). "
            "In CrackTwin's folder, run: pip install '.[methods]'"
        ) from None


def standardised(
    photo: Tensor, mean: tuple[float, ...] = IMAGENET_MEAN, deviation: tuple[float, ...] = IMAGENET_DEVIATION
) -> Tensor:
    rgb = photo / 255
    return (rgb - rgb.new_tensor(mean)[:, None, None]) / rgb.new_tensor(deviation)[:, None, None]


def he_initialise(network: nn.Module) -> None:
    """Without normalisations, PyTorch's own start lets the signal fade within a dozen layers."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight)
            nn.init.zeros_(layer.get_parameter("bias"))
