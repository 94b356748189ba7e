"""Decisions: saved, applied to every deliverable, and kept through other runs. And who may ask the server."""

import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import ezdxf
import ifcopenshell
import ifcopenshell.util.element
import numpy as np
import pytest
from PIL import Image

import twin_plugin
from detection.labelled.finding import find_samples
from schemas.workspace import Workspace
from tests.helpers import cracktwin, findings, keeps_every_line
from tests.reviewing import Inspector, call, copy_of, glb_json, ids_everywhere, pdf_text, rows_of
from tests.round_trips import ids_verdicts
from twin_plugin.review.applying import Reviser
from twin_plugin.review.storing import read_review

HOSTILE = "=1+1 <script>alert(\"x\")</script> 'q' %%c 桥墩 Ж"
BARE_LINE_M = [(-0.45, -0.35, 0.75), (-0.42, -0.35, 1.0)]
SQUARE_M = [(0.3, -0.35, 0.3), (0.5, -0.35, 0.3), (0.5, -0.35, 0.4), (0.3, -0.35, 0.4)]
LEFT = {"C-0001", "C-0002", "C-0003", "C-0006", "C-0007", "D-0001"}


def run(demo, out, **options):
    options = {"ifc": demo / "flight/model.ifc", "standard": "en1992:XC3"} | options
    return twin_plugin.inspect(demo / "flight/photos", out=out, **options)


@pytest.fixture(scope="module")
def reviewed(demo, tmp_path_factory):
    """One decision of each kind. Tests only read it."""
    run(demo, folder := copy_of(demo, tmp_path_factory.mktemp("reviewed") / "out"))
    with twin_plugin.view(folder) as address:
        inspector = Inspector(address, folder)
        inspector.judge("reject", "C-0004")
        inspector.judge("merge", "C-0005", "C-0001")
        inspector.judge("gauge", "C-0002", gauge_mm=0.2)
        inspector.judge("accept", "C-0002")
        inspector.judge("repaired", "C-0006")
        inspector.judge("note", "C-0003", note=HOSTILE)
        inspector.post("undo", **inspector.judge("reject", "C-0003"))
        inspector.judge("note", inspector.draw("crack", BARE_LINE_M)["guid"], note="Faint")
        inspector.draw("spall", SQUARE_M)
    return folder


def said(inspection):
    return {m.id: (m.review.status, m.review.notes) for m in (*inspection.marks, *inspection.rejected)}


def test_each_decision_reaches_every_deliverable(demo, reviewed):
    assert ids_everywhere(reviewed) == [LEFT] * 9
    found, record = {c.id: c for c in twin_plugin.load(demo).cracks}, twin_plugin.load(reviewed)
    marks, rows = {mark.id: mark for mark in record.marks}, rows_of(reviewed / "cracks.csv")
    assert marks["C-0001"].length_m == pytest.approx(found["C-0001"].length_m + found["C-0005"].length_m)
    assert [rows["C-0002"][name] for name in ("max_width_mm", "grade", "photo_width_mm")] == [
        *("0.2", "within 0.3 mm", str(found["C-0002"].max_width_mm))
    ]
    assert (rows["C-0006"]["grade"], rows["C-0006"]["width_band"], rows["C-0001"]["merged_ids"]) == (
        "",
        "repaired",
        "C-0005",
    )
    drawn, spall = marks["C-0007"], marks["D-0001"]
    assert (drawn.length_m, drawn.max_width_mm) == (pytest.approx(0.27, abs=0.04), None)  # there is nothing to measure
    assert (spall.area_m2, spall.host_guids) == (pytest.approx(0.02, rel=0.03), found["C-0001"].host_guids)
    assert {element.name: element.cracks for element in record.elements} == {"Footing": 0, "Pier": 4, "Pier head": 1}
    assert (findings(reviewed / "model.ifc"), ids_verdicts(reviewed / "model.ifc")[0]) == ([], (5, 0))
    assert keeps_every_line((demo / "flight/model.ifc").read_bytes(), (reviewed / "model.ifc").read_bytes())
    layers = {layer.dxf.name for layer in ezdxf.readfile(reviewed / "cracks.dxf").layers}
    assert layers >= {"Cracks exceeds 0.3 mm", "Cracks within 0.3 mm", "Cracks repaired", "Defects spall"}


