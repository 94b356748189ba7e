"""Members meshed and solved, against beam theory and the handbooks. The benchmark has the whole series."""

import shutil
from pathlib import Path

import meshio
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import twin_plugin
from schemas.arrays import affine
from tests import members
from tests.bricks import ccx, tip_compliance, write_bricks
from tests.members import BOTTOM, FRONT, TOP, Specimen, added_compliance
from twin_plugin.fe.solving.calculix import FREQUENCY

pytestmark = pytest.mark.skipif(not shutil.which("ccx"), reason="needs CalculiX, which 'make test' installs")
BEAM = (2.4, 0.2, 0.4)


def member(sides=BEAM, ifc_class="IfcBeam", pose=None):
    (specimen := Specimen(pose)).box(sides, ifc_class)
    return specimen


def solved(specimen, folder, **options):
    return twin_plugin.analyse(specimen.saved(folder), element="Member", solve=True, **options)


def test_a_turned_cantilever_far_from_the_origin_follows_beam_theory(tmp_path):
    pose = affine(Rotation.from_euler("z", 33, degrees=True).as_matrix(), np.array([512e3, 5401e3, 300]))
    analysis = solved(member((4.0, 0.2, 0.3), pose=pose), tmp_path, case="cantilever")
    deflection_mm, hertz = members.cantilever_theory(4.0, 0.2, 0.3)
    assert analysis.sound.deflection_mm == pytest.approx(deflection_mm, rel=0.02)
    assert analysis.sound.frequencies_hz[0] == pytest.approx(hertz, rel=0.02)
    assert meshio.read(Path(analysis.folder) / "sound.vtu").points.min(axis=0)[1:] == pytest.approx([5401e3, 300])


def test_a_file_gives_the_supports_and_loads(tmp_path):
    (case := tmp_path / "case.toml").write_text(
        'self_weight = true\n[[support]]\nface = "Start"\nhold = ["across", "up"]\nhold_mean = ["along"]\n'
        '[[support]]\nface = "end"\nhold_mean = ["across", "up"]\n[[load]]\nface = "top"\npressure_kpa = 10\n',
        "utf-8-sig",
    )
    pose = affine(Rotation.from_euler("z", -60, degrees=True).as_matrix(), np.zeros(3))
    sound = solved(member((6.0, 0.2, 0.3), pose=pose), tmp_path, case=case).sound
    load, flexure = 0.2 * (10e3 + 0.3 * 2500 * 9.81), members.MODULUS * 0.2 * 0.3**3 / 12
    assert sound.deflection_mm == pytest.approx(1000 * 5 * load * 6**4 / (384 * flexure), rel=0.02)


def test_an_edge_crack_adds_the_handbooks_compliance_and_one_right_through_is_a_mechanism(tmp_path):
    (specimen := member()).crack((TOP, (0.9, 0, 0.4), (0.9, 0.2, 0.4)))
    analysis = solved(specimen, tmp_path, case="cantilever", depth=[80, 240, "through"], refine=0.5)
    for number, share in enumerate((0.2, 0.6)):
        handbook = 1.5**2 * members.edge_crack_rotation(share, 0.2, 0.4)
        assert abs(added_compliance(analysis, number) / handbook - 1) < min(0.1, analysis.cracked[number].mesh_error)
    assert analysis.cracked[2].response is None
    assert "cut loose by C-0001" in analysis.cracked[2].mechanism
    assert "mechanism" in (Path(analysis.folder) / "report.html").read_text()
    deck = Path(shutil.copy(Path(analysis.folder) / "solved-240mm.inp", tmp_path))
    assert float(FREQUENCY.search(ccx(deck))[1]) == pytest.approx(analysis.cracked[1].response.frequencies_hz[0])


def test_an_own_mesh_at_an_angle_to_the_crack_gets_that_compliance_too(tmp_path):
    (specimen := member()).crack((TOP, (0.9, 0, 0.4), (0.9, 0.2, 0.4)))
    write_bricks(mesh := specimen.saved(tmp_path) / "own.inp", BEAM, 0.9, 20, lean=0.5, scale=1000)
    analysis = twin_plugin.analyse(tmp_path, element="Member", depth=160, mesh=mesh, mesh_unit="mm")
    added = tip_compliance(mesh, Path(analysis.folder) / "weakened-160mm.inp") - tip_compliance(mesh)
    assert added / 1000 == pytest.approx(1.5**2 * members.edge_crack_rotation(0.4, 0.2, 0.4), rel=0.1)


def test_a_reinforced_beam_comes_near_its_cracked_section(tmp_path):
    specimen = member()
    for x in np.arange(0.1, 2.4, 0.2):
        specimen.crack((BOTTOM, (x, 0, 0), (x, 0.2, 0)))
    (cracked,) = solved(specimen, tmp_path, depth="through", reinforcement="1%", refine=0.5).cracked
    section = members.cracked_section_share(0.2, 0.4, 0.0008, 0.048)
    assert section < cracked.stiffness_share < 1.15 * section


@pytest.mark.parametrize(("case", "end"), [("compression", (0.4, 0, 0.9)), ("tension", (0.15, 0, 1.9))])
def test_a_crack_that_is_pressed_shut_or_runs_along_the_stress_costs_nothing(tmp_path, case, end):
    (specimen := member((0.4, 0.4, 2.0), "IfcColumn")).crack((FRONT, (0.15 * (case == "tension"), 0, 0.5), end))
    (cracked,) = solved(specimen, tmp_path, case=case, depth="through", refine=0.5).cracked
    assert cracked.weakened > 20
    assert cracked.closed_share == pytest.approx(float(case == "compression"), abs=0.1)
    assert 0.98 < cracked.stiffness_share <= 1.0001


def test_a_column_slides_off_a_steep_crack_that_nothing_bridges(tmp_path):
    (specimen := member((0.3, 0.3, 1.6), "IfcColumn")).crack((FRONT, (0, 0, 0.3), (0.3, 0, 1.3)), width_mm=5)
    assert (
        "slides off" in solved(specimen, tmp_path, case="compression", depth="through", refine=0.3).cracked[0].mechanism
    )
