"""Crack maps, and the files for CAD, 3D and GIS programs."""

import json
from itertools import combinations

import ezdxf
import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from skimage.color import deltaE_ciede2000, rgb2lab

import twin_plugin
from schemas.arrays import transformed
from schemas.geodesy import WGS84, reproject
from schemas.polylines import length_of
from schemas.workspace import Workspace
from tests.helpers import dense_points
from tests.round_trips import inspection_of
from twin_plugin.basis import Basis
from twin_plugin.demo_flight.design import CRS, MAP_FROM_MODEL
from twin_plugin.maps.choosing import Cartographer, points_of
from twin_plugin.maps.drawings import drawings_of
from twin_plugin.maps.sheets import Sheet, sheets_under
from twin_plugin.model.geometry import LocalModel
from twin_plugin.report.colours import BAND_ORDER, GREY
from twin_plugin.viewer.scenery import outlook_of


@given(st.lists(st.floats(-3, 3), min_size=6, max_size=6), st.none() | st.floats(0.5, 9), st.integers(0, 99))
def test_lifting_and_flattening_undo_each_other_and_keep_lengths(values, radius, seed):
    axes = Rotation.from_rotvec(values[:3]).as_matrix().tolist()
    sheet = Sheet(origin=values[3:], axes=axes, radius=radius, corner=(-1.5, 2), size=(3, 1), depth=0.1)
    places = np.linspace(*np.random.default_rng(seed).uniform(0.01, 0.99, (2, 2)) * sheet.size, 200)
    points, normals = sheet.lifted(places)
    assert sheet.flattened(points + 0.05 * normals)[0] == pytest.approx(places)
    assert length_of(points) == pytest.approx(length_of(places), rel=1e-3)
    assert (sheets_under([sheet], points, normals).min(), sheets_under([sheet], points, -normals).max()) == (0, -1)


def test_a_round_column_is_unrolled_and_no_crack_is_left_off_the_maps(owner):
    inspection = inspection_of(owner.geometry, 30, np.random.default_rng(0))
    cartographer = Cartographer(inspection, LocalModel(owner.geometry, np.zeros(3)), True, 0.001)
    angles, heights_m = np.random.default_rng(0).uniform((0, 0), (2 * np.pi, 3), (9000, 2)).T
    normals = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    [sheet] = cartographer.of_surface(
        0.6 * normals + np.column_stack([0 * angles + 9, 0 * angles, heights_m]), normals, 0.03
    )
    assert (sheet.radius, *sheet.size) == pytest.approx((0.6, 3.77, 3.1), rel=0.05)
    sheets = list(cartographer.for_the_rest(inspection.cracks, [sheet]))
    drawings = drawings_of(inspection, sheets, {crack.id: crack.id for crack in inspection.cracks})
    assert {stroke.mark.id for own in drawings for stroke in own.strokes} == {crack.id for crack in inspection.cracks}
    assert len(sheets) < 15


def test_the_cracks_lie_on_their_dark_lines_in_the_orthophotos(demo):
    basis = Basis.read(Workspace(demo))
    points, normals = points_of(basis.found.cracks, basis.found.frame.origin_m)
    under = sheets_under(basis.setting.sheets, points, normals)
    assert (under >= 0).mean() > 0.97
    for number in np.flatnonzero(np.bincount(under[under >= 0]) > 50):
        sheet = basis.setting.sheets[number]
        grey = np.asarray(Image.open(demo / sheet.file).convert("L"))[::-1]
        x, y = (sheet.flattened(points[under == number])[0] / sheet.size * sheet.size_px).astype(int).T
        assert grey[y, x].mean() < 0.8 * grey[y - 6, x - 6].mean()


def test_the_drawing_is_sound_and_at_full_size(demo):
    drawing, record = ezdxf.readfile(demo / "cracks.dxf"), twin_plugin.load(demo)
    assert (drawing.audit().has_errors, drawing.units) == (False, ezdxf.units.MM)
    lines = [line for line in drawing.modelspace().query("LWPOLYLINE") if line.xdata]
    length_mm = sum(length_of(np.array(line.get_points("xy"))) for line in lines)
    assert length_mm == pytest.approx(1000 * sum(crack.length_m for crack in record.cracks), rel=0.03)
    assert {(demo / image.image_def.dxf.filename).is_file() for image in drawing.modelspace().query("IMAGE")} == {True}


def test_gltf_and_geojson_put_the_cracks_where_the_record_does(demo):
    record, scene = json.loads((demo / "inspection.json").read_text()), trimesh.load(demo / "cracks.glb")
    features = json.loads((demo / "cracks.geojson").read_text())["features"]
    for crack, feature in zip(record["cracks"], features, strict=True):
        motion, name = scene.graph[crack["id"]]
        x, up, south = transformed(motion, scene.geometry[name].vertices).T
        on_map = reproject(np.vstack(feature["geometry"]["coordinates"]), WGS84, CRS)
        line = KDTree(dense_points([crack]))
        assert line.query(np.column_stack([x, -south, up]))[0].max() < 0.012
        assert line.query(transformed(np.linalg.inv(MAP_FROM_MODEL), on_map))[0].max() < 0.002
        assert feature["properties"]["max_width_mm"] == crack["max_width_mm"]


# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
SIGHTS = {
    "protanopia": [(0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)],
    "deuteranopia": [(0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)],
    "tritanopia": [(1.256, -0.077, -0.179), (-0.078, 0.931, 0.148), (0.005, 0.691, 0.304)],
}


@pytest.mark.parametrize("sight", SIGHTS)
def test_colour_blind_readers_can_tell_the_legends_colours_apart(sight):
    colours = np.array(list({GREY, *(band.colour for band in BAND_ORDER)})) / 255
    seen = rgb2lab((colours**2.2 @ np.transpose(SIGHTS[sight])).clip(0, 1) ** (1 / 2.2))
    assert min(deltaE_ciede2000(*pair) for pair in combinations(seen, 2)) > 10


def test_the_view_of_a_long_deck_that_was_photographed_from_below_starts_above_the_ground():
    along = np.linspace(-30, 30, 100)[:, None] * (1, 0, 0)
    outlook = outlook_of(along + np.array([0, -1, 0.6]), np.tile((0, 0.3, 0.95), (100, 1)), along + np.array([0, 0, 3]))
    assert 0 < outlook["target"][2] - 3 * outlook["radius"] * outlook["direction"][2] < 3
