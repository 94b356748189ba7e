"""3D Tiles and glTF, by their own validators and against the record."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
from pyproj import Transformer
from scipy.spatial import KDTree

from schemas.arrays import transformed
from schemas.geodesy import WGS84, reproject
from tests.helpers import dense_points
from tests.reviewing import glb_json
from twin_plugin.demo_flight.design import CRS, MAP_FROM_MODEL

VALIDATORS = Path(__file__).parent / "validators"


def node(script, *arguments):
    return subprocess.check_output([Path(sys.executable).with_name("node"), VALIDATORS / script, *arguments])


@pytest.mark.skipif(not (VALIDATORS / "node_modules").exists(), reason="needs the validators: run 'make test'")
def test_the_validators_find_nothing(demo, tmp_path):
    report = tmp_path / "report.json"
    node("node_modules/3d-tiles-validator/build/main.js", "-t", demo / "tiles/tileset.json", "-r", report)
    for findings in (json.loads(report.read_text()), json.loads(node("gltf.mjs", demo / "cracks.glb"))):
        assert (findings["numErrors"], findings["numWarnings"]) == (0, 0), findings


def test_each_crack_is_a_feature_in_its_place_on_the_globe(demo):
    cracks, path = json.loads((demo / "inspection.json").read_text())["cracks"], demo / "tiles/cracks.glb"
    file, content = glb_json(path), path.read_bytes()

    def numbers(view, kind):
        start = len(content) - file["buffers"][0]["byteLength"] + file["bufferViews"][view]["byteOffset"]
        return np.frombuffer(content[start : start + file["bufferViews"][view]["byteLength"]], kind)

    columns = file["extensions"]["EXT_structural_metadata"]["propertyTables"][0]["properties"]
    assert numbers(columns["max_width_mm"]["values"], "<f8").tolist() == [crack["max_width_mm"] for crack in cracks]
    assert numbers(columns["id"]["values"], "S6").astype(str).tolist() == [crack["id"] for crack in cracks]

    x, up, south = trimesh.load(path, process=False).to_geometry().vertices.T
    earth_from_tile = np.reshape(json.loads((demo / "tiles/tileset.json").read_text())["root"]["transform"], (4, 4)).T
    on_earth = transformed(earth_from_tile, np.column_stack([x, -south, up]))
    degrees = np.column_stack(Transformer.from_crs("EPSG:4978", "EPSG:4979", always_xy=True).transform(*on_earth.T))
    in_model = transformed(np.linalg.inv(MAP_FROM_MODEL), reproject(degrees, WGS84, CRS))
    attributes = file["meshes"][0]["primitives"][0]["attributes"]
    features = numbers(file["accessors"][attributes["_FEATURE_ID_0"]]["bufferView"], "<f4")
    for number, crack in enumerate(cracks):
        assert KDTree(dense_points([crack])).query(in_model[features == number])[0].max() < 0.012