def test_a_note_stays_text(reviewed):
    crack = twin_plugin.load(reviewed).cracks[2]
    model = ifcopenshell.open(reviewed / "model.ifc")
    element = model.by_guid(crack.ifc_guid)
    assert ifcopenshell.util.element.get_pset(element, "CrackTwin_Crack", "ReviewNotes") == HOSTILE
    assert rows_of(reviewed / "cracks.csv")["C-0003"]["notes"] == f"'{HOSTILE}"
    assert HOSTILE.replace(" ", "") in pdf_text(reviewed / "report.pdf").replace(" ", "")
    assert HOSTILE in [node.get("extras", {}).get("notes") for node in glb_json(reviewed / "cracks.glb")["nodes"]]
    workbook = zipfile.ZipFile(reviewed / "cracks.xlsx")
    assert "=1+1 &lt;script&gt;" in workbook.read("xl/sharedStrings.xml").decode()
    assert b"<f>" not in workbook.read("xl/worksheets/sheet1.xml")


def test_decisions_survive_a_run_in_another_frame_with_other_ids(demo, reviewed, tmp_path):
    folder, before = copy_of(reviewed, tmp_path / "out"), twin_plugin.load(reviewed)
    stored = (folder / "review/decisions.json").read_text()
    (folder / "review/decisions.json").write_text(stored.replace('"id":"C-0004"', '"id":"C-0003"'))
    again = run(demo, folder, ifc=None)
    assert (again.frame.kind, again.cracks[0].ifc_guid != before.cracks[0].ifc_guid) == ("map", True)
    assert (said(again), again.cracks[1].max_width_mm) == (said(before), 0.2)
    assert ids_everywhere(folder) == [LEFT] * 9


def test_decisions_survive_the_next_inspection(demo, reviewed, tmp_path):
    later = run(demo, folder := copy_of(demo, tmp_path / "out"), ifc=reviewed / "model.ifc", previous=reviewed)
    found_again = (None, ["Marked as repaired at the inspection of 2026-06-15, and found again since."])
    assert said(later) == said(twin_plugin.load(reviewed)) | {"C-0006": found_again}
    assert "Checked by the inspector" not in pdf_text(folder / "report.pdf")
    assert [picture.is_earlier for picture in later.defects[0].pictures] == [False, True]
    assert {mark.id for mark in later.marks if mark.change == "not_seen"} == {"C-0007", "D-0001"}
    assert [picture.is_earlier for picture in later.cracks[0].pictures] == [False] * 3 + [True]
    with twin_plugin.view(folder) as address:
        Inspector(address, folder).judge("reject", "C-0003")
    assert (ids_everywhere(folder), findings(folder / "model.ifc")) == ([LEFT - {"C-0003"}] * 9, [])
    shutil.copy(reviewed / "review/decisions.json", folder / "review")
    with pytest.raises(twin_plugin.InputError, match="Run 'cracktwin export'"):
        run(demo, tmp_path / "third", previous=folder)


def test_a_drawn_line_follows_the_crack_and_measures_it(demo, tmp_path):
    folder, true = copy_of(demo, tmp_path / "out"), twin_plugin.load(demo).cracks[2]
    with twin_plugin.view(folder) as address:
        Inspector(address, folder).judge("reject", true.id)
        points_m = np.array(max((branch.points_m for branch in true.branches), key=len))
        Inspector(address, folder).draw(
            "crack", points_m[np.linspace(0, len(points_m) - 1, 6).astype(int)], true.pictures[0].photo
        )
    drawn = twin_plugin.load(folder).cracks[-1]
    assert (drawn.length_m, drawn.max_width_mm) == pytest.approx((true.length_m, true.max_width_mm), rel=0.2)


