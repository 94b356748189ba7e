"""Data for the page: the length of a JSON text, that text, and the arrays that it points to."""

import dataclasses
import json
import struct
from typing import Any

import numpy as np


def packed(content: Any) -> bytes:
    """Arrays arrive flat, as typed arrays. Those of doubles become floats."""
    data = bytearray()

    def plain(value: Any) -> Any:
        if dataclasses.is_dataclass(value):
            return vars(value)
        if not isinstance(value, np.ndarray):
            return value.item()
        values, at = value.astype(np.float32) if value.dtype == float else value, len(data)
        data.extend(values.tobytes() + bytes(-values.nbytes % 4))
        return {"$array": values.dtype.name, "at": at, "length": values.size}

    text = json.dumps(content, default=plain, separators=(",", ":"), allow_nan=False).encode()
    text += b" " * (-len(text) % 4)
    return b"".join([struct.pack("<I", len(text)), text, data])
