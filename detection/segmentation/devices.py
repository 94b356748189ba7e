"""Where the networks run, and in which number format."""

import torch

from schemas.errors import InputError


def known_device(name: str) -> str:
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"--device {name} is not known. Use auto, cpu or cuda.")
    return name


def lack_of_cuda() -> str:
    return "no NVIDIA GPU with a working driver was found" if torch.version.cuda else "PyTorch here has no CUDA"


def choose_device(name: str) -> torch.device:
    if known_device(name) == "cuda" and not torch.cuda.is_available():
        raise InputError(f"--device cuda cannot be used: {lack_of_cuda()}. Leave the option out, or use --device cpu.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    """A processor without the instructions imitates them, seven times slower than in 32 bits."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def inference_format(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.float16
    return torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