def test_decisions_that_rest_on_each_other_mislead_nobody(demo, tmp_path):
    folder, found = copy_of(demo, tmp_path / "out"), twin_plugin.load(demo).cracks
    with twin_plugin.view(folder) as address:
        inspector = Inspector(address, folder)
        inspector.judge("gauge", "C-0006", gauge_mm=0.2)
        merge = inspector.judge("merge", "C-0006", "C-0001")
        inspector.judge("note", "C-0001", note="Both")
        assert call(address, "undo", merge)[0] == 422
        along = max((branch.points_m for branch in found[2].branches), key=len)[::15], found[2].pictures[0].photo
        with pytest.raises(AssertionError, match="runs along C-0003"):
            inspector.draw("crack", *along)
        inspector.judge("reject", "C-0003")
        inspector.draw("crack", *along)
    again = run(demo, folder)
    assert ([c.id for c in again.rejected], again.cracks[-1].id) == (["C-0003"], "C-0007")
    assert (again.cracks[0].max_width_mm, again.cracks[0].review.notes[0][:14]) == (
        found[0].max_width_mm,
        "C-0006 was 0.2",
    )


def test_a_rejected_neighbour_no_longer_sets_a_cracks_spacing_and_grade(demo, tmp_path):
    run(demo, folder := copy_of(demo, tmp_path / "out"), standard="aashto:1130")
    with twin_plugin.view(folder) as address:
        inspector = Inspector(address, folder)
        lines = [inspector.draw("crack", [(x, -0.35, 0.55), (x, -0.35, 1.1)])["guid"] for x in (-0.56, -0.5)]
        inspector.judge("reject", "C-0001", "C-0002", "C-0005")
        inspector.judge("gauge", lines[0], gauge_mm=0.1)
        beside = Reviser(inspector.basis).record(read_review(Workspace(folder))).cracks[-2]
        inspector.judge("reject", lines[1])
    alone = twin_plugin.load(folder).cracks[-1]
    assert (0.02 < beside.spacing_m < 0.15, beside.grade.level) == (True, 2)
    assert (alone.id, alone.spacing_m, alone.grade.level) == (beside.id, None, 0)


def test_a_strangers_folder_cannot_make_export_write_outside_it(demo, tmp_path):
    folder = copy_of(demo, tmp_path / "out")
    (setting := folder / "basis/setting.json").write_text(setting.read_text().replace("DEMO_0001.JPG", "../../victim"))
    with pytest.raises(twin_plugin.InputError, match="leads out of the folder"):
        twin_plugin.export(folder)
    (folder / "overlays").rename(tmp_path / "elsewhere")
    (folder / "overlays").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(twin_plugin.InputError, match="overlays is a link"):
        twin_plugin.export(folder)


def test_export_needs_no_photos_and_keeps_an_edited_file(reviewed, tmp_path):
    folder = copy_of(reviewed, tmp_path / "out")
    for name in ("report.pdf", "model.ifc", ".cracktwin/command.json"):
        (folder / name).unlink()
    Image.new("RGBA", (300, 100), "navy").save(tmp_path / "logo.png")
    options = ("--project", HOSTILE, "--inspector", "Åsa Ek", "--logo", tmp_path / "logo.png", "--units", "in")
    assert cracktwin("export", folder, *options).returncode == 0
    assert ids_everywhere(folder) == [LEFT] * 9
    assert all(words in pdf_text(folder / "report.pdf") for words in ("Åsa Ek", "0.008 in by gauge", " ft"))
    drawing = ezdxf.readfile(folder / "cracks.dxf")
    title = drawing.modelspace().query("TEXT")[0].dxf.text
    assert (drawing.units, "<script>" in title, "%%%%%%c 桥墩" in title) == (ezdxf.units.IN, True, True)
    assert b"<script>alert" not in (folder / "report.html").read_bytes()
    (folder / "cracks.csv").write_text("mine")
    with pytest.raises(twin_plugin.InputError, match=r"cracks\.csv is not as CrackTwin wrote it"):
        twin_plugin.export(folder)
    twin_plugin.export(folder, only="report.pdf", units="mm")
    assert ((folder / "cracks.csv").read_text(), "0.20 mm by gauge" in pdf_text(folder / "report.pdf")) == (
        "mine",
        True,
    )


