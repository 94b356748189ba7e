"""Netgen, as a program of its own: a bad solid can crash it, or keep it busy for ever. It works in one folder."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from netgen import occ, stl

SETTINGS = {"grading": 0.55, "curvaturesafety": 1.2, "segmentsperedge": 0.3, "optsteps3d": 2}
FACETED = {"yangle": 20, "contyangle": 13, "closeedgefac": 0.3}
SEWING_M = 1e-5
SPECK_SHARE = 1e-4  # joining fails on solids with no volume
VOLUME_SHARE = 0.15  # straight-sided elements cut off less than this of the thinnest round solid


def exact(order: Any, merges_faces: bool) -> Any:
    """Curved faces stay curved, and elements end at the joints between the parts."""
    parts: list[Any] = []
    for number in range(order["parts"]):
        shape = occ.OCCGeometry(f"{number}.brep").shape.Move(occ.Vec(*order["shift"].tolist()))
        least = SPECK_SHARE * sum(abs(solid.mass) for solid in shape.solids)
        if not (solids := [solid for solid in shape.solids if abs(solid.mass) > least]):
            raise ValueError("its faces enclose no volume")
        part = occ.Fuse(solids) if len(solids) > 1 else solids[0]
        part = part.UnifySameDomain() if merges_faces else part
        for earlier in parts:
            part = part - earlier
        parts.append(part)
    return occ.Glue(parts) if len(parts) > 1 else parts[0]


def sewn(order: Any) -> Any:
    rings = ([occ.Pnt(*corner) for corner in corners] for corners in order["triangles"].tolist())
    faces = [occ.Face(occ.Wire([*map(occ.Segment, ring, [*ring[1:], ring[0]])])) for ring in rings]
    return occ.Solid(occ.Sew(faces, SEWING_M).shells[0]).UnifySameDomain()


def mesh_of(order: Any, way: str, largest: float) -> dict[str, Any]:
    if way == "faceted":
        geometry, settings, volume = stl.STLGeometry("surface.stl"), SETTINGS | FACETED, order["volume"]
    else:
        shape = sewn(order) if way == "sewn" else exact(order, way == "merged")
        geometry, settings, volume = occ.OCCGeometry(shape), SETTINGS, sum(abs(solid.mass) for solid in shape.solids)
    mesh = geometry.GenerateMesh(maxh=largest, meshsizefilename="sizes.txt", **settings)
    if not len(mesh.Elements3D()):
        raise ValueError("its surface is open, or passes through itself")
    corners = mesh.Coordinates()[mesh.Elements3D().NumPy()["nodes"][:, :4] - 1]
    if abs(np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 6 - volume) > VOLUME_SHARE * volume:
        raise ValueError("only a part of it could be filled")
    mesh.SecondOrder()
    points = mesh.Coordinates().copy()  # the view does not keep the mesh alive
    return {"points": points, "cells": mesh.Elements3D().NumPy()["nodes"][:, :10] - 1}


if __name__ == "__main__":
    try:
        np.savez("mesh.npz", **mesh_of(np.load("order.npz"), sys.argv[1], float(sys.argv[2])))
    except ValueError as error:
        Path("cause.txt").write_text(str(error), "utf-8")
