"""The owner's IFC model of the pier, and where it stands on the map."""

from collections.abc import Iterable

import ifcopenshell.api.context
import ifcopenshell.api.geometry
import ifcopenshell.api.root
import ifcopenshell.api.spatial
import numpy as np
from scipy.spatial.transform import Rotation

from schemas.arrays import affine
from twin_plugin.demo_flight.structure import BOXES, IDENTITY, Box
from twin_plugin.exporters.ifc.blank import blank_project, put_on_map

CRS = "EPSG:32633"
MAP_FROM_MODEL = affine(
    Rotation.from_euler("z", 25, degrees=True).as_matrix(), np.array([512_340.0, 5_401_260.0, 310.0])
)


def design_ifc(boxes: Iterable[Box] = BOXES) -> bytes:
    model = blank_project("Demo pier", IDENTITY)
    put_on_map(model, CRS, tuple(MAP_FROM_MODEL[:3, 3].tolist()), tuple(MAP_FROM_MODEL[:2, 0]))
    parent = model.by_type("IfcGeometricRepresentationContext")[0]
    body = ifcopenshell.api.context.add_context(model, "Model", "Body", "MODEL_VIEW", parent=parent)
    for box in boxes:
        element = ifcopenshell.api.root.create_entity(model, box.ifc_class, name=box.name)
        element.GlobalId = box.guid
        length, thickness, height = np.subtract(box.high, box.low).tolist()
        shape = ifcopenshell.api.geometry.add_wall_representation(
            model, body, length=length, height=height, thickness=thickness
        )
        ifcopenshell.api.geometry.assign_representation(model, element, shape)
        ifcopenshell.api.geometry.edit_object_placement(model, element, affine(np.eye(3), np.array(box.low)))
        ifcopenshell.api.spatial.assign_container(model, [element], model.by_type("IfcSite")[0])
    return model.to_string().encode()
