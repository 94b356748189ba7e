"""The control file: OpenDroneMap's `gcp_list.txt`, as people really save it."""

import re
import shlex
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError

from schemas.arrays import transformed
from schemas.errors import InputError
from schemas.notes import listed
from schemas.photos import Photo, displayed_from_stored
from schemas.record import Vector
from schemas.texts import read_text

MAX_BYTES = 10_000_000  # about 100,000 marks
ROW_FORM = "x y z pixel_x pixel_y photo [name]"
ODM_UTM = re.compile(r"WGS ?84\W+UTM\W*(?:zone\W*)?(\d{1,2})\s*([NS])", re.IGNORECASE)
COMMENT = re.compile(r'[\s"]*#(?!N/A|[A-Z/0]+[!?])')  # a spreadsheet's #REF! in the first column is none
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?", re.IGNORECASE)


@dataclass(frozen=True)
class Mark:
    line: int
    photo: str
    point_px: tuple[float, float]  # on the photo as it is displayed, from its top left corner


@dataclass(frozen=True)
class ControlPoint:
    name: str
    position: Vector
    marks: tuple[Mark, ...]


@dataclass(frozen=True)
class Control:
    file: str
    kind: Literal["model", "map", "local"]
    crs: str | None
    points: tuple[ControlPoint, ...]
    notes: tuple[str, ...]


def coordinate_system(line: str) -> str | None:
    """`model`, `local` or a CRS, if that is what the line names."""
    text = line.strip(' \t,;|"').replace('""', '"')
    if text.lower() in ("model", "local"):
        return text.lower()
    if utm := ODM_UTM.fullmatch(text):
        text = f"EPSG:{(32600 if utm[2].upper() == 'N' else 32700) + int(utm[1])}"
    if not re.match(r"(EPSG|ESRI)\s*:|\+\w+=|\w+\[", text, re.IGNORECASE):  # PROJ would match a title by likeness
        return None
    try:
        crs = CRS.from_user_input(re.sub(r"\s*:\s*", ":", text, count=1))
    except CRSError:
        return None
    return ":".join(crs.to_authority() or [crs.to_string()]) if crs.is_projected or crs.is_geographic else None


def cells_of(line: str) -> list[str]:
    """A row's cells, by the first separator that makes it start with five numbers and a name. Empty if none does."""
    for separators in ("\t", ";", "|", " \t", ",", ", \t;"):
        lexer = shlex.shlex(line.replace("\N{MINUS SIGN}", "-"), posix=True)
        lexer.whitespace, lexer.whitespace_split, lexer.commenters = separators, True, ""
        lexer.quotes, lexer.escape = '"', ""
        try:
            cells = [cell.strip() for cell in lexer if cell.strip()]
        except ValueError:
            continue
        if len(cells) >= 6 and all(map(NUMBER.fullmatch, cells[:5])) and not NUMBER.fullmatch(cells[5]):
            return cells
    return []


def folded(name: str) -> str:
    """A row cannot hold a name's own quotes."""
    return unicodedata.normalize("NFC", name).replace("\\", "/").replace('"', "").casefold()


def photos_by_spelling(photos: Iterable[Photo]) -> dict[str, list[Photo]]:
    """The photos that each way of writing a name may mean. A whole name wins over a part of another."""
    whole, partial = defaultdict(list), defaultdict(list)
    for photo in photos:
        path = PurePosixPath(folded(photo.name))
        whole[str(path)].append(photo)
        for spelling in {path.name, path.stem}:
            partial[spelling].append(photo)
    return dict(partial | whole)


def marked_photo(cells: list[str], spellings: dict[str, list[Photo]]) -> tuple[list[Photo], list[str]]:
    """The photos that the first cells may name, and the cells left. Spaces in a name split it over several."""
    for count in range(len(cells), 0, -1):
        parts = folded(" ".join(cells[:count])).split("/")
        for start in range(len(parts)):
            if found := spellings.get("/".join(parts[start:])):
                return found, cells[count:]
    return [], cells[1:]


def read_rows(path: Path) -> tuple[str, list[tuple[int, list[str]]]]:
    """The coordinate system, and the cells of each row with its line number."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path given to --control.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB, too large for a control file. Check --control.")
    system, rows = None, []
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if COMMENT.match(line):
            continue
        if cells := cells_of(line):
            rows.append((number, cells))
        elif named := coordinate_system(line):
            if system not in (None, named) or (rows and not system):
                raise InputError(f"{path}, line {number}, names {named} below other rows. Use one system, in line 1.")
            system = named
        elif system and len(re.findall(r"\d+\.?\d*", line)) >= 4:  # too many for a title or a header
            raise InputError(f"{path}, line {number}, cannot be read: '{line[:80]}'. Write it as: {ROW_FORM}")
    if system is None:
        raise InputError(
            f"{path} names no known coordinate system above its rows. Make its first line 'model', 'local', "
            "an EPSG code such as 'EPSG:32632', 'WGS84 UTM 32N' or a PROJ string."
        )
    return system, rows


def read_control(path: Path, photos: Iterable[Photo]) -> Control:
    system, rows = read_rows(path)
    spellings, notes = photos_by_spelling(photos), []
    marks: dict[Vector, list[Mark]] = defaultdict(list)
    names: dict[Vector, str] = {}
    absent: dict[str, None] = {}
    for line, cells in rows:
        x, y, z, pixel_x, pixel_y = (float(cell.replace(",", ".")) for cell in cells[:5])
        found, rest = marked_photo(cells[5:], spellings)
        if len(found) > 1:
            options = " or ".join(photo.name for photo in found[:3])
            raise InputError(f"{path}, line {line}: {cells[5]} may mean {options}. Write the name with its folder.")
        if not found:
            absent[cells[5]] = None
            continue
        photo, stored_px = found[0], np.array([pixel_x, pixel_y]) + 0.5
        if (stored_px < 0).any() or (stored_px > photo.stored_size_px).any():
            notes.append(f"{path.name}, line {line}, was left out: its pixel lies outside {photo.name}.")
            continue
        point_px = transformed(displayed_from_stored(photo.orientation, photo.stored_size_px), stored_px)
        marks[x, y, z].append(Mark(line, photo.name, tuple(point_px.tolist())))
        names.setdefault((x, y, z), rest[0] if rest and not rest[0].startswith("#") else f"the point of line {line}")

    if absent:
        notes.insert(0, f"{path.name}: the marks in {listed(list(absent))} were left out: not among the usable photos.")
    points = []
    for position, own in marks.items():
        if len({mark.photo for mark in own}) >= 2:
            points.append(ControlPoint(names[position], position, tuple(own)))
        else:
            notes.append(f"{path.name}: {names[position]} was left out: it is marked in one photo only.")
    kind: Literal["model", "map", "local"] = "model" if system == "model" else "local" if system == "local" else "map"
    if len(points) < points_needed(kind):
        raise InputError(
            f"{path} has {len(points)} point(s) marked in two or more of these photos, and {points_needed(kind)} are "
            f"needed. {' '.join(notes[:2])} Add marks, one row each: {ROW_FORM}"
        )
    return Control(path.name, kind, system if kind == "map" else None, tuple(points), tuple(notes))


def points_needed(kind: str) -> int:
    """Two points give a scale; a place and a turn take three."""
    return 2 if kind == "local" else 3
