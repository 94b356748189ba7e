import datetime
import uuid
import zipfile
from pathlib import Path

import ifcopenshell
import ifcopenshell.api.aggregate
import ifcopenshell.api.context
import ifcopenshell.api.geometry
import ifcopenshell.api.owner
import ifcopenshell.api.project
import ifcopenshell.api.root
import ifcopenshell.api.spatial
import ifcopenshell.api.unit
import ifcopenshell.geom
import ifcopenshell.util.element
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.arrays import transformed
from schemas.errors import InputError
from schemas.frame import Frame
from schemas.geodesy import reproject
from schemas.inspection import Branch, Crack, Host, Inspection
from schemas.workspace import Workspace
from tests.helpers import findings, keeps_every_line
from twin_plugin.demo_flight.design import CRS, MAP_FROM_MODEL, design_ifc
from twin_plugin.demo_flight.structure import BOXES
from twin_plugin.exporters.ifc.additions import Additions, guid_of
from twin_plugin.exporters.ifc.writing import owners_file_with_cracks
from twin_plugin.exporters.tables import crack_table
from twin_plugin.model import caching, reading
from twin_plugin.model.geometry import tessellate
from twin_plugin.model.georeference import georeference_of
from twin_plugin.model.reading import parse, read_ifc
from twin_plugin.model.step import highest_number, with_statements

STRUCTURE = uuid.UUID(int=1)


def wall_ifc(schema, unit):
    api, model = ifcopenshell.api, ifcopenshell.api.project.create_file(schema)
    api.owner.add_person_and_organisation(model, api.owner.add_person(model), api.owner.add_organisation(model))
    api.owner.add_application(model)
    project, site, wall = (
        api.root.create_entity(model, kind, name="Name") for kind in ("IfcProject", "IfcSite", "IfcWall")
    )
    length = (
        api.unit.add_conversion_based_unit(model, unit)
        if unit == "foot"
        else api.unit.add_si_unit(model, "LENGTHUNIT", unit)
    )
    api.unit.assign_unit(model, [length])
    whole = api.context.add_context(model, "Model")
    body = api.context.add_context(model, "Model", "Body", "MODEL_VIEW", parent=whole)
    shape = api.geometry.add_wall_representation(model, body, length=3, height=2)
    api.geometry.assign_representation(model, wall, shape)
    api.geometry.edit_object_placement(model, wall)
    api.aggregate.assign_object(model, [site], project)
    api.spatial.assign_container(model, [wall], site)
    return model.to_string().encode()


def inspection_on(host, at_m):
    def crack(name, hosts, offset_m):
        points = np.linspace(at_m, np.add(at_m, (0.4, 0, 0.3)), 5).tolist()
        branch = Branch(
            points_m=points,
            width_mm=[0.5] * 5,
            width_sigma_mm=[0.1] * 5,
            normals=[(0, -1, 0)] * 5,
            host_offset_m=[offset_m] * 5,
        )
        figures = {"length_m": 0.5, "max_width_mm": 0.5, "max_width_sigma_mm": 0.1, "width_below_mm": None}
        photos = ["it's #1); é\\.JPG"]
        return Crack(
            id=name,
            ifc_guid=guid_of(STRUCTURE, name),
            host_guids=hosts,
            branches=[branch],
            confidence=0.9,
            photos=photos,
            **figures,
        )

    cracks = [crack("C-0001", [host.guid], -0.02), crack("C-0002", [], None)]
    return Inspection(
        structure_id=STRUCTURE,
        date=datetime.date(2026, 5, 1),
        frame=Frame(kind="model"),
        photos=[],
        cracks=cracks,
        hosts=[host],
    )


