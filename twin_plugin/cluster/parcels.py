"""A step's work as one file in the shared folder. A task names a part of it, so a dead worker takes no input along."""

import pickle
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from twin_plugin.jobs.settings import library_settings, on_one_core

Parcel = tuple[Callable[[Any], Any], Sequence[Any]]


def write_parcel(path: Path, parcel: Parcel) -> None:
    """Paths become whole, because a worker runs in a folder of its own."""
    with path.open("wb") as file:
        pickler = pickle.Pickler(file, pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = {type(path): lambda own: (Path, (str(own.absolute()),))}
        pickler.dump(parcel)


@lru_cache(maxsize=1)
def read_parcel(path: Path) -> Parcel:
    with path.open("rb") as file:
        return pickle.load(file)


def do_part(path: Path, part: range) -> list[Any]:
    """On a worker, whose threads are its cores."""
    work, items = read_parcel(path)
    with library_settings(), on_one_core():
        return [work(items[index]) for index in part]
