"""`cracks.ids`: what our IFC files say of each crack and each inspected element, as an IDS 1.0 specification."""

from collections.abc import Iterable
from importlib.metadata import version

from twin_plugin.exporters.ifc.properties import DATE, ELEMENT_SET, OF_CRACKS, OF_ELEMENTS, PROPERTIES
from twin_plugin.exporters.markup import XML_SCHEMA, Node, document, node
from twin_plugin.model.held import CRACK_SET

SCHEMAS = "IFC2X3 IFC4 IFC4X3_ADD2"
NAMESPACES = {"xmlns": "http://standards.buildingsmart.org/IDS", **XML_SCHEMA}


def value(tag: str, text: str) -> Node:
    return node(tag, [node("simpleValue", text)])


def facet(property_set: str, name: str, **attributes: str) -> Node:
    return node("property", [value("propertySet", property_set), value("baseName", name)], **attributes)


def requirement(property_set: str, name: str) -> Node:
    """A date has no type here, since IFC2X3 has none for it."""
    kind = PROPERTIES[name]
    data_type = {} if kind.ifc_type == DATE else {"dataType": kind.ifc_type.upper()}
    cardinality = "required" if kind.is_required else "optional"
    return facet(property_set, name, cardinality=cardinality, instructions=kind.meaning, **data_type)


def specification(name: str, schemas: str, applies_to: list[Node], property_set: str, names: Iterable[str]) -> Node:
    """A file with nothing that it applies to passes, as an inspection may find no crack."""
    applicability = node("applicability", applies_to, minOccurs="0", maxOccurs="unbounded")
    requirements = node("requirements", [requirement(property_set, name) for name in names])
    return node("specification", [applicability, requirements], name=name, ifcVersion=schemas)


def specification_ids() -> bytes:
    def cracks_as(ifc_class: str, name: str, schemas: str) -> Node:
        is_crack = node("attribute", [value("name", "ObjectType"), value("value", "Crack")])
        applies_to = [node("entity", [value("name", ifc_class)]), is_crack]
        return specification(name, schemas, applies_to, CRACK_SET, OF_CRACKS)

    specifications = [
        cracks_as("IFCBUILDINGELEMENTPROXY", "Cracks as proxies", SCHEMAS),
        cracks_as("IFCSURFACEFEATURE", "Cracks as surface features", "IFC4X3_ADD2"),
        specification("Inspected elements", SCHEMAS, [facet(ELEMENT_SET, "InspectionDate")], ELEMENT_SET, OF_ELEMENTS),
    ]
    info = node("info", [node("title", "CrackTwin's cracks"), node("version", version("cracktwin"))])
    return document(node("ids", [info, node("specifications", specifications)], **NAMESPACES))
