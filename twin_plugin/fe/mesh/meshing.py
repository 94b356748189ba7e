"""A member's mesh, by the first of the mesher's ways that works."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from schemas.arrays import Array
from schemas.errors import InputError
from schemas.workspace import read_arrays
from twin_plugin.fe.mesh.tetrahedra import MIRRORED, Tetrahedra, volumes_of
from twin_plugin.fe.solid.member import Member

WAYS = 3
FROM_NETGEN = [0, 1, 2, 3, 4, 7, 5, 6, 8, 9]
# Several times what meshing takes on a slow core, when it works.
PATIENCE_S, PATIENCE_S_EACH = 60, 0.002


@dataclass(frozen=True, eq=False)
class Sizes:
    largest_m: float
    local: Array  # (k, 4) points, and the size at each
    expected: int  # elements, roughly


def attempt(way: int, folder: Path, patience_s: float) -> str | None:
    """Why it failed, if it did."""
    (folder / "cause.txt").unlink(missing_ok=True)
    command = [sys.executable, "-P", str(Path(__file__).with_name("mesher.py")), str(way)]
    try:
        status = subprocess.run(command, cwd=folder, capture_output=True, timeout=patience_s, check=False).returncode
    except subprocess.TimeoutExpired:
        return f"the mesher had not finished after {patience_s:.0f} s, as happens with many tiny faces"
    if (folder / "cause.txt").exists():
        return (folder / "cause.txt").read_text("utf-8")
    return "its faces do not fit together well enough for the mesher" if status else None


def tetrahedra_in(stored: dict[str, Array], middle: Array) -> Tetrahedra:
    used, cells = np.unique(stored["cells"][:, FROM_NETGEN], return_inverse=True)
    points, cells = stored["points"][used] + middle, cells.reshape(-1, 10)
    is_mirrored = volumes_of(points[cells[:, :4]]) < 0
    cells[is_mirrored] = cells[is_mirrored][:, MIRRORED]
    return Tetrahedra(points, cells, stored["parts"])


def mesh_member(member: Member, sizes: Sizes, folder: Path) -> Tetrahedra:
    """`folder` is an empty one to work in."""
    middle = member.surface.bounds.mean(axis=0)
    for number, part in enumerate(member.parts):
        (folder / f"{number}.brep").write_text(part.body.brep, "utf-8")
    (surface := member.surface.copy().apply_translation(-middle)).export(folder / "surface.stl", "stl_ascii")
    order = {"parts": len(member.parts), "shift": member.body_shift_m - middle, "volume": abs(surface.volume)}
    np.savez(folder / "order.npz", largest=sizes.largest_m, sizes=sizes.local - np.r_[middle, 0], **order)
    causes = []
    for way in range(WAYS):
        if (cause := attempt(way, folder, PATIENCE_S + PATIENCE_S_EACH * sizes.expected)) is None:
            return tetrahedra_in(read_arrays(folder / "mesh.npz"), middle)
        causes.append(cause)
    raise InputError(
        f"{member.name} cannot be meshed: {causes[0]}. Export it from the design program as a closed solid, "
        "or mesh it in another program and give that mesh as --mesh."
    )
