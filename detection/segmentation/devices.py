"""Where the network runs."""

import torch

from schemas.errors import InputError


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"--device {name} is not known. Use auto, cpu or cuda.")
    if name == "cuda" and not torch.cuda.is_available():
        cause = "no NVIDIA GPU with a working driver was found" if torch.version.cuda else "PyTorch here has no CUDA"
        raise InputError(f"--device cuda cannot be used: {cause}. Leave the option out, or use --device cpu.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")
