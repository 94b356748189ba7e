"""A crack's geometry: a ribbon just proud of its host's face, and the true centre line."""

from functools import cache

import numpy as np

from schemas.arrays import Array, unit
from schemas.inspection import Branch, Crack
from schemas.polylines import length_of, tangents
from twin_plugin.exporters.bands import Band, band_of
from twin_plugin.exporters.ifc.additions import Additions, Entity, Step
from twin_plugin.model.held import origin_of

RIBBON_M = 0.012  # wide enough to see from a few metres, or
RIBBON_STEPS = 1.0  # as wide as the centre line's points are apart, where the photos were taken from afar
PROUD_SHARE = 0.25  # of the ribbon's width
DECIMALS_M = 5
TRIANGLE_2X3 = "#%d=IFCPOLYLOOP((#%d,#%d,#%d));\n#%d=IFCFACEOUTERBOUND(#%d,.T.);\n#%d=IFCFACE((#%d));\n"


def ribbon(branch: Branch, points: Array) -> Array:
    """(n, 2, 3) points on the two edges, about as far apart as it is wide.

    The design's face is followed, so that it never swallows the crack.
    """
    normals = np.array(branch.normals or [(0, 0, 1)] * len(points), float)
    offset_m = np.array(branch.host_offset_m or [None] * len(points), float)
    known, step_m = np.flatnonzero(np.isfinite(offset_m)), max(length_of(points) / (len(points) - 1), 1e-9)
    width_m = max(RIBBON_M, RIBBON_STEPS * step_m)
    kept = np.r_[0 : len(points) - 1 : int(width_m / step_m + 0.5), len(points) - 1]
    offset_m = np.interp(kept, known, offset_m[known]) if len(known) else np.zeros(len(kept))
    normals = unit(normals[np.maximum(kept - 1, 0)] + normals[kept] + normals[np.minimum(kept + 1, kept[-1])])
    middle = points[kept] + (PROUD_SHARE * width_m - offset_m)[:, None] * normals
    across = unit(np.cross(normals, tangents(points[kept]))) * width_m / 2
    return np.stack([middle - across, middle + across], axis=1)


def strip_triangles(ribbons: list[Array]) -> Array:
    """The (m, 3) triangles on the points of all those ribbons, end to end."""
    ends = np.cumsum([len(edges) for edges in ribbons])
    return (2 * np.delete(np.arange(ends[-1]), ends - 1)[:, None, None] + np.array([(0, 2, 1), (1, 2, 3)])).reshape(
        -1, 3
    )


def filled(form: str, rows: Array, between: str = "") -> str:
    """The form once for each of (n, k) rows."""
    return between.join([form] * len(rows)) % tuple(rows.ravel().tolist())


def references(numbers: Array) -> Step:
    return Step(f"({filled('#%d', numbers, ',')})")


def representations_of(crack: Entity | None) -> list[Entity]:
    """Its body and its axis, if it still has those two. They are rewritten in place, to stay on their layers."""
    own = list(crack.Representation.Representations) if crack and crack.Representation else []
    return own if [shape.RepresentationIdentifier for shape in own] == ["Body", "Axis"] else []


