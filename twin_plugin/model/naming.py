"""The elements that a user means by a GlobalId, a name, a pattern or a class."""

from collections import defaultdict
from fnmatch import fnmatchcase
from typing import Any

from schemas.control import folded
from twin_plugin.model.owner import Owner

BY_CLASS, BY_PATTERN, BY_NAME, BY_GUID = range(4)  # the later wins, and a class loses a little for each superclass


def names_in(owner: Owner) -> dict[str, list[tuple[float, str]]]:
    """The elements that each GlobalId, name and class means, and how exactly. An assembly's stand for its parts too."""
    meanings = defaultdict(list)
    for host in owner.geometry.hosts:
        element = owner.source.parsed.by_guid(host.guid)
        keys: list[tuple[float, str]] = [(BY_GUID, host.guid), (BY_NAME, folded(host.name or "").strip())]
        declaration: Any = element.declaration
        while declaration:
            keys.append((BY_CLASS - len(keys) / 100, declaration.name().casefold()))
            declaration = declaration.supertype()
        while element.Decomposes:
            element = element.Decomposes[0].RelatingObject
            keys += [(BY_PATTERN, element.GlobalId), (BY_PATTERN, folded(element.Name or "").strip())]
        for rank, text in (key for key in keys if key[1]):
            meanings[text].append((rank, host.guid))
    return dict(meanings)


def meant_by(element: str, meanings: dict[str, list[tuple[float, str]]]) -> list[tuple[float, str]]:
    if (exact := meanings.get(element) or meanings.get(folded(element))) or "*" not in element:
        return exact or []
    pattern = folded(element).replace("[", "[[]")
    matching = (meaning for text, own in meanings.items() if fnmatchcase(text, pattern) for meaning in own)
    return [(BY_PATTERN, guid) for rank, guid in matching if rank == BY_NAME]
