"""The whole job on the rendered flight, against its truth."""

import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import ifcopenshell
import ifcopenshell.util.element
import ifcopenshell.util.geolocation
import ifcopenshell.util.placement
import jsonschema
import numpy as np
import pycolmap
import pytest
import trimesh
from PIL import Image
from PIL.ExifTags import Base
from scipy.spatial import KDTree

import twin_plugin
from reconstruction.raycasting import Raycaster
from schemas.arrays import transformed
from schemas.publishing import inspection_schema
from tests.conftest import FRONT_PHOTOS
from tests.helpers import COMMAND, cracktwin, dense_points, findings, keeps_every_line, precision_and_recall
from twin_plugin.demo_flight.design import CRS, MAP_FROM_MODEL, design_ifc
from twin_plugin.demo_flight.rendering import scene_mesh

SCHEMA = Path(__file__).parents[1] / "docs/inspection.schema.json"


@pytest.fixture(scope="module")
def truth(demo):
    return json.loads((demo / "flight/truth.json").read_text())


@pytest.fixture
def again(demo, tmp_path):
    """A copy of the demo's folder, so that another run finds the long work done."""
    return Path(shutil.copytree(demo, tmp_path / "again"))


def test_each_crack_is_found_once_on_its_hosts_with_its_width(demo, truth):
    assert min(precision_and_recall(demo, demo / "flight/truth.json", 0.01)) > 0.93
    cracks = json.loads((demo / "inspection.json").read_text())["cracks"]
    assert len(cracks) == len(truth["cracks"])
    for true in truth["cracks"]:
        points, widths_mm = (
            np.concatenate([branch[key] for branch in true["branches"]]) for key in ("points_m", "width_mm")
        )
        [found] = [crack for crack in cracks if np.median(KDTree(points).query(dense_points([crack]))[0]) < 0.005]
        assert set(found["host_guids"]) == set(true["host_guids"])
        assert found["length_m"] == pytest.approx(len(dense_points([true])) / 1000, rel=0.12)
        assert abs(found["max_width_mm"] - np.quantile(widths_mm, 0.98)) < 1.96 * found["max_width_sigma_mm"]


def test_cameras_cloud_and_mesh_lie_in_the_models_frame(demo, truth):
    origin_m, true = twin_plugin.load(demo).frame.origin_m, scene_mesh()[0]
    centres = {
        image.name: image.projection_center() + origin_m
        for image in pycolmap.Reconstruction(demo / "sparse").images.values()
    }
    assert max(np.linalg.norm(centres[name] - centre) for name, centre in truth["camera_centres_m"].items()) < 0.015
    for name in ("cloud.ply", "mesh.ply"):
        shape = trimesh.load(demo / name, process=False)
        # By area: the mesh has few vertices where it is flat, and many in every rough speck.
        points = trimesh.sample.sample_surface(shape, 200_000, seed=0)[0] if name == "mesh.ply" else shape.vertices
        off_m = Raycaster(true.vertices, true.faces).nearest(points + origin_m).distance
        assert len(shape.vertices) > 50_000
        assert np.median(off_m) < 0.004
        assert (off_m > 0.03).mean() < 0.005
        assert np.ptp(shape.visual.vertex_colors[:, 0]) > 100


