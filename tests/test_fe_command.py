"""`cracktwin fe`: the solids that it meshes, its folder, and its refusals."""

import re
import shlex
import shutil
from pathlib import Path

import meshio
import numpy as np
import pytest
import trimesh

import twin_plugin
from tests.helpers import cracktwin
from tests.members import BOTTOM, FRONT, Specimen
from twin_plugin.fe.mesh.tetrahedra import volumes_of
from twin_plugin.fe.solid.thickening import thickened
from twin_plugin.model.held import FACE_TYPE

PAGE = Path(__file__).parents[1] / "docs/finite-elements.md"


def volume_of(analysis):
    mesh = meshio.read(Path(analysis.folder) / "sound.vtu")
    return volumes_of(mesh.points[mesh.cells[0].data[:, :4]]).sum()


@pytest.fixture
def folder(tmp_path):
    (specimen := Specimen()).box((2, 0.2, 0.4))
    specimen.box((2, 0.2, 0.4), name="Twin", corner=(0, 1, 0))
    specimen.box((2, 0.2, 0.4), name="Twin", corner=(0, 2, 0))
    specimen.box((2, 0.2, 0.4), name="Apart", corner=(0, 3, 0))
    specimen.element("IfcBeam", "Bodiless", None)
    corners = [(0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (1.0, 0.0, 1.0), (0.0, 0.0, 1.0)]
    specimen.element("IfcWall", "Sheet", specimen.builder.triangulated_face_set(corners, [(0, 1, 2), (0, 2, 3)]))
    return specimen.saved(tmp_path)


@pytest.mark.skipif(not shutil.which("ccx"), reason="needs CalculiX, which 'make test' installs")
def test_the_docs_go_from_the_demo_to_a_solved_model(demo, tmp_path):
    for name in ("inspection.json", "model.ifc"):
        shutil.copy(demo / name, tmp_path)
    arguments = shlex.split(re.search(r"cracktwin fe cracktwin-demo (.*--solve.*)", PAGE.read_text())[1])
    run = cracktwin("fe", tmp_path, *arguments, "--refine", "0.5")
    assert run.returncode == 0, run.stderr
    shallow, deep = map(float, re.search(r"sound stiffness +([\d.]+)% +([\d.]+)%", run.stdout).groups())
    assert 50 < deep < shallow < 100
    assert "no verdict on safety" in run.stdout
    (own,) = (tmp_path / "fe").iterdir()
    deck = (own / "cracked-through.inp").read_text()
    assert all(card in deck for card in ("TYPE=C3D10", "ELSET=CRACK_C_0001", "NSET=BOTTOM", "*ORIENTATION"))
    assert (own / "report.html").read_text().count("data:image/png") == 3


def test_joined_elements_keep_their_openings_their_concretes_and_their_names_as_text(tmp_path):
    specimen, name = Specimen(), "<b>Wall</b>\n*STEP é"
    specimen.opening(specimen.box((2, 0.2, 1.5), "IfcWall", name), (0.5, 0.4, 0.5), (1.2, -0.1, 0.5))
    specimen.box((2, 0.4, 0.3), name="Beam", corner=(0, 0, 1.4), material="Beton C45/55")
    specimen.crack((FRONT, (0.5, 0, 0.6), (0.6, 0, 1.7)))
    analysis = twin_plugin.analyse(specimen.saved(tmp_path), element=[name, "beam"], depth=100, refine=0.5)
    assert volume_of(analysis) == pytest.approx(2 * 0.2 * 1.4 - 0.05 + 2 * 0.4 * 0.3)
    assert analysis.cracked[0].area_m2 == pytest.approx(0.11, rel=0.25)
    deck = (Path(analysis.folder) / "cracked-100mm.inp").read_text()
    assert re.findall(r"CONCRETE_\d\n\*ELASTIC\n(\d\.\d\d)", deck) == ["3.28", "3.62"]
    assert deck.count("\n*STEP") == 2
    assert "<b>" not in (Path(analysis.folder) / "report.html").read_text()


def test_a_photographed_face_takes_a_thickness(tmp_path):
    specimen, corners = Specimen(), [(0.0, 0.0, 0.0), (2.0, 0.0, 0.0), (2.0, 0.0, 1.0), (0.0, 0.0, 1.0)]
    shape = specimen.builder.triangulated_face_set(corners, [(0, 1, 2), (0, 2, 3)])
    (face := specimen.element("IfcBuildingElementProxy", "Wall face 1", shape)).ObjectType = FACE_TYPE
    specimen.guids.append(face.GlobalId)
    specimen.crack((FRONT, (1, 0, 0.2), (1, 0, 0.8)))
    with pytest.raises(twin_plugin.InputError, match="Give --thickness"):
        twin_plugin.analyse(specimen.saved(tmp_path, "local"), element="Wall face 1")
    analysis = twin_plugin.analyse(tmp_path, element="Wall face 1", thickness=250, depth="through", refine=0.5)
    assert volume_of(analysis) == pytest.approx(0.5, rel=0.02)
    assert analysis.cracked[0].area_m2 == pytest.approx(0.15, rel=0.15)


def test_half_a_round_column_becomes_a_whole_one_and_a_ball_is_refused():
    tube, ball = trimesh.creation.cylinder(0.3, 2.0, sections=48), trimesh.creation.icosphere()
    body, _ = thickened("Curved face 1", tube.vertices, tube.faces[tube.face_normals[:, 0] > 0.01], 0.3)
    assert trimesh.Trimesh(body.vertices, body.triangles).volume == pytest.approx(np.pi * 0.09 * 2, rel=0.04)
    with pytest.raises(twin_plugin.InputError, match="neither flat nor a round column"):
        thickened("Other surfaces", ball.vertices, ball.faces, 0.3)


def test_a_rerun_replaces_only_its_own_files(tmp_path):
    (specimen := Specimen()).box((2, 0.2, 0.4))
    specimen.crack((BOTTOM, (1, 0, 0), (1, 0.2, 0)))
    first = twin_plugin.analyse(specimen.saved(tmp_path), element="Member", depth="through", refine=0.3)
    assert any("mechanism" in note for note in first.notes)
    ((own := Path(first.folder)) / "mine.txt").write_text("kept")
    second = twin_plugin.analyse(tmp_path, element="Member", depth=100, refine=0.3)
    assert {path.name for path in own.iterdir() if path.is_file()} == {*second.files, "fe.json", "mine.txt"}
    (own / "sound.inp").write_text("edited")
    with pytest.raises(twin_plugin.InputError, match=r"sound\.inp is not as CrackTwin wrote it"):
        twin_plugin.analyse(tmp_path, element="Member")
    assert (own / "sound.inp").read_text() == "edited"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"element": "0000000000000000000000"}, "no element with the GlobalId"),
        ({"element": "twin"}, "2 elements named twin"),
        ({"element": "Bodiless"}, "has no 3D body"),
        ({"element": "Sheet"}, "Sheet cannot be meshed: its faces enclose no volume"),
        ({"element": ["Member", "Apart"]}, "Apart does not touch Member"),
        ({"depth": "0.2"}, "--depth 0.2 cannot be used. Give 5 to"),
        ({"reinforcement": "0.8"}, "Write it as 0.8%"),
        ({"concrete": "strong"}, "Write it as C30/37"),
        ({"thickness": 200}, "has a solid of its own"),
        ({"case": "hanging"}, "or one of cantilever"),
        ({"mesh": "absent.inp"}, "absent.inp is no file"),
        ({"solve": True}, "apt-get install calculix-ccx"),
    ],
)
def test_what_cannot_be_used_is_named(folder, monkeypatch, options, words):
    monkeypatch.setenv("CRACKTWIN_CCX", "no-such-solver")
    with pytest.raises(twin_plugin.InputError, match=re.escape(words)):
        twin_plugin.analyse(folder, **{"element": "Member"} | options)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[[support]]\nface = "start"\n[[load]]\nface = "top"\nforce = [0, 0, -1]', "load 1 force: Extra"),
        ('[[support]]\nface = "start"\n[[load]]\nface = "top"\npressure_kpa = 1,5', "is not TOML"),
        ('self_weight = true\n[[support]]\nface = "left"', "names the face left"),
        ('self_weight = true\n[[support]]\nface = "start"\nhold = ["up"]', "free to slide or turn"),
    ],
)
def test_a_wrong_case_is_named(folder, text, words):
    (case := folder / "case.toml").write_text(text)
    with pytest.raises(twin_plugin.InputError, match=f"case.toml.*{words}"):
        twin_plugin.analyse(folder, element="Member", case=case)


def test_no_scale_and_no_extra_are_refused(tmp_path, monkeypatch):
    run = cracktwin("fe", Specimen().saved(tmp_path, "unscaled"), "--element", "Member")
    assert (run.returncode, "has no scale" in run.stderr, "Traceback" in run.stderr) == (2, True, False)
    monkeypatch.setattr("twin_plugin.installation.find_spec", lambda name: name != "netgen")
    with pytest.raises(twin_plugin.InputError, match=r"need netgen.*pip install '\.\[fe\]'"):
        twin_plugin.analyse(tmp_path, element="Member")
