"""A mesh that the engineer has already, with the numbers that their own file gives its elements."""

import io
import re
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import meshio
import numpy as np

from schemas.arrays import Array
from schemas.errors import InputError
from twin_plugin.fe.cracking.cutting import Block
from twin_plugin.fe.solid.member import Member

CORNERS = {"tetra": 4, "pyramid": 5, "wedge": 6, "hexahedron": 8}
MOST_BYTES = 2_000_000_000
ELEMENT_CARDS = re.compile(r"^\*ELEMENT *,.*\n((?:(?!\*).*\n)*)", re.IGNORECASE | re.MULTILINE)
REMARKS = re.compile(r"^\*(?:\*|INCLUDE).*\n", re.IGNORECASE | re.MULTILINE)
MOVED_PART = re.compile(r"^\*INSTANCE.*\n *[-+.\d]", re.IGNORECASE | re.MULTILINE)
GMSH_ELEMENTS = re.compile(rb"\A\$MeshFormat\s+(\d)\S* 0 .*?\$Elements\s+(.*?)\$EndElements", re.DOTALL)
SAME_SIZE, SHIFT_M = 0.05, 0.03
MISTAKEN_UNIT = 500  # times as thick as the member


@dataclass(frozen=True, eq=False)
class GivenMesh:
    points: Array  # (n, 3) as in the file
    cells: list[Any]  # meshio's blocks
    numbers: Array  # (m,) for the cells of all blocks

    def blocks(self, unit_m: float, origin_m: Array) -> list[Block]:
        """The solid ones."""
        points, firsts = self.points * unit_m - origin_m, np.cumsum([0, *map(len, self.cells)])
        counts = [CORNERS.get(block.type.rstrip("0123456789")) for block in self.cells]
        each = zip(self.cells, counts, firsts.tolist(), strict=False)
        return [Block(points, block.data[:, :count], first) for block, count, first in each if count]


def read_abaqus(path: Path) -> GivenMesh:
    """meshio drops the elements' numbers, and takes a comment for the end of a table."""
    if MOVED_PART.search(text := REMARKS.sub("", path.read_text("latin-1") + "\n")):
        raise ValueError("its assembly moves a part. Save it without parts and assemblies")
    mesh = meshio.read(io.StringIO(text), "abaqus")
    pairs = zip(ELEMENT_CARDS.findall(text), mesh.cells, strict=True)
    numbers = [number for table, own in pairs for number in re.findall(r"\d+", table)[:: own.data.shape[1] + 1]]
    return GivenMesh(np.asarray(mesh.points, float), mesh.cells, np.array(numbers, int))


def gmsh_numbers(version: bytes, table: bytes) -> list[int]:
    """From version 4 on, each block has a heading that ends in its length."""
    rows, numbers = iter(table.splitlines()[1:]), []
    for row in rows:
        numbers += [int(own.split()[0]) for own in ([row] if version == b"2" else islice(rows, int(row.split()[-1])))]
    return numbers


def read_other(path: Path) -> GivenMesh:
    mesh = meshio.read(path)
    numbers = np.arange(1, sum(map(len, mesh.cells)) + 1)
    if hasattr(mesh, "cells_id"):  # Nastran's
        numbers = np.concatenate(mesh.cells_id)
    elif path.suffix.lower() == ".msh" and (found := GMSH_ELEMENTS.search(path.read_bytes())):
        numbers = np.array(gmsh_numbers(*found.groups()))
    return GivenMesh(np.asarray(mesh.points, float), mesh.cells, numbers)


def read_mesh(path: Path) -> GivenMesh:
    if not path.is_file():
        raise InputError(f"{path} is no file. Check the path given to --mesh.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES // 10**9} GB. Export only the cracked member's elements.")
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            given = read_abaqus(path) if path.suffix.lower() == ".inp" else read_other(path)
    except (Exception, SystemExit) as error:  # each of its readers fails in its own way
        raise InputError(
            f"{path} cannot be read as a mesh ({error if isinstance(error, Exception) else 'it is damaged'}). "
            "Save it as Abaqus .inp, Nastran .bdf, Gmsh .msh or VTK .vtu, in one file."
        ) from None
    if given.points.shape[1:] != (3,) or not given.blocks(1, np.zeros(3)):
        raise InputError(f"{path} has no solid elements. Give a mesh of tetrahedra, pyramids, wedges or hexahedra.")
    if len(np.unique(given.numbers)) < len(given.numbers):
        raise InputError(f"{path} gives one number to several elements. Save it without parts and assemblies.")
    if not np.isfinite(given.points).all() or max(block.data.max() for block in given.cells) >= len(given.points):
        raise InputError(f"{path} has elements whose nodes have no place. Export it again.")
    return given


def check_place(path: Path, blocks: Sequence[Block], member: Member) -> list[str]:
    """Refuse a mesh that lies elsewhere. One of only a part of the member gets a note."""
    points = np.vstack([block.points[np.unique(block.corners)] for block in blocks])
    own, wanted = np.array([points.min(axis=0), points.max(axis=0)]), member.surface.bounds
    slack_m = SHIFT_M + member.stray_m + SAME_SIZE * np.ptp(wanted, axis=0)
    is_same_size = (np.abs(np.ptp(own, axis=0) - np.ptp(wanted, axis=0)) < slack_m).all()
    is_shifted = is_same_size and (np.abs(own - wanted).min(axis=0) > SHIFT_M + member.stray_m).any()
    spans = [
        " to ".join(str(tuple(corner)) for corner in (box + member.origin_m).round(2).tolist()) for box in (own, wanted)
    ]
    words = f"{path} spans {spans[0]} m, and {member.name} spans {spans[1]} m"
    if (
        is_shifted
        or (own[0] >= wanted[1]).any()
        or (own[1] <= wanted[0]).any()
        or np.ptp(own, axis=0).min() > MISTAKEN_UNIT * np.ptp(wanted, axis=0).min()
    ):
        raise InputError(
            f"{words}. Put it in the inspection's coordinates, and give --mesh-unit mm if it is in millimetres."
        )
    return [f"The mesh holds only a part of the member: {words}."] * bool(
        ((own - wanted) * [[1], [-1]] > slack_m).any()
    )
