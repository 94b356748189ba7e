"""A member's mesh with its cracks in it, at each of the assumed depths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from schemas.arrays import Array
from schemas.components import component_labels
from schemas.errors import InputError
from schemas.inspection import Crack
from schemas.runner import Runner
from twin_plugin.fe.cracking.band import Band, bands_of
from twin_plugin.fe.cracking.cutting import Block, cuts_of
from twin_plugin.fe.cracking.grouping import grouped, with_company
from twin_plugin.fe.cracking.sheets import Sheet, sheet_of
from twin_plugin.fe.cracking.steel import Steel
from twin_plugin.fe.cracking.strokes import strokes_on
from twin_plugin.fe.mesh.faces import named_faces
from twin_plugin.fe.mesh.flattening import flattened
from twin_plugin.fe.mesh.meshing import mesh_member
from twin_plugin.fe.mesh.sizing import sizes_for
from twin_plugin.fe.mesh.tetrahedra import Tetrahedra
from twin_plugin.fe.solid.member import Member

CRUMB_SHARE = 0.002  # of the volume


@dataclass(frozen=True, eq=False)
class Model:
    member: Member
    mesh: Tetrahedra
    faces: dict[str, Array]  # the numbers of their sides
    sheets: list[Sheet]
    bands: dict[str, Band]  # by the name of the depth
    front_m: float  # the size of the elements where a crack ends inside


def sheets_in(member: Member, cracks: Sequence[Crack]) -> list[Sheet]:
    groups = grouped(member, strokes_on(member, cracks))
    return [sheet_of(member, *pair) for pair in zip(groups, with_company(groups), strict=True)]


def check_joined(member: Member, mesh: Tetrahedra) -> None:
    labels = component_labels(len(member.parts), mesh.parts[mesh.twins // 4])
    if len(apart := [part for part in np.unique(mesh.parts) if labels[part] != labels[0]]):
        raise InputError(
            f"{member.parts[apart[0]].name} does not touch {member.parts[0].name} in the model, so they make no one "
            "member. Give the elements between them too, or analyse each alone."
        )


def with_crumbs(mesh: Tetrahedra, band: Band) -> Band:
    """A few cells that cracks cut off would rattle. They are counted as a part of the crack."""
    if not len(free := np.flatnonzero(band.is_free)):
        return band
    pieces, bodies = mesh.pieces(band.spread(band.is_free, len(mesh.cells))), mesh.pieces()
    is_crumb = np.bincount(pieces, mesh.volumes)[pieces] < CRUMB_SHARE * np.bincount(bodies, mesh.volumes)[bodies]
    is_crumb[band.cells[free]] = False
    middles, crumbs = mesh.corners.mean(axis=1), np.flatnonzero(is_crumb)
    beside = band.only(free[KDTree(middles[band.cells[free]]).query(middles[crumbs])[1]])
    added = replace(beside, cells=crumbs, areas_m2=np.zeros(len(crumbs)), is_crossed=np.ones(len(crumbs), bool))
    both = Band.joined([band.only(~is_crumb[band.cells]), added])
    return both.only(np.argsort(both.cells))


def model_of(
    steel: Steel, cracks: Sequence[Crack], depths_m: Mapping[str, float], refine: float, folder: Path, runner: Runner
) -> Model:
    """`folder` is an empty one to work in."""
    member, depths = steel.member, list(depths_m.values())
    with runner.step("Meshing"):
        sheets = sheets_in(member, cracks)
        sizes, front_m = sizes_for(member, sheets, depths, refine)
        mesh = mesh_member(member, sizes, folder)
        check_joined(member, mesh)
        faces = dict(named_faces(mesh, member.axes))
    with runner.step("Mapping the cracks"):
        cuts = [*cuts_of(sheets, [Block(mesh.points, mesh.cells[:, :4])])]
        mesh = flattened(mesh, cuts, max(depths)).uncrumpled()
        cuts = [cut.unlocked(mesh.points) for cut in cuts_of(sheets, [Block(mesh.points, mesh.cells[:, :4])])]
        bands = [with_crumbs(mesh, band) for band in bands_of(cuts, depths, steel, mesh.parts)]
    return Model(member, mesh, faces, sheets, dict(zip(depths_m, bands, strict=True)) if sheets else {}, front_m)
