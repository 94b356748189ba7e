"""What we write, as other readers and the next inspection find it."""

import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import ifcopenshell
import ifcopenshell.api.pset
import ifcopenshell.util.element
import numpy as np
import pytest
import xmlschema
from defusedxml import ElementTree
from PIL import Image

import twin_plugin
from schemas.arrays import unit
from schemas.errors import InputError
from schemas.workspace import Workspace
from tests.helpers import findings, keeps_every_line
from tests.round_trips import WEB_IFC, a_year_later, ids_verdicts, inspection_of, web_ifc_error_m, written_again
from tests.test_ifc import wall_ifc
from twin_plugin.change.earlier import Earlier
from twin_plugin.change.history import with_held
from twin_plugin.exporters.bcf import Topics
from twin_plugin.exporters.ifc.writing import owners_file_with_cracks
from twin_plugin.exporters.viewpoints import viewpoints_of
from twin_plugin.model.geometry import LocalModel, tessellate
from twin_plugin.model.georeference import georeference_of
from twin_plugin.model.held import read_held
from twin_plugin.model.reading import parse, read_ifc

REAL_MODELS = [
    *("allplan-architectural", "archicad-fzk-haus", "archicad-schependomlaan-walls", "autocad-flyplasskrysset-bridge"),
    *("cypecad-concrete-frame", "georeferenced-bridge-deck", "pgsuper-girder-bridge", "revit-steel-and-concrete"),
    *("revit-wall-column-feet", "sketchup-infra-bridge", "tekla-concrete-bridge", "tekla-schependomlaan-balconies"),
]
needs_web_ifc = pytest.mark.skipif(not (WEB_IFC / "node_modules").exists(), reason="needs web-ifc: run 'make test'")


def cracked_wall(schema="IFC4", unit=None, count=4):
    source = parse(Path("wall.ifc"), wall_ifc(schema, unit))
    inspection = inspection_of(tessellate(source, 1), count, np.random.default_rng(0))
    return source.content, inspection, owners_file_with_cracks(source, inspection)


def held_by(content):
    return read_held(parse(Path("model.ifc"), content))


def lines_of(content, guid):
    """Of a crack, its shape and its properties."""
    model = ifcopenshell.file.from_string(content.decode())
    crack = model.by_guid(guid)
    numbers = {entity.id() for root in (crack, *crack.IsDefinedBy) for entity in model.traverse(root)}
    return [line for line in content.splitlines() if (n := re.match(rb"#(\d+)", line)) and int(n[1]) in numbers]


@needs_web_ifc
@pytest.mark.parametrize("name", REAL_MODELS)
def test_real_models_come_back_whole_twice(shared, tmp_path, owner, name):
    """The EXPRESS rules take minutes on these: `benchmarks/round_trips.py` runs them."""
    source, path = read_ifc(next((shared / "data/ifc").glob(f"{name}.*"))), tmp_path / "model.ifc"
    elements = [element for element in source.parsed.by_type("IfcElement") if not element.is_a("IfcFeatureElement")]
    hosts = [
        host.model_copy(update={"guid": elements[-n % len(elements)].GlobalId})
        for n, host in enumerate(owner.geometry.hosts)
    ]
    far_m = np.array([80_443, 1_240_477, 200])
    geometry = replace(owner.geometry, hosts=hosts, vertices_m=owner.geometry.vertices_m + far_m)
    first = inspection_of(geometry, 4, np.random.default_rng(0))
    first = first.model_copy(update={"elements": list({element.guid: element for element in first.elements}.values())})
    second = a_year_later(first, {"C-0001": "wider", "C-0004": "not_found"})
    path.write_bytes(written_again(owners_file_with_cracks(source, first), second))
    assert keeps_every_line(source.content, path.read_bytes())
    assert web_ifc_error_m(path, second) < 0.001
    (proxies, _), (features, _), (described, _) = verdicts = ids_verdicts(path)
    assert (proxies + features, described, sum(failed for _, failed in verdicts)) == (4, len(first.elements), 0)
    (tmp_path / "before.ifc").write_bytes(source.content)
    assert len(findings(path, express_rules=False)) == len(findings(tmp_path / "before.ifc", express_rules=False))


