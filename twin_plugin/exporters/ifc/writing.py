"""`model.ifc`: the owner's file with the cracks added, or a new one with the photographed surface."""

from pathlib import Path

import numpy as np
import open3d as o3d

from schemas.inspection import Inspection
from schemas.mesh import Mesh
from twin_plugin.exporters.ifc.additions import Additions
from twin_plugin.exporters.ifc.blank import blank_project, put_on_map
from twin_plugin.exporters.ifc.cracks import add_cracks
from twin_plugin.exporters.ifc.properties import describe_element
from twin_plugin.exporters.ifc.shapes import Shapes
from twin_plugin.model.reading import IfcSource, parse

SURFACE_TRIANGLES = 150_000  # about what BIM viewers open without a wait


def owners_file_with_cracks(source: IfcSource, inspection: Inspection, *, proxies: bool = False) -> bytes:
    new = Additions(source, inspection.structure_id)
    add_cracks(new, Shapes(new), inspection, np.zeros(3), proxies=proxies)
    for summary in inspection.elements:
        if summary.guid and (summary.cracks or (summary.coverage and summary.coverage.share_inspected)):
            describe_element(new, new.model.by_guid(summary.guid), summary, inspection)
    return new.spliced()


def simplified(mesh: Mesh) -> o3d.geometry.TriangleMesh:
    surface = o3d.geometry.TriangleMesh(
        o3d.utility.Vector3dVector(mesh.vertices.astype(float)), o3d.utility.Vector3iVector(mesh.triangles)
    )
    if len(mesh.triangles) > SURFACE_TRIANGLES:  # a cube that the surface crosses leaves about three
        surface = surface.simplify_vertex_clustering(np.sqrt(3 * surface.get_surface_area() / SURFACE_TRIANGLES))
    return surface.remove_degenerate_triangles().remove_unreferenced_vertices()


def new_file_with_cracks(inspection: Inspection, mesh: Mesh) -> bytes:
    """`mesh` is less the frame's origin. On a map so is the file, whose map conversion adds the origin back."""
    frame, origin_m = inspection.frame, np.array(inspection.frame.origin_m)
    model = blank_project(
        "Crack inspection" + (", not to scale" if frame.kind == "unscaled" else ""), inspection.structure_id
    )
    if frame.crs:
        put_on_map(model, frame.crs, frame.origin_m)
    less_m = origin_m if frame.crs else np.zeros(3)
    new = Additions(parse(Path("model.ifc"), model.to_string().encode()), inspection.structure_id)
    shapes, surface = Shapes(new), simplified(mesh)
    body = shapes.body_of(shapes.faces(np.asarray(surface.vertices), np.asarray(surface.triangles)))
    element = new.rooted(
        "IfcBuildingElementProxy",
        "surface",
        Name="Photographed surface",
        ObjectType="Photographed surface",
        ObjectPlacement=shapes.placed_at(origin_m - less_m),
        Representation=new.add("IfcProductDefinitionShape", Representations=[body]),
    )
    site = new.model.by_type("IfcSite")[0]
    new.rooted("IfcRelContainedInSpatialStructure", "surface", RelatingStructure=site, RelatedElements=[element])
    add_cracks(new, shapes, inspection, less_m, proxies=True)
    return new.spliced()
