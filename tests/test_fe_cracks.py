"""From lines on a member's faces to surfaces and weakened elements, with no mesher and no solver."""

import csv
import math
from pathlib import Path

import ifcopenshell.api.geometry
import ifcopenshell.util.unit
import meshio
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import twin_plugin
from schemas.arrays import affine
from schemas.assessment import Verdict
from tests.bricks import write_bricks
from tests.members import BACK, BOTTOM, FRONT, MODULUS, TOP, Specimen
from twin_plugin.fe.cracking.strokes import widths_mm
from twin_plugin.fe.mesh.given import read_mesh
from twin_plugin.fe.model import sheets_in
from twin_plugin.fe.solid.choosing import member_of
from twin_plugin.fe.solid.concrete import Concrete, strength_in
from twin_plugin.fe.study import ratio_in
from twin_plugin.model.reading import read_ifc

BEAM = (2.4, 0.2, 0.4)


def beam(pose=None):
    (specimen := Specimen(pose)).box(BEAM)
    return specimen


def areas(specimen, folder, depth_m=math.inf):
    record = twin_plugin.load(specimen.saved(folder))
    member = member_of(read_ifc(folder / "model.ifc"), record, ["Member"], None, None)
    return sorted(sheet.outline(depth_m, 0).area for sheet in sheets_in(member, record.cracks))


def weakened(specimen, folder, depth="through", scale=1.0, **options):
    """The rows of the table, the middles of the bricks by their numbers, and the analysis."""
    middles = write_bricks(mesh := specimen.saved(folder) / "own.inp", BEAM, 0.9, 20, scale=scale)
    analysis = twin_plugin.analyse(folder, element="Member", mesh=mesh, depth=depth, **options)
    (table,) = Path(analysis.folder).glob("weakened-*.csv")
    return list(csv.DictReader(table.read_text("utf-8-sig").splitlines())), middles, analysis


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


@pytest.mark.parametrize(
    ("text", "mpa"),
    [
        ("Concrete C35/45", 35),
        ("CONCRETE/C45/55", 45),
        ("c25_30", 25),
        ("CONCRETE/B35", 35),
        ("Normalbetong, B45, fcn=34.3", 45),
        ("HA-25, Yc=1.5", 25),
        ("Precast Concrete, f'c = 5.900 KSI", 40.7),
        ("Concrete, 4,000 psi", 27.6),
        ("Metal - Steel - 345 MPa", None),
        ("Steel 50 ksi", None),
        ("Timber C24", None),
        ("REBAR_MESH/B500", None),
        ("Stahlbeton 65690", None),
    ],
)
def test_the_class_is_read_from_a_material_name(text, mpa):
    assert strength_in(text) == mpa


@given(st.text(max_size=30))
def test_any_ratio_is_a_ratio_or_a_clear_refusal(text):
    try:
        assert 0 <= ratio_in(text) <= 0.08
    except twin_plugin.InputError as error:
        assert "0.8%" in str(error)  # noqa: PT017


def test_strength_falls_with_width_to_nothing():
    concrete = Concrete(30, "")
    left = concrete.strength_left(np.linspace(0, 0.3e-3, 31)) / 1e6
    assert concrete.free_width_m == pytest.approx(0.25e-3, rel=0.02)
    assert left[0] == pytest.approx(2.9, abs=0.01)
    assert (np.diff(left[:25]) < 0).all()
    assert not left[26:].any()


def test_an_unmeasured_width_is_its_bound_and_a_gauge_sets_the_scale():
    specimen = beam()
    specimen.crack((TOP, (1, 0, 0.4), (1, 0.2, 0.4)), width_mm=None, width_below_mm=0.08)
    specimen.crack(
        (TOP, (2, 0, 0.4), (2, 0.2, 0.4)),
        width_mm=0.5,
        max_width_mm=0.2,
        review=Verdict(gauge_mm=0.2, photo_width_mm=0.5),
    )
    fine, gauged = (widths_mm(crack, crack.branches[0]) for crack in specimen.cracks)
    assert fine == pytest.approx(0.08)
    assert gauged == pytest.approx(0.2)


@settings(max_examples=12)
@given(st.tuples(*[st.floats(-180, 180)] * 3), st.sampled_from([0.0, 5e5]), st.floats(0.1, 0.33))
def test_a_bending_crack_is_one_surface_up_to_its_tips_in_any_pose(tmp_path_factory, turns, far, height):
    specimen = beam(affine(Rotation.from_euler("zyx", turns, degrees=True).as_matrix(), np.array([far, 9 * far, 0])))
    specimen.bending_crack(1.0, 0.2, height)
    assert areas(specimen, tmp_path_factory.mktemp("posed")) == pytest.approx([0.2 * height], rel=0.03)


