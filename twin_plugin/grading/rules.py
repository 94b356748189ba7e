"""Which standard holds where: one for the project, and a table that overrides it by element."""

import csv
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from schemas.assessment import Grading
from schemas.control import folded
from schemas.errors import InputError
from schemas.texts import read_text
from twin_plugin.grading.standards import Standard, standard_named
from twin_plugin.model.owner import Owner

MAX_BYTES, MOST_PATTERNS = 10_000_000, 1000
COLUMNS = ("element", "standard")
BY_CLASS, BY_PATTERN, BY_NAME, BY_GUID = range(4)  # the later wins


def rows_of(path: Path) -> Iterator[tuple[int, str, str]]:
    """The line, element and standard of each row below the header."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path given to --grading.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is over {MAX_BYTES // 10**6} MB, too large for a table of standards. Check --grading."
        )
    lines = read_text(path).splitlines()
    for separator in ",;\t|":
        reader, header = csv.reader(lines, delimiter=separator, skipinitialspace=True), None
        for cells in ([cell.strip() for cell in row] for row in reader):
            if set(COLUMNS) <= set(names := [cell.casefold() for cell in cells]):
                header = names
            elif header and any(cells) and not cells[0].startswith("#"):
                if any(cells[len(header) :]):
                    raise InputError(
                        f"{path}, line {reader.line_num}, has too many cells. Put one with '{separator}' in quotes."
                    )
                element, standard = (dict(zip(header, cells, strict=False)).get(name, "") for name in COLUMNS)
                yield reader.line_num, element, standard
        if header:
            return
    raise InputError(
        f"{path} has no header row with the columns 'element' and 'standard'. Add one, and save it as CSV."
    )


def names_in(owner: Owner) -> dict[tuple[int, str], list[str]]:
    """The elements that each GlobalId, name and class means. An assembly's stand for its parts too."""
    meanings: dict[tuple[int, str], list[str]] = {}
    for host in owner.geometry.hosts:
        element = owner.source.parsed.by_guid(host.guid)
        keys = {(BY_GUID, host.guid), (BY_NAME, folded(host.name or "").strip())}
        declaration: Any = element.declaration
        while declaration:
            keys.add((BY_CLASS, declaration.name().casefold()))
            declaration = declaration.supertype()
        while element.Decomposes:
            element = element.Decomposes[0].RelatingObject
            keys |= {(BY_PATTERN, element.GlobalId), (BY_PATTERN, folded(element.Name or "").strip())}
        for key in keys:
            meanings.setdefault(key, []).append(host.guid)
    return meanings


def read_overrides(path: Path, owner: Owner) -> dict[str, str]:
    """The standards by GlobalId."""
    meanings, chosen, patterns = names_in(owner), dict[tuple[int, str], tuple[int, str]](), 0
    try:
        rows = list(rows_of(path))
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table ({error}). Save it as CSV.") from None
    for line, element, name in rows:
        standard = standard_named(name, where := f"{path}, line {line}")
        meant = [
            (rank, guid)
            for rank in range(4)
            for key in {element, folded(element)} - {""}
            for guid in meanings.get((rank, key), ())
        ]
        if not meant and "*" in element:
            if (patterns := patterns + 1) > MOST_PATTERNS:
                raise InputError(f"{path} has over {MOST_PATTERNS} patterns with *. Name the elements instead.")
            pattern = folded(element).replace("[", "[[]")
            matching = (own for (rank, text), own in meanings.items() if rank == BY_NAME and fnmatchcase(text, pattern))
            meant = [(BY_PATTERN, guid) for own in matching for guid in own]
        if not meant:
            raise InputError(
                f"{where}: {owner.source.path.name} has no element with the GlobalId, name or class '{element[:80]}'. "
                "Correct the row, or remove it."
            )
        for key in meant:
            other_line, other = chosen.setdefault(key, (line, standard.name if standard else "none"))
            if standard_named(other) != standard:
                raise InputError(f"{path}, lines {other_line} and {line}, give {key[1]} two standards. Remove one.")
    return {guid: name for (_, guid), (_, name) in sorted(chosen.items())}


def standard_for(grading: Grading, guid: str | None) -> Standard | None:
    return standard_named(grading.elements.get(guid or "", grading.standard or "none"))