def add_cracks(tmp_path, path, **options):
    """The model with two cracks near its first element, checked for all that must hold for any file."""
    source = read_ifc(path)
    geometry = tessellate(source, 2)
    at_m = geometry.vertices_m[0]
    inspection = inspection_on(geometry.hosts[0], at_m)
    before, after = tmp_path / "before.ifc", tmp_path / "after.ifc"
    before.write_bytes(source.content)
    after.write_bytes(owners_file_with_cracks(source, inspection, **options))
    assert keeps_every_line(before.read_bytes(), after.read_bytes())
    assert len(findings(after)) == len(findings(before))

    model, settings = ifcopenshell.open(after), ifcopenshell.geom.settings()
    settings.set("use-world-coords", True)
    hosted, loose = (model.by_guid(crack.ifc_guid) for crack in inspection.cracks)
    shape = ifcopenshell.geom.create_shape(settings, hosted)
    ribbon_m = np.reshape(shape.geometry.verts, (-1, 3))
    assert ribbon_m.mean(axis=0) - at_m == pytest.approx((0.2, -0.02, 0.15), abs=0.04)
    assert ribbon_m[:, 1].max() < at_m[1] - 0.02  # in front of the modelled face, though the crack is behind it
    unit_m = ifcopenshell.util.unit.calculate_unit_scale(model)
    properties = ifcopenshell.util.element.get_pset(hosted, "CrackTwin_Crack")
    assert (properties["Length"] * unit_m, properties["MaxWidth"] * unit_m) == pytest.approx((0.5, 0.0005))
    assert model.by_type("IfcDocumentReference")[-1].Name == inspection.cracks[0].photos[0]
    assert loose.is_a("IfcBuildingElementProxy")
    return model, hosted, model.by_guid(geometry.hosts[0].guid)


@pytest.mark.parametrize(
    ("schema", "unit", "proxies"),
    [("IFC2X3", "MILLI", False), ("IFC4", "foot", False), ("IFC4X3", None, False), ("IFC4X3", None, True)],
)
def test_cracks_in_each_schema_and_unit(tmp_path, schema, unit, proxies):
    (tmp_path / "wall.ifc").write_bytes(wall_ifc(schema, unit))
    _model, crack, wall = add_cracks(tmp_path, tmp_path / "wall.ifc", proxies=proxies)
    if schema == "IFC4X3" and not proxies:
        assert (crack.is_a(), crack.PredefinedType, crack.ContainedInStructure) == ("IfcSurfaceFeature", "DEFECT", ())
        assert crack.AdheresToElement[0].RelatingElement == wall
    else:
        assert (crack.is_a(), crack.ObjectType) == ("IfcBuildingElementProxy", "Crack")
        assert crack in wall.ReferencedBy[0].RelatedObjects
        assert ifcopenshell.util.element.get_container(crack) == ifcopenshell.util.element.get_container(wall)
    assert not wall.IsDecomposedBy
    assert [host.guid for host in tessellate(read_ifc(tmp_path / "after.ifc"), 1).hosts] == [wall.GlobalId]


def test_tessellating_prints_nothing_and_is_done_once(shared, tmp_path, capfd, monkeypatch):
    source = read_ifc(shared / "data/ifc/pgsuper-girder-bridge.ifc")
    first = caching.geometry_of(source, Workspace(tmp_path / "a"), None, 2)
    assert capfd.readouterr() == ("", "")
    monkeypatch.delattr(caching, "tessellate")
    for folder in "ab":
        again = caching.geometry_of(source, Workspace(tmp_path / folder), Workspace(tmp_path / "a"), 2)
        assert (again.hosts, again.vertices_m.tolist()) == (first.hosts, first.vertices_m.tolist())


@given(st.text(max_size=30))
def test_any_text_stays_text(text):
    new = Additions(parse(Path("pier.ifc"), design_ifc()), STRUCTURE)
    number = int(new.add("IfcOrganization", Name=text.replace("\0", ""))[1:])
    assert parse(Path("pier.ifc"), new.spliced()).parsed.by_id(number).Name == text.replace("\0", "")


@given(st.lists(st.integers(1, 999_999_999), min_size=1), st.integers(1, 999_999_999))
def test_the_highest_number_is_found(numbers, known):
    for form in ("#{} =X('#9999999999');", "#1=X((#{},#1));"):
        assert highest_number("".join(map(form.format, numbers)).encode(), known) == max(known, *numbers)


def test_statements_are_told_from_strings_and_comments():
    content = b"#1=A('it''s; #2=B();');\r\n/* ; #2=B(); */ #2 = B(\n'/*');#3=C(1/2);\n#4=D();"
    assert with_statements(content, {2: b"#2=E();", 3: b""}) == content.split(b"#2 =")[0] + b"#2=E();#4=D();"


