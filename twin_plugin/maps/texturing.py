"""The light mesh in pieces: one for each orthophoto that covers a part of it, and the rest in its own colours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from schemas.arrays import Array, groups_of
from schemas.mesh import Mesh
from twin_plugin.maps.sheets import Sheet

SEAM_SHARE = 0.5  # a triangle that spans more of a cylinder's round lies across its cut


@dataclass(frozen=True)
class Piece:
    vertices: Array  # (n, 3) float32
    triangles: Array  # (m, 3), of 16 bits where those do
    colours: Array | None = None  # (n, 3) uint8
    file: str | None = None
    uv: Array | None = None  # (n, 2) float32, from the top left
    sheet: int = -1
    used: Array | None = None  # (n,) the mesh's vertices that it has


def compact(triangles: Array) -> tuple[Array, Array]:
    """The vertices that they use, and the same triangles on those."""
    used, own = np.unique(triangles, return_inverse=True)
    return used, own.reshape(-1, 3).astype(np.uint16 if len(used) < 2**16 - 1 else np.uint32)


def pieces_of(mesh: Mesh, sheet_of: Array, sheets: Sequence[Sheet]) -> Iterator[Piece]:
    is_plain = sheet_of < 0
    for index in (group for group in groups_of(sheet_of) if sheet_of[group[0]] >= 0):
        sheet, (used, triangles) = sheets[sheet_of[index[0]]], compact(mesh.triangles[index])
        places = sheet.flattened(mesh.vertices[used])[0]
        is_cut = np.ptp(places[triangles, 0], axis=1) > SEAM_SHARE * 2 * np.pi * (sheet.radius or np.inf)
        is_plain[index[is_cut]] = True
        if not is_cut.all():
            uv = ((0, 1) + places / sheet.size * (1, -1)).astype(np.float32)
            yield Piece(mesh.vertices[used], triangles[~is_cut], file=sheet.file, uv=uv, sheet=int(sheet_of[index[0]]))
    if is_plain.any():
        used, triangles = compact(mesh.triangles[is_plain])
        yield Piece(mesh.vertices[used], triangles, mesh.colours[used], used=used)
