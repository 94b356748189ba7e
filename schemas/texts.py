"""Text files as people save them."""

import tomllib
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from schemas.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MOST_TOML_BYTES = 100_000


def read_text(path: Path) -> str:
    """With plain line ends and spaces. Empty if it is no text."""
    readings = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=2)  # however odd its letters look
    text = str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=""))
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")


def read_toml(path: Path, remedy: str) -> dict[str, Any]:
    """`remedy` is for a path that names no such file."""
    try:
        if path.stat().st_size > MOST_TOML_BYTES:
            raise InputError(f"{path} is over {MOST_TOML_BYTES // 1000} kB, and so no file of settings. {remedy}")
        return tomllib.loads(read_text(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). {remedy}") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML ({error}). Write decimals with a point, and texts in 'quotes'.") from None
