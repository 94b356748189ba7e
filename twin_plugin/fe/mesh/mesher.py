"""Netgen, as a program of its own: a bad solid can crash it, or keep it busy for ever. It works in one folder."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from netgen import meshing, occ, stl

ORDER, MESH, CAUSE = "order.npz", "mesh.npz", "cause.txt"
SEWING_M = 1e-4
VOLUME_SHARE = 0.15  # straight-sided elements cut off less than this of the thinnest round solid
GRADING = 0.55


def solids_in(path: Path, shift: list[float]) -> list[Any]:
    shape = occ.OCCGeometry(str(path)).shape.Move(occ.Vec(*shift))
    if len(shape.solids):
        return list(shape.solids)
    shells = occ.Sew(list(shape.faces), SEWING_M).shells
    solids = [occ.Solid(shell) for shell in shells]
    return [solid if solid.mass > 0 else solid.Reversed() for solid in solids]


def exact(order: Any, tidy: Callable[[Any], Any]) -> tuple[Any, float]:
    """The geometry and its volume. Each solid is named after its part, and the earlier part keeps what two share."""
    parts: list[Any] = []
    for number in range(int(order["parts"])):
        if not (solids := solids_in(Path(f"{number}.brep"), order["shift"].tolist())):
            raise ValueError("its faces enclose no volume")
        part = tidy(occ.Fuse(solids) if len(solids) > 1 else solids[0])
        for earlier in parts:
            part = part - earlier
        part.solids.name = str(number)
        parts.append(part)
    whole = occ.Glue(parts) if len(parts) > 1 else parts[0]
    return occ.OCCGeometry(whole), sum(abs(solid.mass) for solid in whole.solids)


def faceted(order: Any) -> tuple[Any, float]:
    """From its triangles, whose small edges need not become those of elements."""
    if order["parts"] > 1:
        raise ValueError("its parts cannot be joined")
    return stl.STLGeometry("surface.stl"), float(order["volume"])


WAYS: tuple[Callable[[Any], tuple[Any, float]], ...] = (
    lambda order: exact(order, lambda solid: solid.UnifySameDomain()),
    faceted,
    lambda order: exact(order, lambda solid: solid),
)


def mesh_of(order: Any, way: int) -> dict[str, Any]:
    geometry, volume = WAYS[way](order)
    settings = meshing.MeshingParameters(
        maxh=float(order["largest"]), grading=GRADING, curvaturesafety=1.2, segmentsperedge=0.3, optsteps3d=2
    )
    for x, y, z, size in order["sizes"].tolist():
        settings.RestrictH(x, y, z, size)
    mesh = geometry.GenerateMesh(settings)
    if not len(mesh.Elements3D()):
        raise ValueError("its surface is open, or passes through itself")
    corners = mesh.Coordinates()[mesh.Elements3D().NumPy()["nodes"][:, :4] - 1]
    if abs(np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 6 - volume) > VOLUME_SHARE * volume:
        raise ValueError("only a part of it could be filled")
    mesh.SecondOrder()
    elements = mesh.Elements3D().NumPy()
    names = [mesh.GetMaterial(index) for index in range(1, elements["index"].max() + 1)]
    parts = np.array([int(name) if name.isdigit() else 0 for name in names])
    points = mesh.Coordinates().copy()  # the view does not keep the mesh alive
    return {"points": points, "cells": elements["nodes"][:, :10] - 1, "parts": parts[elements["index"] - 1]}


if __name__ == "__main__":
    try:
        np.savez(MESH, **mesh_of(np.load(ORDER), int(sys.argv[1])))
    except ValueError as error:
        Path(CAUSE).write_text(str(error), "utf-8")
