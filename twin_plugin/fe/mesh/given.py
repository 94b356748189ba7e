"""A mesh that the engineer has already, with the numbers that their own file gives its elements."""

import io
import re
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import meshio
import numpy as np

from schemas.arrays import Array
from schemas.errors import InputError
from twin_plugin.fe.cracking.cutting import Block

CORNERS = {"tetra": 4, "pyramid": 5, "wedge": 6, "hexahedron": 8}
MOST_BYTES = 2_000_000_000
ELEMENT_CARDS = re.compile(rb"^\*ELEMENT *,.*\n((?:(?!\*).*\n)*)", re.IGNORECASE | re.MULTILINE)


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


def numbers_in(path: Path, mesh: Any) -> Array:
    """meshio keeps those of Nastran and drops those of Abaqus. Cells of other formats count from 1."""
    if hasattr(mesh, "cells_id"):
        return np.concatenate(mesh.cells_id)
    if path.suffix.lower() != ".inp":
        return np.arange(1, sum(map(len, mesh.cells)) + 1)
    tables = ELEMENT_CARDS.findall(path.read_bytes() + b"\n")
    if len(tables) != len(mesh.cells):
        raise InputError(f"{path} takes elements from other files. Give the one that holds the nodes and elements.")
    pairs = zip(tables, mesh.cells, strict=True)
    return np.concatenate([np.array(re.findall(rb"\d+", table)[:: own.data.shape[1] + 1], int) for table, own in pairs])


def read_mesh(path: Path) -> GivenMesh:
    if not path.is_file():
        raise InputError(f"{path} is no file. Check the path given to --mesh.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES // 10**9} GB. Export only the cracked member's elements.")
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            mesh = meshio.read(path)
    except (Exception, SystemExit) as error:  # each of its readers fails in its own way
        raise InputError(
            f"{path} cannot be read as a mesh ({error if isinstance(error, Exception) else 'it is damaged'}). "
            "Save it as Abaqus .inp, Nastran .bdf, Gmsh .msh or VTK .vtu."
        ) from None
    given = mesh.cells and GivenMesh(np.asarray(mesh.points, float), mesh.cells, numbers_in(path, mesh))
    if not given or given.points.shape[1:] != (3,) or not given.blocks(1, np.zeros(3)):
        raise InputError(f"{path} has no solid elements. Give a mesh of tetrahedra, pyramids, wedges or hexahedra.")
    if len(np.unique(given.numbers)) < len(given.numbers):
        raise InputError(f"{path} gives one number to several elements. Save it without parts and assemblies.")
    if not np.isfinite(given.points).all() or max(block.data.max() for block in mesh.cells) >= len(given.points):
        raise InputError(f"{path} has elements whose nodes have no place. Export it again.")
    return given
