"""What installed packages offer through entry points. CrackTwin's own come the same way."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from schemas.errors import InputError

EXPORTERS, DETECTORS = "cracktwin.exporters", "cracktwin.detectors"


def package_of(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module


@contextmanager
def blamed(entry: EntryPoint) -> Iterator[None]:
    """Round a call into it. Another package's fault is one that the user can remove."""
    try:
        yield
    except Exception as error:
        if (package := package_of(entry)) == "cracktwin":
            raise
        raise InputError(
            f"{entry.name} from the package {package} failed ({error!r}). "
            "Update or uninstall that, and run the same command again: finished work is kept."
        ) from error


@cache
def offered(group: str) -> dict[str, EntryPoint]:
    """By their names. Nothing is imported."""
    found: dict[str, EntryPoint] = {}
    for entry in entry_points(group=group):
        if (first := found.setdefault(entry.name.casefold(), entry)) is not entry:
            raise InputError(
                f"The packages {package_of(first)} and {package_of(entry)} both offer {entry.name} as one of {group}. "
                "Uninstall one of them."
            )
    return {entry.name: entry for entry in found.values()}
