"""`cracks.glb`: the photographed surface, and a node for each mark with its properties."""

import json
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np

from schemas.arrays import Array
from schemas.inspection import Crack, Inspection
from twin_plugin.basis import Basis
from twin_plugin.exporters.bands import Band, band_of
from twin_plugin.exporters.ifc.shapes import ribbon, strip_triangles
from twin_plugin.exporters.tables import Table, properties_of
from twin_plugin.maps.texturing import Piece, pieces_of

COMPONENTS = {"uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}
KINDS = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}
VERTICES, INDICES, CLAMP = 34962, 34963, 33071
Y_UP = [-(0.5**0.5), 0, 0, 0.5**0.5]
UNLIT = "KHR_materials_unlit"
LINEAR = np.interp(np.arange(256), (0, 255), (0, 1)) ** 2.2  # by the value in a photo


def linear_colours(colours: Array) -> Array:
    """(n, 4) from the (n, 3) of a photo, both as bytes."""
    return np.pad((255 * LINEAR[colours]).round(), ((0, 0), (0, 1)), constant_values=255).astype(np.uint8)


def mark_ribbons(mark: Crack, origin_m: Array, basis: Basis) -> tuple[Array, Array]:
    """Vertices and triangles on the photographed surface, clear of what simplifying has made of that."""
    lift_m = basis.light.spacing / 4
    branches = [branch.but(host_offset_m=[-lift_m] * len(branch.points_m)) for branch in mark.branches]
    ribbons = [ribbon(branch, np.array(branch.points_m) - origin_m) for branch in branches]
    return np.vstack(ribbons).reshape(-1, 3), strip_triangles(ribbons)


@dataclass
class Gltf:
    lists: dict[str, list[Any]] = field(default_factory=dict)
    data: bytearray = field(default_factory=bytearray)
    bands: dict[Band, int] = field(default_factory=dict)

    def add(self, name: str, /, **entry: Any) -> int:
        self.lists.setdefault(name, []).append(entry)
        return len(self.lists[name]) - 1

    def view(self, content: bytes, **more: int) -> int:
        at = len(self.data)
        self.data += content + bytes(-len(content) % 8)  # for tables of doubles
        return self.add("bufferViews", buffer=0, byteOffset=at, byteLength=len(content), **more)

    def accessor(self, values: Array, **more: Any) -> int:
        """Of (n,) indices, or of an (n, k) attribute."""
        kind, target = KINDS[values[0].size], INDICES if values.ndim == 1 else VERTICES
        view, component = self.view(values.tobytes(), target=target), COMPONENTS[values.dtype.name]
        return self.add("accessors", bufferView=view, componentType=component, count=len(values), type=kind, **more)

    def material(self, name: str, **look: Any) -> int:
        look = {"metallicFactor": 0, **look}
        return self.add("materials", name=name, pbrMetallicRoughness=look, doubleSided=True, extensions={UNLIT: {}})

    def primitive(self, vertices: Array, triangles: Array, material: int, **attributes: int) -> dict[str, Any]:
        positions = self.accessor(vertices, min=vertices.min(axis=0).tolist(), max=vertices.max(axis=0).tolist())
        return {
            "attributes": {"POSITION": positions, **attributes},
            "indices": self.accessor(triangles.ravel()),
            "material": material,
        }

    def piece(self, piece: Piece, basis: Basis) -> dict[str, Any]:
        if piece.file and piece.uv is not None:
            view = self.view(basis.workspace.inside(piece.file).read_bytes())
            sampler, image = (
                self.add("samplers", wrapS=CLAMP, wrapT=CLAMP),
                self.add("images", bufferView=view, mimeType="image/jpeg"),
            )
            material = self.material(
                piece.file, baseColorTexture={"index": self.add("textures", sampler=sampler, source=image)}
            )
            return self.primitive(piece.vertices, piece.triangles, material, TEXCOORD_0=self.accessor(piece.uv))
        assert piece.colours is not None
        colours = self.accessor(linear_colours(piece.colours), normalized=True)
        return self.primitive(piece.vertices, piece.triangles, self.material("Surface"), COLOR_0=colours)

    def mark(self, mark: Crack, origin_m: Array, basis: Basis, properties: dict[str, object]) -> int:
        if (band := band_of(mark)) not in self.bands:
            self.bands[band] = self.material(band.name, baseColorFactor=[*LINEAR[list(band.colour)].tolist(), 1])
        vertices, triangles = mark_ribbons(mark, origin_m, basis)
        primitive = self.primitive(vertices.astype(np.float32), triangles.astype(np.uint32), self.bands[band])
        mesh = self.add("meshes", name=mark.id, primitives=[primitive])
        return self.add("nodes", name=mark.id, mesh=mesh, extras=properties)

    def glb(self, root: int, **extensions: Any) -> bytes:
        """An extension that is None has nothing at the top level."""
        whole: dict[str, Any] = {
            "asset": {"version": "2.0", "generator": f"CrackTwin {version('cracktwin')}"},
            "extensionsUsed": [UNLIT, *extensions],
        }
        if stated := {name: content for name, content in extensions.items() if content}:
            whole["extensions"] = stated
        scenes = {"scene": 0, "scenes": [{"nodes": [root]}], "buffers": [{"byteLength": len(self.data)}]}
        text = json.dumps(whole | scenes | self.lists, separators=(",", ":")).encode()
        text += b" " * ((4 - len(text)) % 8)  # the data then starts at a multiple of 8
        head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(self.data), len(text), b"JSON")
        return b"".join([head, text, struct.pack("<I4s", len(self.data), b"BIN\0"), self.data])


def scene_glb(basis: Basis, record: Inspection, tables: Mapping[str, Table]) -> bytes:
    file, origin_m = Gltf(), np.array(record.frame.origin_m)
    pieces = [
        file.piece(piece, basis) for piece in pieces_of(basis.light, basis.arrays["light_sheets"], basis.setting.sheets)
    ]
    children = [file.add("nodes", name="Surface", mesh=file.add("meshes", name="Surface", primitives=pieces))]
    children += [
        file.mark(mark, origin_m, basis, own) for mark, own in zip(record.marks, properties_of(tables), strict=True)
    ]
    facts = {"date": record.date.isoformat(), **record.frame.model_dump()}
    return file.glb(file.add("nodes", name="Inspection", rotation=Y_UP, children=children, extras=facts))
