"""A member's mesh, by the first of the mesher's ways that works."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import trimesh
from manifold3d import Manifold, Mesh64, OpType
from scipy.spatial import KDTree

from schemas.arrays import Array
from schemas.errors import InputError
from schemas.workspace import read_arrays
from twin_plugin.fe.mesh.tetrahedra import MIRRORED, Tetrahedra, volumes_of
from twin_plugin.fe.solid.member import Member

# Each way, with a share of the largest size. Faces that lie close may cross when their triangles are large.
EXACT_WAYS = (("merged", 1.0), ("exact", 0.5))
FACETED_WAYS = (("faceted", 1.0), ("faceted", 0.5), ("sewn", 0.7))
MANY_TRIANGLES = 1200  # they stand for a smooth surface
DETAIL_SHARE = 0.015  # of the thickness: the faceted ways leave out smaller steps and slivers
FLAT_SHARE = 1e-7  # of the cube on its longest edge. No solver takes a flatter element
FROM_NETGEN = [0, 1, 2, 3, 4, 7, 5, 6, 8, 9]
# Several times what meshing takes on a slow core, when it works.
PATIENCE_S, PATIENCE_S_EACH = 60, 0.002


@dataclass(frozen=True, eq=False)
class Sizes:
    largest_m: float
    local: Array  # (k, 4) points, and the size at each
    expected: int  # elements, roughly


def simplified(member: Member, middle: Array) -> trimesh.Trimesh | None:
    """The one closed surface round all its solids, if there is one."""
    bodies = [part.body for part in member.parts]
    welded = [trimesh.Trimesh(body.vertices + member.body_shift_m - middle, body.triangles) for body in bodies]
    if not all(one.is_watertight and one.is_winding_consistent for one in welded):
        return None
    solids = [Manifold(Mesh64(np.array(one.vertices), np.array(one.faces, np.uint64))) for one in welded]
    shells = [shell for solid in solids for shell in solid.decompose()]
    if not shells or min(shell.volume() for shell in shells) <= 0:
        return None
    whole = Manifold.batch_boolean(shells, OpType.Add).as_original().simplify(DETAIL_SHARE * member.thickness_m)
    surface = trimesh.Trimesh(whole.to_mesh64().vert_properties, whole.to_mesh64().tri_verts)
    return surface if surface.is_watertight and surface.body_count == 1 else None


def attempt(way: str, largest_m: float, folder: Path, patience_s: float) -> str | None:
    """Why it failed, if it did."""
    (folder / "cause.txt").unlink(missing_ok=True)
    command = [sys.executable, "-P", str(Path(__file__).with_name("mesher.py").resolve()), way, str(largest_m)]
    try:
        status = subprocess.run(command, cwd=folder, capture_output=True, timeout=patience_s, check=False).returncode
    except subprocess.TimeoutExpired:
        return f"the mesher had not finished after {patience_s:.0f} s, as happens with many tiny faces"
    if (folder / "cause.txt").exists():
        return (folder / "cause.txt").read_text("utf-8")
    return "its faces cross each other, or lie too close together for the mesher" if status else None


def tetrahedra_in(stored: dict[str, Array], member: Member, middle: Array) -> Tetrahedra:
    used, cells = np.unique(stored["cells"][:, FROM_NETGEN], return_inverse=True)
    points, cells = stored["points"][used] + middle, cells.reshape(-1, 10)
    is_mirrored = volumes_of(points[cells[:, :4]]) < 0
    cells[is_mirrored] = cells[is_mirrored][:, MIRRORED]
    return Tetrahedra(points, cells, member.parts_at(points[cells[:, :4]].mean(axis=1)))


def fault_of(mesh: Tetrahedra, member: Member, largest_m: float) -> str | None:
    """Joining solids can lose one without a word."""
    if KDTree(mesh.points).query(member.surface.triangles_center)[0].max() > largest_m:
        return "its solids cannot be joined"
    is_flat = mesh.volumes < FLAT_SHARE * np.ptp(mesh.corners, axis=1).max(axis=1) ** 3
    return "it has slivers too thin for an element" if is_flat.any() else None


def mesh_member(member: Member, sizes: Sizes, folder: Path) -> Tetrahedra:
    """`folder` is an empty one to work in."""
    middle, ways, causes = member.surface.bounds.mean(axis=0), list(EXACT_WAYS), []
    order = {"parts": len(member.parts), "shift": member.body_shift_m - middle}
    for number, part in enumerate(member.parts):
        (folder / f"{number}.brep").write_text(part.body.brep, "utf-8")
    if (surface := simplified(member, middle)) is not None:
        surface.export(folder / "surface.stl", "stl_ascii")
        order |= {"triangles": surface.triangles, "volume": surface.volume}
        place = 0 if len(member.surface.faces) > MANY_TRIANGLES else 1
        ways[place:place] = FACETED_WAYS
    np.savez(folder / "order.npz", allow_pickle=False, **order)
    np.savetxt(folder / "sizes.txt", sizes.local - np.r_[middle, 0], "%.6g", "  ", "\n", str(len(sizes.local)), "0", "")
    for way, share in ways:
        cause = attempt(way, share * sizes.largest_m, folder, PATIENCE_S + PATIENCE_S_EACH * sizes.expected)
        if cause is None:
            mesh = tetrahedra_in(read_arrays(folder / "mesh.npz"), member, middle)
            if (cause := fault_of(mesh, member, sizes.largest_m)) is None:
                return mesh
        causes.append(cause)
    raise InputError(
        f"{member.name} cannot be meshed: {causes[0]}. Export it from the design program as a closed solid, "
        "or mesh it in another program and give that mesh as --mesh."
    )