def test_what_the_parser_would_lose_is_kept():
    content = wall_ifc("IFC4X3", None).replace(b"IFC4X3_ADD2", b"IFC4X3").replace(b"'Name'", "'Vegg på brua'".encode())
    content = content.replace(b"ENDSEC;\nEND", b"#900=IFCVENDORTHING('x');\nENDSEC;\nEND").replace(b"\n", b"\r\n")
    source = parse(Path("wall.ifc"), content)
    [host] = tessellate(source, 1).hosts
    written = owners_file_with_cracks(source, inspection_on(host, (0, 0, 0)))
    assert host.name == "Vegg på brua"
    assert keeps_every_line(content, written)
    assert b"\r\n#901=" in written
    assert written.count(b"\n") == written.count(b"\r\n")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.ifc", design_ifc()[:2000], "cut off"),
        ("header.ifc", design_ifc()[:60], "cut off"),
        ("xml.ifc", b"<ifcXML/>", "not an IFC file"),
        ("old.ifc", design_ifc().replace(b"'IFC4'", b"'IFC2X2'"), "IFC2X3, IFC4, IFC4X3"),
        ("nameless.ifc", design_ifc().replace(f"'{BOXES[0].guid}'".encode(), b"$"), "has no GlobalId"),
        ("bad.ifczip", b"PK\x03\x04 and no more", "cannot be unpacked"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_models_name_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_ifc(tmp_path / name)


def test_an_archive_is_refused_by_its_unpacked_size(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "pier.IFCZIP", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/pier.ifc", design_ifc())
    assert read_ifc(tmp_path / "pier.IFCZIP").project.Name == "Demo pier"
    monkeypatch.setattr(reading, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked"):
        read_ifc(tmp_path / "pier.IFCZIP")


def test_a_map_conversion_is_followed_from_another_zone():
    points_m = np.array([(0, 0, 0), (8, -3, 2.0)])
    in_next_zone = reproject(transformed(MAP_FROM_MODEL, points_m), CRS, "EPSG:32632")
    model_from_map = georeference_of(parse(Path("pier.ifc"), design_ifc())).model_from("EPSG:32632", in_next_zone[0])
    assert transformed(model_from_map, in_next_zone) == pytest.approx(points_m, abs=0.03)


def test_real_map_conversions(shared):
    def of(name):
        return georeference_of(read_ifc(shared / "data/ifc" / name))

    assert of("sketchup-infra-bridge.ifc").map_from_model[:2, 3] == pytest.approx(
        (729_011.226, 9_063_960.608), abs=0.01
    )
    assert of("georeferenced-bridge-deck.ifc").grid_scale == pytest.approx(0.9996)
    assert of("archicad-fzk-haus.ifc") is None  # it has only a site's latitude and longitude


def test_a_name_in_the_schedule_is_no_formula():
    host = Host(guid="0" * 22, name='=HYPERLINK("x"),', ifc_class="IfcWall")
    assert (
        'C-0001,"\'=HYPERLINK(""x""),",IfcWall,0.5,0.5,0.1,'
        in crack_table(inspection_on(host, (0, 0, 0))).csv().decode()
    )


@pytest.mark.parametrize(
    "added",
    [
        "#9000=IFCLOCALPLACEMENT(#9000,$);",
        "".join(f"#{n}=IFCLOCALPLACEMENT(#{n + 1},$);" for n in range(9000, 10_100)) + "#10100=IFCLOCALPLACEMENT($,$);",
        "#9000=IFCBOOLEANRESULT(.UNION.,$,#9001);#9001=IFCBOOLEANRESULT(.UNION.,#9000,$);",
        "#9000=IFCMAPPEDITEM(#9001,$);#9001=IFCREPRESENTATIONMAP($,#9002);#9002=IFCSHAPEREPRESENTATION($,$,$,(#9000));",
    ],
    ids=["a ring", "a chain", "cuts", "mapped items"],
)
def test_a_model_that_is_nested_without_end_is_refused(added):
    head, end, tail = design_ifc().rpartition(b"ENDSEC")
    with pytest.raises(InputError, match=r"pier\.ifc: #9000 .* 1,000 deep"):
        parse(Path("pier.ifc"), head + added.encode() + end + tail)