def test_the_training_set_holds_only_what_was_judged(demo, tmp_path):
    folder = copy_of(demo, tmp_path / "out")
    with pytest.raises(twin_plugin.InputError, match="Review it"):
        twin_plugin.export(folder, training_set=tmp_path / "set")
    with twin_plugin.view(folder) as address:
        inspector = Inspector(address, folder)
        inspector.judge("accept", "C-0001", "C-0002", "C-0003", "C-0005")
        inspector.judge("reject", "C-0004")
    twin_plugin.export(folder, training_set=tmp_path / "set")
    masks = {path.stem[9:]: np.asarray(Image.open(path)) > 0 for path in (tmp_path / "set/masks").iterdir()}
    assert (masks["C-0001-1"].sum() > 2000, masks["C-0004-1"].sum() < 1500, "C-0006-1" in masks) == (True, True, False)
    assert len(find_samples([tmp_path / "set"], [])) == len(masks)


def test_two_servers_and_many_tabs_lose_no_decision(demo, tmp_path):
    folder = copy_of(demo, tmp_path / "out")
    with twin_plugin.view(folder) as first, twin_plugin.view(folder) as second, ThreadPoolExecutor(6) as tabs:
        inspectors = [Inspector(address, folder) for address in (first, second)]
        list(tabs.map(lambda n: inspectors[n % 2].judge("note", "C-0001", note=str(n)), range(30)))
    assert sorted(map(int, twin_plugin.load(folder).cracks[0].review.notes)) == list(range(30))


def test_the_server_answers_only_its_own_page_about_its_own_files(demo, tmp_path):
    folder, secret = copy_of(demo, tmp_path / "out"), tmp_path / "secret.jpg"
    shutil.copy(folder / "evidence/C-0001-1.jpg", secret)
    (folder / "review").mkdir()
    (folder / "review/link.jpg").symlink_to(secret)
    command = json.loads((folder / ".cracktwin/command.json").read_text())
    (folder / ".cracktwin/command.json").write_text(
        json.dumps(command | {"paths": dict.fromkeys(command["paths"], str(secret))})
    )
    with twin_plugin.view(folder) as address:
        inspector = Inspector(address, folder)
        body = {"basis": inspector.basis.key, "action": "reject", "guids": [inspector.guids["C-0001"]]}
        assert (address[:17], call(address, "evidence/C-0001-1.jpg")[0]) == ("http://127.0.0.1:", 200)
        strangers = [
            {"Host": "example.org"},
            {"Origin": "http://example.org"},
            {"Origin": "null"},
            {"Sec_Fetch_Site": "cross-site"},
        ]
        assert {
            call(address, *asked, **own)[0] for own in strangers for asked in (("data/rows",), ("judge", body))
        } == {403}
        paths = (
            "review/link.jpg",
            "evidence/..%2f..%2fsecret.jpg",
            "../secret.jpg",
            "model.ifc",
            "photo?name=DEMO_0001.JPG",
            f"photo?name={secret}",
        )
        assert {call(address, path)[0] for path in paths} == {404, 422}
        faulty = ({"basis": "stale"}, {"guids": ["x"]}, {"action": "gauge", "gauge_mm": -1}, {"action": "merge"})
        assert {call(address, "judge", body | own)[0] for own in faulty} == {422}
        assert [call(address, "judge", body, Content_Type="text/plain")[0], call(address, "undo", {})[0]] == [415, 422]
    assert not (folder / "review/decisions.json").exists()
