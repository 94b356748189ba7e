"""What the API's functions take."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

PathLike = str | os.PathLike[str]
Photos = PathLike | Iterable[PathLike]
Device = Literal["auto", "cpu", "cuda"]


def paths_of(photos: Photos) -> list[Path]:
    return [Path(photos)] if isinstance(photos, str | os.PathLike) else [Path(photo) for photo in photos]


def names_of(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def optional(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
