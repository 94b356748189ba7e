"""Start an encoder from ImageNet weights, as timm publishes them."""

import re
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

MOBILENET, EFFICIENTNET = "timm/mobilenetv4_conv_small.e2400_r224_in1k", "timm/efficientnet_b0.ra_in1k"
LAYERS = (  # of one block, in the order in which they run
    *("conv_stem", "conv", "conv_pw", "bn1", "conv_dw", "bn2", "se.conv_reduce", "se.conv_expand", "conv_pwl", "bn3"),
    *(f"{part}.{layer}" for part in ("dw_start", "pw_exp", "dw_mid", "pw_proj") for layer in ("conv", "bn")),
)
SEPARABLE_LAYERS = ("conv_dw", "bn1", "se.conv_reduce", "se.conv_expand", "conv_pw", "bn2")
TENSORS = ("weight", "bias", "running_mean", "running_var", "num_batches_tracked")


def in_running_order(names: list[str]) -> list[str]:
    """The encoder's tensors. The file has them sorted by name."""
    places = {}
    for name in (name for name in names if name.startswith(("conv_stem", "bn1", "blocks"))):
        block, layer, tensor = re.findall(r"((?:blocks\.\d+\.\d+\.)?)(.+)\.(\w+)", name)[0]
        is_separable = f"{block}conv_dw.weight" in names and f"{block}conv_pwl.weight" not in names
        layers = SEPARABLE_LAYERS if is_separable else LAYERS
        places[name] = ([int(number) for number in block.split(".")[1:3]], layers.index(layer), TENSORS.index(tensor))
    return sorted(places, key=places.__getitem__)


def load_encoder(encoder: nn.Module, path: Path) -> None:
    """A first layer's weights for local contrast stay as they were drawn, and layers that we lack are left out."""
    stored = load_file(path)
    with torch.no_grad():
        for ours, name in zip(encoder.state_dict().values(), in_running_order(list(stored)), strict=False):
            (ours[:, :3] if name == "conv_stem.weight" else ours).copy_(stored[name])
