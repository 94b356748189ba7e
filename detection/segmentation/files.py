"""Model files: safetensors, which hold only numbers, with one record as their metadata."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from schemas.errors import InputError
from schemas.record import Record

# The one key of the metadata, with the version. Several keys would be written in an order that changes the digest.
DETECTOR_FORMAT, METHOD_FORMAT = "cracktwin_detector_1", "cracktwin_method_1"
REMEDY = "Name a .safetensors file that 'cracktwin train' wrote, or leave --model out."


def file_bytes(model: nn.Module, form: str, record: Record) -> bytes:
    """Kernels lose nothing in 16 bits, but the normalisations' variances would."""
    tensors = {
        name: (value.half() if value.ndim > 1 and value.is_floating_point() else value).cpu().contiguous()
        for name, value in model.state_dict().items()
    }
    return save(tensors, {form: record.model_dump_json()})


@contextmanager
def reading(path: Path) -> Iterator[dict[str, str]]:
    """Round all that is made of a file, whose metadata it gives."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        if any(key.startswith("cracktwin_") and key not in (DETECTOR_FORMAT, METHOD_FORMAT) for key in metadata):
            raise InputError(f"{path} was written by a later CrackTwin. Upgrade, or leave --model out.")
        yield metadata
    except (SafetensorError, ValidationError, RuntimeError, OSError, LookupError):
        raise InputError(f"{path} is not a whole CrackTwin model. {REMEDY}") from None


def holds_method(path: Path) -> bool:
    with reading(path) as metadata:
        return METHOD_FORMAT in metadata


def tensors_in(path: Path) -> dict[str, Tensor]:
    tensors = {name: value.float() if value.is_floating_point() else value for name, value in load_file(path).items()}
    if not all(value.isfinite().all() for value in tensors.values()):
        raise InputError(f"{path} has weights that are not numbers, so it would find nothing. {REMEDY}")
    return tensors
