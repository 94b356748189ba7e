"""Which standard holds where: one for the project, and a table that overrides it by element."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from schemas.assessment import Grading
from schemas.errors import InputError
from schemas.texts import read_text
from twin_plugin.grading.standards import Standard, standard_named
from twin_plugin.model.naming import meant_by, names_in
from twin_plugin.model.owner import Owner

MAX_BYTES, MOST_PATTERNS = 10_000_000, 1000
COLUMNS = ("element", "standard")
Row = tuple[str, str, str]  # where it stands, its element and its standard


def rows_of(path: Path) -> Iterator[Row]:
    """Those below the header."""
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
            elif header and any(cells):
                if any(cells[len(header) :]) and not cells[0].startswith("#"):
                    raise InputError(
                        f"{path}, line {reader.line_num}, has too many cells. Put one with '{separator}' in quotes."
                    )
                element, standard = (dict(zip(header, cells, strict=False)).get(name, "") for name in COLUMNS)
                if element.startswith("#") or not cells[0].startswith("#"):  # an element's name may start so too
                    yield f"{path}, line {reader.line_num}", element, standard
        if header:
            return
    raise InputError(
        f"{path} has no header row with the columns 'element' and 'standard'. Add one, and save it as CSV."
    )


def read_rows(path: Path) -> list[Row]:
    try:
        return list(rows_of(path))
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table ({error}). Save it as CSV.") from None


def grading_of(standard: str | None, rows: Sequence[Row], owner: Owner | None, remedy: str) -> Grading:
    """`remedy` is for a row that names nothing."""
    meanings, rules = names_in(owner) if owner and rows else {}, []
    chosen: dict[tuple[float, str], tuple[str, str]] = {}
    if len(patterns := [row for row in rows if "*" in row[1]]) > MOST_PATTERNS:
        raise InputError(f"{patterns[-1][0]}: over {MOST_PATTERNS} patterns with * are too many. Name the elements.")
    for where, element, name in rows:
        if not (meant := meant_by(element, meanings)) and element.startswith("#"):
            continue
        if not meant:
            model = f"{owner.source.path.name} has" if owner else "without --ifc there is"
            raise InputError(f"{where}: {model} no element with the GlobalId, name or class '{element[:80]}'. {remedy}")
        rules.append((element, name_of(standard_named(name, where))))
        for key in meant:
            other_where, other = chosen.setdefault(key, (where, rules[-1][1]))
            if other != rules[-1][1]:
                raise InputError(f"{where}, and {other_where}, give {key[1]} two standards. {remedy}")
    elements = {guid: name for (_, guid), (_, name) in sorted(chosen.items())}
    return Grading(standard=name_of(standard_named(standard)) if standard else None, rules=rules, elements=elements)


def name_of(standard: Standard | None) -> str:
    return standard.name if standard else "none"


def standard_for(grading: Grading, guid: str | None) -> Standard | None:
    return standard_named(grading.elements.get(guid or "", grading.standard or "none"))