def test_depth_is_measured_from_each_face(tmp_path):
    (specimen := beam()).bending_crack(1.0, 0.2, 0.3)
    assert areas(specimen, tmp_path, 0.04) == pytest.approx([0.2 * 0.3 - 0.12 * 0.26], rel=0.02)


@pytest.mark.parametrize(("shift", "count"), [(0.04, 1), (0.3, 2)])
def test_cracks_on_opposite_faces_join_only_if_they_face_each_other(tmp_path, shift, count):
    specimen = beam()
    specimen.crack((FRONT, (1, 0, 0.08), (1.1, 0, 0.3)))
    specimen.crack((BACK, (1 + shift, 0.2, 0.08), (1.1 + shift, 0.2, 0.3)))
    assert len(areas(specimen, tmp_path)) == count


def test_a_crack_stops_at_an_opening(tmp_path):
    specimen = Specimen()
    specimen.opening(specimen.box(BEAM), (0.5, 0.4, 0.1), (0.8, -0.1, 0.15))
    specimen.crack((BOTTOM, (1, 0, 0), (1, 0.2, 0)))
    assert areas(specimen, tmp_path) == pytest.approx([0.2 * 0.15], rel=0.02)


def test_an_own_mesh_keeps_its_numbers_in_every_file(tmp_path):
    (specimen := beam()).crack((TOP, (0.9, 0, 0.4), (0.9, 0.2, 0.4)), width_mm=0.05)
    rows, middles, analysis = weakened(specimen, tmp_path, depth=155, scale=1000, mesh_unit="mm")
    expected = [number for number, (x, _, z) in middles.items() if abs(x - 0.9) < 0.005 and z > 0.245]
    assert column(rows, "element").tolist() == expected
    spring = Concrete(30, "").strength_left(np.array(0.05e-3)) / 0.05e-3
    assert column(rows, "modulus_across_mpa") == pytest.approx(1e-6 / (1 / MODULUS + 1 / (spring * 0.02)), rel=0.02)
    assert np.abs(column(rows, "axis_x")) == pytest.approx(1)
    shown = meshio.read(Path(analysis.folder) / "cracked-155mm.vtu").cell_data
    assert shown["element"][0][shown["crack_id"][0] == 1].tolist() == expected
    assert f"ELSET=W{expected[0]}\n{expected[0]}\n" in (Path(analysis.folder) / "weakened-155mm.inp").read_text()
    assert trimesh.load(Path(analysis.folder) / "cracks-155mm.stl").area == pytest.approx(0.2 * 0.155, rel=0.01)


def test_a_mesh_in_another_unit_is_refused_with_both_extents(tmp_path):
    (specimen := beam()).bending_crack(0.9, 0.2, 0.3)
    with pytest.raises(twin_plugin.InputError, match=r"own.inp spans.*2400.*--mesh-unit"):
        weakened(specimen, tmp_path, scale=1000)


@pytest.mark.parametrize("as_bars", [False, True])
def test_all_the_steel_bridges_the_crack_where_it_lies(tmp_path, as_bars):
    (specimen := beam()).crack((BOTTOM, (0.9, 0, 0), (0.9, 0.2, 0)))
    for y in (0.05, 0.15) if as_bars else ():
        specimen.bar([(0.05, y, 0.048), (2.35, y, 0.048)], 0.02)
    specimen.bar([(0.05, 3, 0.048), (2.35, 3, 0.048)], 0.02)  # of another member
    rows, middles, _ = weakened(specimen, tmp_path, depth=200, reinforcement=None if as_bars else "0.785 %")
    steel, heights = column(rows, "steel_ratio"), [middles[int(row["element"])][2] for row in rows]
    assert steel.sum() * 0.1 * 0.02 == pytest.approx(2 * np.pi * 0.01**2, rel=0.1)
    assert np.average(heights, weights=steel) == pytest.approx(0.048, abs=0.005)


