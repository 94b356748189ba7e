"""The base of everything that is stored as JSON."""

import math
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from schemas.arrays import Array
from schemas.errors import InputError

Vector = tuple[float, float, float]
AGAIN = "Run the inspection's command again: the long work and the decisions are kept."


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


Stored = TypeVar("Stored", bound=Record)


def read_record(kind: type[Stored], path: Path, remedy: str) -> Stored:
    """A file of an output folder. `remedy` is for a damaged one."""
    try:
        return kind.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Name the --out folder of an inspection.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == ("format_version",):
            raise InputError(f"{path} has format version {fault['input']}. Upgrade CrackTwin to open it.") from None
        place = ".".join(map(str, fault["loc"])) or "the file"
        raise InputError(f"{path} is damaged ({place}: {fault['msg']}). {remedy}") from None


def nullable(values: Array, decimals: int) -> list[float | None]:
    """(n,) values as they are stored: rounded, and null for NaN."""
    return [value if math.isfinite(value) else None for value in values.astype(float).round(decimals).tolist()]
