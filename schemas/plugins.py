"""What installed packages offer through entry points. CrackTwin's own come the same way."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from schemas.errors import InputError

EXPORTERS = "cracktwin.exporters"


def package_of(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module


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