def test_repaired_cracks_are_left_out_and_wider_ones_are_softer(tmp_path):
    moduli = []
    for width_mm in (0.01, 0.1, 1.0):
        (specimen := beam()).crack((BOTTOM, (0.9, 0, 0), (0.9, 0.2, 0)), width_mm=width_mm)
        specimen.crack((BOTTOM, (1.5, 0, 0), (1.5, 0.2, 0)), review=Verdict(status="repaired"))
        rows, _, analysis = weakened(specimen, tmp_path, reinforcement=0.01)
        moduli.append(column(rows, "modulus_across_mpa"))
        assert analysis.cracks == ["C-0001"]
    assert (np.diff(moduli, axis=0) < 0).all()


@pytest.mark.parametrize(
    ("soffit", "sides", "area"),
    [
        ([(1, 0), (1, 0.2)], [(1, 0.07), (1, 0.25)], 0.05),  # the photos lose it near the edges
        ([(1, 0), (1, 0.2)], [(1, 0), (1.55, 0.2)], 0.117),  # a shear crack
        ([(1, 0), (1, 0.06), (1.05, 0.09), (1.05, 0.2)], [(1.02, 0), (1.02, 0.25)], 0.05),
        ([(1, 0), (1, 0.2)], [(1, 0), (1, 0.03)], 0.08),  # stubs are no tips
    ],
)
def test_the_sides_of_a_beam_show_how_far_a_crack_goes(tmp_path, soffit, sides, area):
    lines = [(normal, *((x, y, z) for x, z in sides)) for normal, y in ((FRONT, 0), (BACK, 0.2))]
    (specimen := beam()).crack((BOTTOM, *((x, y, 0) for x, y in soffit)), *lines)
    assert areas(specimen, tmp_path) == pytest.approx([area], rel=0.1)


def test_a_crack_along_a_beam_meets_its_links_and_a_stray_bar_is_no_steel(tmp_path):
    (specimen := beam()).crack((FRONT, (0.5, 0, 0.11), (1.3, 0, 0.11)))
    specimen.bar([(2, 0.1, 0.3), (2.3, 0.1, 0.3)], 0.02)
    assert column(weakened(specimen, tmp_path, reinforcement=0.01)[0], "steel_ratio") == pytest.approx(0.001, rel=0.1)
    assert any("C-0001: crossed by none" in note for note in weakened(specimen, tmp_path)[2].notes)


def test_comments_gmsh_numbers_and_a_shift_are_not_overlooked(tmp_path):
    (specimen := beam()).bending_crack(0.9, 0.2, 0.3)
    numbers = column(weakened(specimen, tmp_path)[0], "element")
    mesh = meshio.read(deck := tmp_path / "own.inp")
    deck.write_text(deck.read_text().replace("\n1004,", "\n** a remark\n1004,"))
    assert np.isin(numbers, read_mesh(deck).numbers).all()
    rows = "".join(f"{7 * n + 5} 5 2 1 1 {' '.join(map(str, cell + 1))}\n" for n, cell in enumerate(mesh.cells[0].data))
    nodes = "".join(f"{n} {x + 0.5} {y} {z}\n" for n, (x, y, z) in enumerate(mesh.points, start=1))
    (gmsh := tmp_path / "own.msh").write_text(
        f"$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n{len(mesh.points)}\n{nodes}$EndNodes\n"
        f"$Elements\n{len(mesh.cells[0])}\n{rows}$EndElements\n"
    )
    assert read_mesh(gmsh).numbers[:3].tolist() == [5, 12, 19]
    with pytest.raises(twin_plugin.InputError, match=r"own.msh spans \(0.5, "):
        twin_plugin.analyse(tmp_path, element="Member", mesh=gmsh)


def test_a_mapped_bar_in_a_model_in_millimetres(tmp_path):
    (specimen := beam()).crack((BOTTOM, (0.9, 0, 0), (0.9, 0.2, 0)))
    specimen.bar([(0, 0, 0), (2.3, 0, 0)], 0.02)
    (bar,) = specimen.model.by_type("IfcReinforcingBar")
    (shape,) = bar.Representation.Representations
    bar.Representation.Representations = [ifcopenshell.api.geometry.map_representation(specimen.model, shape)]
    bar.Representation.Representations[0].Items[0].MappingTarget.LocalOrigin.Coordinates = (0.05, 0.1, 0.05)
    specimen.model = ifcopenshell.util.unit.convert_file_length_units(specimen.model, "MILLIMETER")
    assert column(weakened(specimen, tmp_path)[0], "steel_ratio").sum() * 0.1 * 0.02 == pytest.approx(314e-6, rel=0.1)
