"""A step's work as one file in the shared folder. A task names a part of it, so a dead worker takes no input along."""

import pickle
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from twin_plugin.cluster.census import check_worker, unseen
from twin_plugin.jobs.settings import library_settings, on_one_core

Parcel = tuple[Callable[[Any], Any], Sequence[Any]]
READING = threading.Lock()  # a worker's threads share one copy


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


def forget_parcel() -> None:
    read_parcel.cache_clear()


def do_part(code: str, shared: list[Path], path: Path, part: range) -> list[Any]:
    """On a worker, which may have joined since the others were questioned. The parcel goes when its run stops."""
    check_worker(code, [*shared, path])
    with READING:
        work, items = read_parcel(path)
    with library_settings(), on_one_core():
        try:
            results = [work(items[index]) for index in takewhile(lambda _: path.exists(), part)]
        except (FileNotFoundError, PermissionError) as error:
            raise unseen(f"{error.filename} ({error.strerror})") from None
    check_worker(code, [path])
    return results
