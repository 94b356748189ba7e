"""Concrete members with known cracks, as an inspection's folder, and what the handbooks say of them."""

import datetime
import uuid

import ifcopenshell.api.aggregate
import ifcopenshell.api.context
import ifcopenshell.api.feature
import ifcopenshell.api.geometry
import ifcopenshell.api.material
import ifcopenshell.api.root
import numpy as np
from ifcopenshell.util.shape_builder import ShapeBuilder
from scipy.integrate import quad

from schemas.arrays import affine, transformed
from schemas.frame import Frame
from schemas.inspection import Branch, Crack, Inspection
from schemas.polylines import length_of, resampled
from twin_plugin.exporters.ifc.additions import guid_of
from twin_plugin.exporters.ifc.blank import blank_project

IDENTITY = uuid.UUID(int=8)
MODULUS, POISSON, DENSITY, STEEL = 22e9 * 3.8**0.3, 0.2, 2500, 200e9  # C30/37
LOAD_N = 100e3
BOTTOM, TOP, FRONT, BACK = (0, 0, -1), (0, 0, 1), (0, -1, 0), (0, 1, 0)


class Specimen:
    """Everything is given in its own coordinates, and `pose` puts it in the model."""

    def __init__(self, pose=None):
        self.pose = np.eye(4) if pose is None else pose
        self.model, self.cracks, self.guids = blank_project("Specimen", IDENTITY), [], []
        parent = self.model.by_type("IfcGeometricRepresentationContext")[0]
        self.body = ifcopenshell.api.context.add_context(self.model, "Model", "Body", "MODEL_VIEW", parent=parent)
        self.builder = ShapeBuilder(self.model)

    def element(self, ifc_class, name, item, corner=(0, 0, 0)):
        element = ifcopenshell.api.root.create_entity(self.model, ifc_class, name=name)
        element.GlobalId = guid_of(IDENTITY, f"{name}{element.id()}")
        if item:
            shape = self.builder.get_representation(self.body, [item])
            ifcopenshell.api.geometry.assign_representation(self.model, element, shape)
        place = self.pose @ affine(np.eye(3), np.array(corner, float))
        ifcopenshell.api.geometry.edit_object_placement(self.model, element, place)
        return element

    def box(self, sides, ifc_class="IfcBeam", name="Member", corner=(0, 0, 0), material="Concrete C30/37"):
        element = self.element(
            ifc_class, name, self.builder.extrude(self.builder.rectangle(sides[:2]), sides[2]), corner
        )
        if material and ifc_class != "IfcOpeningElement":
            stuff = ifcopenshell.api.material.add_material(self.model, material)
            ifcopenshell.api.material.assign_material(self.model, [element], material=stuff)
        self.guids.append(element.GlobalId)
        return element

    def opening(self, element, sides, corner):
        hole = self.box(sides, "IfcOpeningElement", "Opening", corner)
        ifcopenshell.api.feature.add_feature(self.model, hole, element)

    def bar(self, points, diameter):
        solid = self.builder.create_swept_disk_solid(self.builder.polyline(points), diameter / 2)
        self.element("IfcReinforcingBar", "Bar", solid).NominalDiameter = diameter

    def crack(self, *stretches, width_mm=1.0, **figures):
        """Each stretch is a normal and the corners of a line."""
        branches = []
        for normal, *corners in stretches:
            points = transformed(self.pose, resampled(np.array(corners, float), 0.005))
            lists = {"width_mm": width_mm, "width_sigma_mm": width_mm and 0.05, "normals": self.pose[:3, :3] @ normal}
            branches.append(Branch(points_m=points, **{name: [value] * len(points) for name, value in lists.items()}))
        name = f"C-{len(self.cracks) + 1:04}"
        known = {"max_width_mm": width_mm, "max_width_sigma_mm": width_mm and 0.05, "width_below_mm": None} | figures
        length_m = sum(length_of(np.array(branch.points_m)) for branch in branches)
        self.cracks.append(
            Crack(
                id=name,
                ifc_guid=guid_of(IDENTITY, name),
                host_guids=self.guids,
                branches=branches,
                length_m=length_m,
                confidence=1,
                photos=[],
                **known,
            )
        )

    def bending_crack(self, x, breadth, height, width_mm=1.0):
        """Across the soffit and up both sides."""
        sides = [(normal, (x, y, 0), (x, y, height)) for normal, y in ((FRONT, 0), (BACK, breadth))]
        self.crack((BOTTOM, (x, 0, 0), (x, breadth, 0)), *sides, width_mm=width_mm)

    def saved(self, folder, kind="model"):
        folder.mkdir(parents=True, exist_ok=True)
        self.model.write(str(folder / "model.ifc"))
        record = Inspection(
            structure_id=IDENTITY, date=datetime.date(2027, 1, 2), frame=Frame(kind=kind), photos=[], cracks=self.cracks
        )
        (folder / "inspection.json").write_text(record.model_dump_json())
        return folder


def compliance(response):
    """In metres for each newton."""
    return 1e-6 / response.stiffness_kn_per_mm


def added_compliance(analysis, number=0):
    return compliance(analysis.cracked[number].response) - compliance(analysis.sound)


def cantilever_theory(length, breadth, depth):
    """The deflection in mm, and the lowest frequency."""
    flexure = MODULUS * breadth * depth * min(breadth, depth) ** 2 / 12
    frequency = 1.8751**2 / (2 * np.pi * length**2) * np.sqrt(flexure / (DENSITY * breadth * depth))
    return 1000 * LOAD_N * length**3 / (3 * MODULUS * breadth * depth**3 / 12), frequency


def edge_crack_rotation(share, breadth, depth):
    """For a unit moment, in plane stress, from Tada's stress intensity of an edge crack in pure bending."""

    def factor(a):
        angle = np.pi * a / 2
        return np.sqrt(np.tan(angle) / angle) * (0.923 + 0.199 * (1 - np.sin(angle)) ** 4) / np.cos(angle)

    integral = quad(lambda a: a * factor(a) ** 2, 0, share)[0]
    return 72 * np.pi / (MODULUS * breadth * depth**2) * integral


def cracked_section_share(breadth, depth, steel_m2, inset):
    """The cracked transformed section's stiffness, over the plain section's."""
    lever, steel = depth - inset, steel_m2 * STEEL / MODULUS
    pressed = max(np.roots([breadth / 2, steel, -steel * lever]))
    return (breadth * pressed**3 / 3 + steel * (lever - pressed) ** 2) / (breadth * depth**3 / 12)
