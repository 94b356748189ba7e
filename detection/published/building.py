"""From a method's name to its network, and the ImageNet weights that it starts from."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from detection.published.catalogue import FEATURES, METHODS, MOBILENET_WIDTHS, TORCHVISION, UNETS
from detection.published.networks import classifiers
from detection.published.networks.fcn import DilatedFcn
from detection.published.networks.forest import Forest
from detection.published.networks.parts import extra
from detection.published.networks.unet import UNet
from detection.published.passes import logits_for
from schemas.errors import InputError

Network = UNet | DilatedFcn | classifiers.Classifier
FILE_SUFFIXES = (".safetensors", ".pth", ".pt", ".bin")
OTHERWISE = "Name a .safetensors file of ImageNet weights with --backbone, or add --from-scratch."


def network_of(name: str, classes: int, input_px: int) -> Network:
    features, _, head = name.rpartition("-")
    if name in UNETS:
        return UNet(*UNETS[name])
    if name in MOBILENET_WIDTHS:
        return classifiers.mobilenet(MOBILENET_WIDTHS[name], classes)
    if head == "dense":
        return classifiers.dense_on(FEATURES[features], classes, input_px)
    if head == "forest":
        return classifiers.Transferred(classifiers.Frozen(FEATURES[features]), Forest())
    if name == "shallow-resnet":
        return classifiers.shallow_resnet(classes, input_px)
    if name == "vgg16-bn-prelu":
        return classifiers.vgg16_bn_prelu(classes, input_px)
    return DilatedFcn() if name == "dilated-fcn" else classifiers.stock(name, classes)


def imagenet_weights(source: str) -> dict[str, Tensor]:
    """From a file, or from a repository of the Hugging Face Hub."""
    try:
        if source == TORCHVISION:
            return extra("torchvision.models").AlexNet_Weights.DEFAULT.get_state_dict(False, weights_only=True)
        if source.count("/") != 1 or source.endswith(FILE_SUFFIXES) or Path(source).exists():
            return load_file(source)
        return load_file(extra("huggingface_hub").hf_hub_download(source, "model.safetensors"))
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"The weights {source} cannot be had ({cause}). {OTHERWISE}") from None


def started(name: str, classes: int, input_px: int, backbone: str | None) -> Network:
    """The same for the same arguments."""
    torch.manual_seed(0)
    try:
        network: Any = network_of(name, classes, input_px)
        if not METHODS[name].is_forest:
            logits_for(network.eval(), np.zeros((1, input_px, input_px, 3), np.uint8), torch.device("cpu"))
    except RuntimeError:
        raise InputError(f"{name} cannot take patches of {input_px} pixels. Give a larger multiple of 32.") from None
    if backbone:
        weights = imagenet_weights(backbone)
        try:
            network.start_from(weights)
        except (KeyError, IndexError, ValueError, RuntimeError):
            raise InputError(f"The weights {backbone} are of another network than {name}'s. {OTHERWISE}") from None
    return network