class Shapes:
    """The file's world coordinates are the record's less `less_m`."""

    def __init__(self, additions: Additions, less_m: Array) -> None:
        self.new, self.less_m = additions, less_m
        self.body, self.axis = additions.subcontext("Body", "MODEL_VIEW"), additions.subcontext("Axis", "GRAPH_VIEW")
        self.style = cache(self.new_style)
        self.point = "({0},{0},{0})".format(f"%.{max(1, DECIMALS_M + round(np.log10(additions.unit_m)))}f")

    def new_style(self, band: Band) -> Step:
        add = self.new.add
        colour = add("IfcColourRgb", None, *(round(channel / 255, 4) for channel in band.colour))
        style = add("IfcSurfaceStyle", f"Crack, {band.name}", Step(".BOTH."), [add("IfcSurfaceStyleShading", colour)])
        return add("IfcPresentationStyleAssignment", [style]) if self.new.is_2x3 else style

    def point_list(self, points_m: Array) -> Step:
        return self.new.add("IfcCartesianPointList3D", Step(f"({filled(self.point, points_m / self.new.unit_m, ',')})"))

    def points(self, points_m: Array) -> Array:
        """An entity for each, as IFC2X3 needs. Their (n,) numbers."""
        numbers = self.new.next_number + np.arange(len(points_m))
        rows = np.column_stack([numbers, points_m / self.new.unit_m])
        self.new.block(len(rows), filled(f"#%d=IFCCARTESIANPOINT({self.point});\n", rows))
        return numbers

    def faces(self, vertices_m: Array, triangles: Array) -> Step:
        add = self.new.add
        if not self.new.is_2x3:
            index = Step(f"({filled('(%d,%d,%d)', triangles + 1, ',')})")
            return add("IfcTriangulatedFaceSet", self.point_list(vertices_m), Closed=False, CoordIndex=index)
        corners = self.points(vertices_m)[triangles]
        loops = self.new.next_number + 3 * np.arange(len(triangles))
        rows = np.column_stack([loops, corners, loops + 1, loops, loops + 2, loops + 1])
        self.new.block(3 * len(rows), filled(TRIANGLE_2X3, rows))
        return add("IfcShellBasedSurfaceModel", [add("IfcOpenShell", references(loops + 2))])

    def curve(self, points_m: Array) -> Step:
        if self.new.is_2x3:
            return self.new.add("IfcPolyline", references(self.points(points_m)))
        return self.new.add("IfcIndexedPolyCurve", self.point_list(points_m))

    def body_of(self, faces: Step, replacing: Entity | None = None) -> Step:
        kind = "SurfaceModel" if self.new.is_2x3 else "Tessellation"
        return self.new.add("IfcShapeRepresentation", self.body, "Body", kind, [faces], replacing=replacing)

    def placed_at(self, origin_m: Array) -> Step:
        location = Step(filled(self.point, (origin_m - self.less_m)[None] / self.new.unit_m))
        return self.new.add(
            "IfcLocalPlacement", None, self.new.add("IfcAxis2Placement3D", self.new.add("IfcCartesianPoint", location))
        )

    def of_surface(self, vertices_m: Array, triangles: Array) -> tuple[Step, Step]:
        """The placement and shape of those triangles, with only the vertices that they use."""
        used, triangles = np.unique(triangles, return_inverse=True)
        origin_m = vertices_m[used].mean(axis=0).round(3)
        body = self.body_of(self.faces(vertices_m[used] - origin_m, triangles.reshape(-1, 3)))
        return self.placed_at(origin_m), self.new.add("IfcProductDefinitionShape", Representations=[body])

    def of_crack(self, crack: Crack, existing: Entity | None = None) -> tuple[Step, Step]:
        """Its placement and shape."""
        add, origin_m = self.new.add, origin_of(crack)
        lines = [np.array(branch.points_m) - origin_m for branch in crack.branches]
        ribbons = [*map(ribbon, crack.branches, lines)]
        faces = self.faces(np.vstack(ribbons).reshape(-1, 3), strip_triangles(ribbons))
        add("IfcStyledItem", faces, [self.style(band_of(crack))])
        curves = [*map(self.curve, lines)]
        kind, items = (
            ("GeometricCurveSet", [add("IfcGeometricCurveSet", curves)]) if self.new.is_2x3 else ("Curve3D", curves)
        )
        old_body, old_axis = representations_of(existing) or (None, None)
        both = [
            self.body_of(faces, old_body),
            add("IfcShapeRepresentation", self.axis, "Axis", kind, items, replacing=old_axis),
        ]
        whole = existing.Representation if existing and old_body else None
        return self.placed_at(origin_m), add("IfcProductDefinitionShape", Representations=both, replacing=whole)
