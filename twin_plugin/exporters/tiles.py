"""`tiles/`: the surface and the marks as 3D Tiles 1.1, with each mark's row of its table as metadata."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pyproj import Transformer

from schemas.arrays import Array, affine, transformed
from schemas.frame import OnMap
from schemas.inspection import Inspection
from twin_plugin.basis import Basis
from twin_plugin.exporters.bands import band_of
from twin_plugin.exporters.gltf import Y_UP, Gltf, linear_colours, mark_ribbons
from twin_plugin.exporters.tables import Table, properties_of
from twin_plugin.exporters.waypoints import on_globe
from twin_plugin.maps.texturing import pieces_of

FEATURES, METADATA = "EXT_mesh_features", "EXT_structural_metadata"
NO_NUMBER = -1e300
ROOM_M = 0.01  # round a bounding box, for 32-bit floats


@dataclass(frozen=True)
class Globe:
    """East, north and up at one point of the structure. Each vertex goes through the map, as the earth bends."""

    on_map: OnMap
    earth_from_local: Array  # (4, 4)

    @staticmethod
    def on_earth(on_map: OnMap, points_m: Array) -> Array:
        geocentric = Transformer.from_crs("EPSG:4979", "EPSG:4978", always_xy=True)
        return np.column_stack(geocentric.transform(*on_globe(on_map, points_m).T.tolist()))

    @classmethod
    def at(cls, on_map: OnMap, point_m: Array) -> "Globe":
        longitude, latitude = np.radians(on_globe(on_map, point_m[None])[0, :2])
        east = np.array([-np.sin(longitude), np.cos(longitude), 0])
        up = np.r_[np.cos(latitude) * east[1], -np.cos(latitude) * east[0], np.sin(latitude)]
        axes = np.column_stack([east, np.cross(up, east), up])
        return cls(on_map, affine(axes, cls.on_earth(on_map, point_m[None])[0]))

    def local(self, points_m: Array) -> Array:
        local_from_earth = np.linalg.inv(self.earth_from_local)
        return transformed(local_from_earth, self.on_earth(self.on_map, points_m)).astype(np.float32)


def column_of(file: Gltf, values: Sequence[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A property's entries in the class and in the table."""
    if all(type(value) in (int, float, type(None)) for value in values):
        numbers = np.array([NO_NUMBER if value is None else value for value in values], "<f8")
        kind = {"type": "SCALAR", "componentType": "FLOAT64", "noData": NO_NUMBER}
        return kind, {"values": file.view(numbers.tobytes())}
    words = [("yes" if value else "no") if isinstance(value, bool) else str(value or "") for value in values]
    texts = [text.encode(errors="replace") for text in words]
    offsets = np.cumsum([0, *map(len, texts)]).astype("<u4")
    places = {"values": file.view(b"".join(texts)), "stringOffsets": file.view(offsets.tobytes())}
    return {"type": "STRING", "noData": ""}, places


def metadata_of(file: Gltf, rows: Sequence[Mapping[str, object]]) -> dict[str, Any]:
    """Columns that are empty for every mark are left out."""
    names = dict.fromkeys(name for row in rows for name, value in row.items() if value not in (None, ""))
    columns = {name: column_of(file, [row.get(name) for row in rows]) for name in names}
    kinds, places = ({name: pair[side] for name, pair in columns.items()} for side in (0, 1))
    return {
        "schema": {"id": "cracktwin", "classes": {"mark": {"properties": kinds}}},
        "propertyTables": [{"class": "mark", "count": len(rows), "properties": places}],
    }


def content_of(file: Gltf, name: str, primitives: list[dict[str, Any]], **extensions: Any) -> bytes:
    mesh = file.add("meshes", name=name, primitives=primitives)
    return file.glb(file.add("nodes", name=name, rotation=Y_UP, mesh=mesh), **extensions)


def surface_content(basis: Basis, globe: Globe, origin_m: Array) -> tuple[bytes, Array]:
    """And its vertices."""
    file = Gltf()
    pieces = [
        replace(piece, vertices=globe.local(piece.vertices + origin_m))
        for piece in pieces_of(basis.light, basis.arrays["light_sheets"], basis.setting.sheets)
    ]
    primitives = [file.piece(piece, basis) for piece in pieces]
    return content_of(file, "Surface", primitives), np.vstack([piece.vertices for piece in pieces])


def marks_content(basis: Basis, record: Inspection, globe: Globe, tables: Mapping[str, Table]) -> tuple[bytes, Array]:
    """One primitive, however many marks. And its vertices."""
    file, shapes = Gltf(), [mark_ribbons(mark, np.zeros(3), basis) for mark in record.marks]
    counts = [len(vertices) for vertices, _ in shapes]
    vertices = globe.local(np.vstack([vertices for vertices, _ in shapes]))
    triangles = np.vstack([own + first for (_, own), first in zip(shapes, np.cumsum([0, *counts]), strict=False)])
    marks = np.repeat(np.arange(len(shapes)), counts)
    colours = linear_colours(np.array([band_of(mark).colour for mark in record.marks]))[marks]
    attributes = {
        "COLOR_0": file.accessor(colours, normalized=True),
        "_FEATURE_ID_0": file.accessor(marks[:, None].astype(np.float32)),
    }
    primitive = file.primitive(vertices, triangles.astype(np.uint32), file.material("Marks"), **attributes)
    primitive["extensions"] = {
        FEATURES: {"featureIds": [{"featureCount": len(shapes), "attribute": 0, "propertyTable": 0}]}
    }
    metadata = metadata_of(file, list(properties_of(tables)))
    return content_of(file, "Marks", [primitive], **{METADATA: metadata, FEATURES: None}), vertices


def box_of(vertices: Array) -> dict[str, list[float]]:
    low, high = vertices.min(axis=0).astype(float), vertices.max(axis=0).astype(float)
    return {"box": [*(low + high) / 2, *np.diag((high - low) / 2 + ROOM_M).ravel()]}


def tileset_files(basis: Basis, record: Inspection, on_map: OnMap, tables: Mapping[str, Table]) -> dict[str, bytes]:
    origin_m = np.array(record.frame.origin_m)
    globe = Globe.at(on_map, origin_m + basis.light.vertices.mean(axis=0))
    contents = {"surface.glb": surface_content(basis, globe, origin_m)}
    if record.marks:
        contents["cracks.glb"] = marks_content(basis, record, globe, tables)
    every = np.vstack([vertices for _, vertices in contents.values()])
    size_m = float(np.linalg.norm(np.ptp(every, axis=0)))
    root = {
        "transform": globe.earth_from_local.T.ravel().tolist(),
        "boundingVolume": box_of(every),
        "geometricError": size_m,
        "refine": "ADD",
        "children": [
            {"boundingVolume": box_of(vertices), "geometricError": 0, "content": {"uri": name}}
            for name, (_, vertices) in contents.items()
        ],
    }
    tileset = {"asset": {"version": "1.1"}, "geometricError": size_m, "root": root}
    return {name: content for name, (content, _) in contents.items()} | {"tileset.json": json.dumps(tileset).encode()}
