"""The base of everything that is stored as JSON."""

import math

from pydantic import BaseModel, ConfigDict

from schemas.arrays import Array

Vector = tuple[float, float, float]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


def nullable(values: Array, decimals: int) -> list[float | None]:
    """(n,) values as they are stored: rounded, and null for NaN."""
    return [value if math.isfinite(value) else None for value in values.astype(float).round(decimals).tolist()]