@pytest.mark.parametrize(("schema", "unit"), [("IFC2X3", "MILLI"), ("IFC4", "foot"), ("IFC4X3", None)])
def test_a_second_inspection_updates_what_it_saw_and_leaves_the_rest(tmp_path, schema, unit):
    original, first, once = cracked_wall(schema, unit)
    assert held_by(once).inspection.cracks == first.cracks
    second = a_year_later(first, {"C-0001": "wider"})
    twice = written_again(once, second)
    assert keeps_every_line(original, twice)
    assert held_by(twice).inspection.cracks == [second.cracks[0], *first.cracks[1:]]
    assert lines_of(twice, first.cracks[1].ifc_guid) == lines_of(once, first.cracks[1].ifc_guid)
    thrice = written_again(twice, second)
    assert abs(thrice.count(b"\n") - twice.count(b"\n")) < 10
    (tmp_path / "model.ifc").write_bytes(written_again(thrice, second, proxies=True))
    assert findings(tmp_path / "model.ifc") == []
    model = ifcopenshell.open(tmp_path / "model.ifc")
    grown = model.by_guid(first.cracks[0].ifc_guid)
    assert ifcopenshell.util.element.get_pset(grown, "CrackTwin_Crack", "WidthBand") == "5 mm or more"
    assert sorted(len(link.RelatedObjects) for link in model.by_type("IfcRelAssignsToGroup")) == [1, 4]
    assert (len(grown.IsDefinedBy), len(model.by_type("IfcWall")[0].IsDefinedBy)) == (3, 1)


@pytest.mark.parametrize("schema", ["IFC4", "IFC4X3"])
def test_what_the_owner_attached_to_a_crack_stays_through_a_resave_and_a_merge(tmp_path, schema):
    _, first, once = cracked_wall(schema)
    model = ifcopenshell.file.from_string(once.decode())
    (own := model.by_guid(first.cracks[0].ifc_guid)).Description = "Watch"
    model.createIfcPresentationLayerAssignment("Defects", None, own.Representation.Representations[:1])
    for crack in first.cracks[:2]:
        repair = ifcopenshell.api.pset.add_pset(model, model.by_guid(crack.ifc_guid), "Repairs")
        ifcopenshell.api.pset.edit_pset(model, repair, properties={"Order": crack.id})
    later = a_year_later(first, {"C-0001": "wider"})
    merged = later.cracks[0].model_copy(update={"merged_ids": ["C-0002", "C-0003"]})
    later = later.model_copy(update={"cracks": [merged, later.cracks[3]]})
    (tmp_path / "model.ifc").write_bytes(
        written_again(model.to_string().encode().replace(b"'Name'", rb"'\S\' 5'", 1), later)
    )
    assert findings(tmp_path / "model.ifc") == []
    source = read_ifc(tmp_path / "model.ifc")
    proxies = [element for element in source.parsed.by_type("IfcElement") if not element.is_a("IfcWall")]
    own = source.parsed.by_guid(first.cracks[0].ifc_guid)
    assert (own.Description, own.Representation.Representations[0].LayerAssignments[0].Name) == ("Watch", "Defects")
    assert {e.Name: (e.ObjectType, ifcopenshell.util.element.get_pset(e, "Repairs", "Order")) for e in proxies} == {
        "Crack C-0001": ("Crack", "C-0001"),
        "Crack C-0002": ("Merged crack", "C-0002"),
        "Crack C-0004": ("Crack", None),
    }
    assert ([crack.id for crack in read_held(source).inspection.cracks], tessellate(source, 1).bodiless) == (
        ["C-0001", "C-0004"],
        [],
    )


def test_held_cracks_move_with_the_model_and_a_damaged_record_is_refused():
    _, first, once = cracked_wall()
    model = ifcopenshell.file.from_string(once.decode())
    location = model.by_guid(first.cracks[0].ifc_guid).ObjectPlacement.RelativePlacement.Location
    location.Coordinates = np.add(location.Coordinates, (100, 0, 0)).tolist()
    moved_m = held_by(model.to_string().encode()).inspection.cracks[0].branches[0].points_m
    assert moved_m == pytest.approx(np.add(first.cracks[0].branches[0].points_m, (100, 0, 0)))
    for crack in first.cracks[1:]:
        location = model.by_guid(crack.ifc_guid).ObjectPlacement.RelativePlacement.Location
        location.Coordinates = np.add(location.Coordinates, (100, 0, 0)).tolist()
    both = with_held(Earlier.of(Path("2026"), first, None), Path("m.ifc"), held_by(model.to_string().encode()), None)
    assert both.inspection.cracks[0].branches[0].points_m == pytest.approx(np.array(moved_m), abs=1e-4)
    with pytest.raises(InputError, match="without their property set"):
        held_by(once.replace(b"CrackTwin_", b"Gone"))
    with pytest.raises(InputError, match=r"model\.ifc: a CrackTwin_Record is damaged"):
        held_by(once.replace(b"IFCTEXT('eA", b"IFCTEXT('xx", 1))
    with pytest.raises(InputError, match="without their property set"):
        held_by(once.replace(b"CrackTwin_Record", b"Gone"))


def test_a_model_and_an_earlier_folder_lose_nothing_to_each_other(tmp_path):
    _, first, once = cracked_wall()
    second, other = (a_year_later(first, {name: "wider"}) for name in ("C-0001", "C-0002"))

    def history(content, previous):
        earlier = previous and Earlier.of(Path("2026"), previous, None)
        found = with_held(earlier, tmp_path / "model.ifc", held_by(content), Workspace(tmp_path / "out"))
        return found.inspection.cracks[0].change

    twice = written_again(once, second)
    assert [history(once, None), history(once, second), history(twice, first)] == [None, "wider", "wider"]
    with pytest.raises(InputError, match="each hold cracks or findings that the other lacks"):
        history(twice, other)


