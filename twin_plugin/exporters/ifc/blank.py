"""An IFC4 project in metres that has a site and nothing else."""

from uuid import UUID

import ifcopenshell
import ifcopenshell.api.aggregate
import ifcopenshell.api.context
import ifcopenshell.api.georeference
import ifcopenshell.api.project
import ifcopenshell.api.root
import ifcopenshell.api.unit
from pyproj import CRS

from twin_plugin.exporters.ifc.additions import guid_of


def blank_project(name: str, identity: UUID) -> ifcopenshell.file:
    model = ifcopenshell.api.project.create_file("IFC4")
    model.header.file_name.name, model.header.file_name.originating_system = "model.ifc", "CrackTwin"
    project = ifcopenshell.api.root.create_entity(model, "IfcProject", name=name)
    units = [ifcopenshell.api.unit.add_si_unit(model, kind) for kind in ("LENGTHUNIT", "PLANEANGLEUNIT")]
    ifcopenshell.api.unit.assign_unit(model, units)
    ifcopenshell.api.context.add_context(model, "Model")
    site = ifcopenshell.api.root.create_entity(model, "IfcSite", name="Site")
    ifcopenshell.api.aggregate.assign_object(model, [site], project)
    for entity in model.by_type("IfcRoot"):
        entity.GlobalId = guid_of(identity, entity.is_a())
    return model


def put_on_map(
    model: ifcopenshell.file,
    crs: str,
    origin_m: tuple[float, ...],
    x_axis: tuple[float, float] = (1, 0),
    scale: float = 1.0,
) -> None:
    """Say where the model's origin is on the map, and which way its x axis points there."""
    metre = next(unit for unit in model.by_type("IfcSIUnit") if unit.UnitType == "LENGTHUNIT")
    named = {"Name": crs} if CRS(crs).to_authority() else {"Name": "Custom", "Description": crs}
    conversion = dict(zip(("Eastings", "Northings", "OrthogonalHeight"), origin_m, strict=True))
    conversion |= {"XAxisAbscissa": float(x_axis[0]), "XAxisOrdinate": float(x_axis[1]), "Scale": scale}
    ifcopenshell.api.georeference.add_georeferencing(model)
    ifcopenshell.api.georeference.edit_georeferencing(model, conversion, named | {"MapUnit": metre})