def test_the_deliverables_agree_with_the_record(demo):
    inspection, model = twin_plugin.load(demo), ifcopenshell.open(demo / "model.ifc")
    jsonschema.validate(json.loads((demo / "inspection.json").read_text()), json.loads(SCHEMA.read_text()))
    assert findings(demo / "model.ifc") == []
    assert keeps_every_line((demo / "flight/model.ifc").read_bytes(), (demo / "model.ifc").read_bytes())
    rows = list(csv.DictReader((demo / "cracks.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["id"], float(row["length_m"])) for row in rows] == [(c.id, c.length_m) for c in inspection.cracks]
    assert [model.by_guid(crack.ifc_guid).Tag for crack in inspection.cracks] == [row["id"] for row in rows]
    assert all((demo / document.Location).is_file() for document in model.by_type("IfcDocumentReference"))


def test_the_published_schema_is_current():
    assert json.loads(SCHEMA.read_text()) == json.loads(inspection_schema()), "run: make schema"


def test_control_points_place_it_and_a_second_run_doubles_nothing(demo, again):
    flight = demo / "flight"
    result = cracktwin(
        "inspect",
        flight / "photos",
        "--ifc",
        flight / "model.ifc",
        "--control",
        flight / "gcp_list.txt",
        "--out",
        again,
    )
    assert result.returncode == 0
    assert all(words in result.stdout for words in ("Found 6 cracks", "20 of 20 placed", "5 points", "model.ifc"))
    assert "Finding features" not in result.stderr
    assert min(precision_and_recall(again, flight / "truth.json", 0.004)) > 0.93
    guids = [{e.GlobalId for e in ifcopenshell.open(out / "model.ifc").by_type("IfcElement")} for out in (demo, again)]
    assert guids[0] == guids[1]


def test_without_a_model_a_georeferenced_one_is_made(demo, again, truth):
    inspection = twin_plugin.inspect(demo / "flight/photos", out=again)
    model = ifcopenshell.open(again / "model.ifc")
    assert (inspection.frame.kind, inspection.frame.crs, model.by_type("IfcProjectedCRS")[0].Name) == ("map", CRS, CRS)
    assert findings(again / "model.ifc") == []
    assert sum(len(faces.CoordIndex) for faces in model.by_type("IfcTriangulatedFaceSet")) > 50_000
    assert {model.by_guid(crack.host_guids[0]).Name[:9] for crack in inspection.cracks} == {"Wall face"}
    assert 3 <= sum(element.cracks > 0 for element in inspection.elements) <= 8
    assert [ground.Name for ground in model.by_type("IfcGeographicElement")] == ["Ground"]
    true_on_map = KDTree(transformed(MAP_FROM_MODEL, dense_points(truth["cracks"])))
    for crack in inspection.cracks:
        local = ifcopenshell.util.placement.get_local_placement(model.by_guid(crack.ifc_guid).ObjectPlacement)[:3, 3]
        on_map = ifcopenshell.util.geolocation.auto_xyz2enh(model, *local)
        assert on_map == pytest.approx(crack.branches[0].points_m[0], abs=0.002)
        assert true_on_map.query(on_map)[0] < 0.1


def test_a_pier_that_is_alike_from_both_sides_waits_for_a_choice(demo, again):
    plain, before = again.with_name("plain.ifc"), (again / "inspection.json").read_bytes()
    plain.write_bytes(re.sub(rb"#\d+=IFC(MAPCONVERSION|PROJECTEDCRS).*\n", b"", design_ifc()))
    arguments = ("inspect", demo / "flight/photos", "--ifc", plain, "--out", again)
    asked = cracktwin(*arguments)
    assert (asked.returncode, asked.stdout, (again / "inspection.json").read_bytes()) == (3, "", before)
    assert all(words in asked.stderr for words in ("more than one place", "--candidate 2", "--element", "--pair"))
    assert sorted(path.name for path in (again / "candidates").glob("*.p*")) == ["1.png", "2.png", "surface.ply"]
    with pytest.raises(twin_plugin.ChoiceNeeded) as doubt:
        twin_plugin.inspect(demo / "flight/photos", ifc=plain, out=again)
    assert [words in asked.stderr for words in doubt.value.candidates] == [True, True]
    scores = []
    for number in (1, 2):
        inspection = twin_plugin.inspect(demo / "flight/photos", ifc=plain, candidate=number, out=again)
        scores.append(min(precision_and_recall(again, demo / "flight/truth.json", 0.01)))
    assert (min(scores) < 0.3, max(scores) > 0.93, inspection.model_fit.placed_by) == (True, True, "candidate")
    assert not (again / "candidates").exists()


def test_last_years_model_alone_carries_the_cracks_on(demo, again):
    shutil.copy(demo / "model.ifc", held := again.with_name("held.ifc"))
    inspection, before = twin_plugin.inspect(demo / "flight/photos", ifc=held, out=again), twin_plugin.load(demo)
    assert [(c.ifc_guid, c.change) for c in inspection.cracks] == [(c.ifc_guid, "unchanged") for c in before.cracks]
    assert len(ifcopenshell.open(again / "model.ifc").by_type("IfcElement")) == 3 + len(before.cracks)
    assert keeps_every_line((demo / "flight/model.ifc").read_bytes(), (again / "model.ifc").read_bytes())


def test_turned_photos_with_no_metadata_give_cracks_without_millimetres(demo, tmp_path):
    (tmp_path / "in").mkdir()
    for name, (orientation, degrees) in zip(FRONT_PHOTOS, ((1, 0), (3, 180), (6, 90), (8, -90), (0, 0)), strict=True):
        exif = Image.Exif()
        exif[Base.Orientation] = orientation
        with Image.open(demo / "flight/photos" / name) as photo:
            Image.fromarray(np.asarray(photo.rotate(degrees, expand=True))).save(
                tmp_path / "in" / name, exif=exif, quality=95
            )
    inspection = twin_plugin.inspect(tmp_path / "in", out=tmp_path / "out", standard="bre251")
    assert (inspection.refly, inspection.coverage.finest_width_mm, inspection.cracks[0].grade.level) == ([], None, None)
    assert (inspection.frame.kind, inspection.camera_fit.placed) == ("unscaled", 5)
    assert set(inspection.cracks[0].photos) == set(FRONT_PHOTOS)
    for crack in inspection.cracks:
        assert {crack.length_m, crack.max_width_mm, crack.max_width_sigma_mm, crack.width_below_mm} == {None}
        assert {value for branch in crack.branches for value in branch.width_mm + branch.width_sigma_mm} == {None}
    assert b"IFCLENGTHMEASURE" not in (tmp_path / "out/model.ifc").read_bytes()

    # With last year's inspection, the same photos find their place in the model, and a scale.
    later = twin_plugin.inspect(tmp_path / "in", out=tmp_path / "out", ifc=demo / "flight/model.ifc", previous=demo)
    assert (later.frame.kind, later.frame.scale_source, later.model_fit.placed_by) == ("model", "previous", "previous")
    assert [crack.id for crack in later.cracks] == [crack.id for crack in twin_plugin.load(demo).cracks]
    assert {crack.change for crack in later.cracks} == {"unchanged", "not_seen"}
    assert min(precision_and_recall(tmp_path / "out", demo / "inspection.json", 0.004)) > 0.95


def test_a_repeat_inspection_reaches_every_deliverable_and_leaves_the_earlier_alone(demo, again):
    earlier, record = again.with_name("earlier"), json.loads((demo / "inspection.json").read_text())
    widened, moved = record["cracks"][:2]
    widened["history"][0]["flight"] = "another"
    for branch in widened["branches"]:
        branch["width_mm"] = [width and width / 3 for width in branch["width_mm"]]
    phantom = {"id": "C-0020", "ifc_guid": "0" * 22, "branches": [dict(moved["branches"][0])]}
    points_m = np.linspace((-0.45, -0.35, 0.6), (-0.45, -0.35, 1.1), count := len(phantom["branches"][0]["points_m"]))
    phantom["branches"][0] |= {"points_m": points_m.tolist(), "normals": [(0, -1, 0)] * count, "width_mm": [3] * count}
    record |= {"cracks": [widened, *record["cracks"][2:], moved | phantom], "grading": {"standard": "en1992:XC3"}}
    earlier.mkdir()
    (earlier / "inspection.json").write_text(json.dumps(record | {"temperature_c": 25}))
    shutil.copy(demo / "revisit.npz", earlier)
    before = {path: path.read_bytes() for path in earlier.iterdir()}
    arguments = ("inspect", demo / "flight/photos", "--ifc", demo / "flight/model.ifc", "--previous", earlier)
    result = cracktwin(*arguments, "--temperature", "-3", "--out", again)
    assert all(words in result.stdout for words in ("1 new, 1 wider, 4 unchanged, 1 not found", "table 7.1N", "-3 °C"))
    assert before == {path: path.read_bytes() for path in earlier.iterdir()}

    rows = {row["id"]: row for row in csv.DictReader((again / "cracks.csv").read_text("utf-8-sig").splitlines())}
    assert [(rows[name]["change"], rows[name]["grade"]) for name in ("C-0001", "C-0020", "C-0021")] == [
        *(("wider", "exceeds 0.3 mm"), ("not_found", ""), ("new", "exceeds 0.3 mm"))
    ]
    model = ifcopenshell.open(again / "model.ifc")
    history = ifcopenshell.util.element.get_pset(model.by_guid(widened["ifc_guid"]), "CrackTwin_History")
    assert (history["01 2026-06-15 Length"], history["02 2026-06-15 Change"]) == (widened["length_m"], "wider")
    pier = ifcopenshell.util.element.get_pset(model.by_type("IfcColumn")[0], "CrackTwin_Element")
    assert (pier["CrackCount"], pier["WidestCrack"], pier["ShareInspected"] > 0.95) == (5, "C-0001", True)
    assert findings(again / "model.ifc") == []
    assert b"too_coarse" in (again / "refly.kml").read_bytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"previous": "out"}, "both --previous and --out"),
        ({"previous": "nowhere"}, "Name the --out folder of an inspection"),
        ({"previous": "cut"}, r"revisit\.npz is damaged"),
        ({"previous": "mixed"}, "belongs to another inspection"),
        ({"standard": "eurocode"}, "no known standard. Use en1992:XC3"),
        ({"grading": "rules.csv"}, "Add it with --ifc"),
        ({"aim_mm": float("nan")}, "no crack width"),
        ({"temperature": 290}, "Celsius"),
    ],
)
def test_faulty_options_are_refused_before_any_long_work(demo, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    Path("cut").mkdir()
    shutil.copy(demo / "inspection.json", "cut")
    Path("cut/revisit.npz").write_bytes((demo / "revisit.npz").read_bytes()[:9999])
    Path("rules.csv").write_text("element,standard\nPier,bre251")
    shutil.copytree("cut", "mixed")
    shutil.copy(demo / "revisit.npz", "mixed")
    Path("mixed/inspection.json").write_text(
        (demo / "inspection.json").read_text().replace('"placed":20', '"placed":9')
    )
    with pytest.raises(twin_plugin.InputError, match=cause):
        twin_plugin.inspect(demo / "flight/photos", out="out", **options)
    assert not Path("out/.cracktwin/detections").exists()


def test_a_killed_run_resumes(small, tmp_path):
    arguments = ["inspect", small / "flight/photos", "--out", tmp_path]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Measuring depth") for line in process.stderr)
        process.kill()
    assert not (tmp_path / "inspection.json").exists()
    done = {
        path: path.stat().st_mtime_ns
        for stage in ("detections", "cameras")
        for path in (tmp_path / ".cracktwin" / stage).iterdir()
    }
    assert cracktwin(*arguments).returncode == 0
    assert len(done) == 3 * len(FRONT_PHOTOS) + 1
    assert done == {path: path.stat().st_mtime_ns for path in done}
    assert twin_plugin.load(tmp_path) == twin_plugin.load(small)


def test_reconstruct_stops_at_the_cameras(small, tmp_path):
    photos = list((small / "flight/photos").iterdir())
    shutil.copytree(small / ".cracktwin", tmp_path / ".cracktwin")
    assert cracktwin("reconstruct", *photos, "--out", tmp_path, "--until", "cameras").returncode == 0
    assert {image.name for image in pycolmap.Reconstruction(tmp_path / "sparse").images.values()} == set(FRONT_PHOTOS)
    assert not (tmp_path / "mesh.ply").exists()
    assert twin_plugin.reconstruct(photos, out=tmp_path).frame.scale_source == "rtk"
    assert trimesh.load(tmp_path / "mesh.ply", process=False).area > 3


def test_a_tape_in_millimetres_is_refused_and_the_earlier_inspection_stays(demo, again):
    rows = [line.split() for line in (demo / "flight/gcp_list.txt").read_text().splitlines()[1:]]
    lines = [" ".join([*(str(1000 * float(value)) for value in row[:3]), *row[3:]]) for row in rows]
    (again.parent / "mm.txt").write_text("\n".join(["local", *lines]))

    def results():
        return {
            path: path.read_bytes() for path in again.rglob("*") if path.is_file() and ".cracktwin" not in path.parts
        }

    before = results()
    with pytest.raises(
        twin_plugin.InputError, match=r"(?s)mm\.txt makes the scene [\d.]+ times as large.*is unchanged"
    ):
        twin_plugin.inspect(demo / "flight/photos", control=again.parent / "mm.txt", out=again)
    assert results() == before
    assert len(list((again / ".cracktwin/2d/masks").iterdir())) == 20