def test_the_specification_fails_a_crack_that_lacks_a_property(tmp_path):
    (tmp_path / "model.ifc").write_bytes(cracked_wall()[2].replace(b"'Confidence'", b"'Other'", 1))
    assert ids_verdicts(tmp_path / "model.ifc")[0] == (4, 1)


@needs_web_ifc
def test_the_cracks_only_file_lies_on_the_model(demo, owner):
    inspection, source = twin_plugin.load(demo), read_ifc(demo / "cracks.ifc")
    assert max(web_ifc_error_m(demo / name, inspection) for name in ("model.ifc", "cracks.ifc")) < 0.001
    assert (findings(demo / "cracks.ifc"), ids_verdicts(demo / "cracks.ifc")[0]) == ([], (6, 0))
    assert georeference_of(source).map_from_model == pytest.approx(owner.georeference.map_from_model)
    hosts = [
        ifcopenshell.util.element.get_pset(e, "CrackTwin_Crack", "Host") for e in source.parsed.by_type("IfcElement")
    ]
    assert hosts == [crack.host_guids[0] for crack in inspection.cracks]


def topics_in(archive):
    """Each topic's markup, viewpoint and folder."""
    for name in (name for name in archive.namelist() if name.endswith("/markup.bcf")):
        folder = name.split("/")[0]
        yield *(ElementTree.fromstring(archive.read(f"{folder}/{n}")) for n in ("markup.bcf", "viewpoint.bcfv")), folder


def test_each_topic_looks_at_its_crack(demo, owner):
    archive, model = zipfile.ZipFile(demo / "cracks.bcf"), LocalModel(owner.geometry, np.zeros(3))
    for crack, (markup, view, folder) in zip(twin_plugin.load(demo).cracks, topics_in(archive), strict=True):
        assert (markup.find("Topic").get("Guid"), crack.id in markup.findtext("Topic/Title")) == (folder, True)
        assert [own.get("IfcGuid") for own in view.iter("Component")] == [crack.ifc_guid, *crack.host_guids]
        eye_m, direction, up = (np.array([float(v.text) for v in own]) for own in view.find("PerspectiveCamera")[:3])
        points_m = np.vstack([branch.points_m for branch in crack.branches])
        assert (unit(points_m - eye_m) @ direction).min() > np.cos(np.radians(30))
        assert model.caster.in_sight(eye_m, points_m, 0.03).mean() > 0.9
        assert (direction @ up, up[2] > 0.5) == (pytest.approx(0, abs=1e-5), True)
        snapshot = Image.open(io.BytesIO(archive.read(f"{folder}/{markup.findtext('Viewpoints/Snapshot')}")))
        assert np.ptp(np.asarray(snapshot.convert("RGB"), int), axis=2).max() > 120  # the outline's colour


def test_topics_are_valid_with_any_name_and_grade(shared, demo, owner):
    hosts = [host.model_copy(update={"name": "<script>&\x07 桥墩"}) for host in owner.geometry.hosts]
    inspection = inspection_of(replace(owner.geometry, hosts=hosts), 3, np.random.default_rng(0))
    inspection = a_year_later(inspection, {"C-0002": "not_found"})
    viewpoints = viewpoints_of(inspection.cracks, LocalModel(owner.geometry, np.zeros(3)))
    made = zipfile.ZipFile(io.BytesIO(Topics(inspection, "0" * 22, np.zeros(3)).archive(viewpoints, {})))
    topics = [markup.find("Topic") for markup, _, _ in topics_in(made)]
    assert [topic.findtext("Priority") for topic in topics] == [
        *(c.grade.label for c in inspection.cracks[:2]),
        "not graded",
    ]
    assert [topic.get("TopicStatus") for topic in topics] == ["Open", "Closed", "Open"]
    assert [topics[n].findtext("Title") for n in (0, 2)] == [
        "Crack C-0001 on <script>& 桥墩",
        "Crack C-0003 on no element",
    ]
    folder = shared / "data/field-files/bcf/schemas-2.1"
    names = {".version": "version", ".bcfp": "project", ".bcf": "markup", ".bcfv": "visinfo"}
    schemas = {suffix: xmlschema.XMLSchema(folder / f"{name}.xsd") for suffix, name in names.items()}
    for archive in (made, zipfile.ZipFile(demo / "cracks.bcf")):
        extended = xmlschema.XMLSchema(archive.read("extensions.xsd").decode(), base_url=str(folder))
        for name in (name for name in archive.namelist() if Path(name).suffix in schemas):
            for schema in [schemas[Path(name).suffix], *[extended] * name.endswith(".bcf")]:
                schema.validate(io.BytesIO(archive.read(name)))
