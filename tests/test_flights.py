"""Public flights, by the public scorers."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pycolmap
import pytest
import trimesh

import twin_plugin
from tests import buildings
from tests.helpers import findings, keeps_every_line


def score(shared, scorer, *arguments):
    return json.loads(subprocess.check_output([sys.executable, shared / "baselines" / scorer, *arguments]))


def test_the_abutment_by_rtk_and_by_control(shared, tmp_path):
    scene = shared / "data/scenes/abutment"
    for control in (None, scene / "gcp_list.txt"):
        inspection = twin_plugin.inspect(scene / "photos", ifc=scene / "model.ifc", control=control, out=tmp_path)
        scores = score(shared, "score_scene.py", tmp_path, scene)
        assert scores["f1_20mm"] >= 0.75
        assert scores["host_right"] >= 0.9
        assert scores["entities_per_found"] <= 1.5
        assert len(inspection.cracks) <= 1.5 * scores["true_cracks"]
        assert any("DJI_0072.JPG: too blurred" in note for note in inspection.notes)
    assert (scores["f1_5mm"] >= 0.85, scores["false_cracks"] <= 1, scores["width_mae_px"] <= 0.25) == (True,) * 3
    assert 0.9 <= scores["width_within_1.96_sigma"] <= 0.99
    assert scores["mesh_accuracy_mm"] <= 2
    assert scores["mesh_completeness_5mm"] >= 0.95
    assert "Column A, unrolled" in (tmp_path / "cracks.dxf").read_text()
    assert (tmp_path / "report.html").stat().st_size < 15e6
    assert findings(tmp_path / "model.ifc") == []
    assert keeps_every_line((scene / "model.ifc").read_bytes(), (tmp_path / "model.ifc").read_bytes())

    # This flight is large enough for Ceres to want threads, with which no two runs would agree.
    shutil.copytree(tmp_path / ".cracktwin/features", tmp_path / "again/.cracktwin/features")
    twin_plugin.reconstruct(scene / "photos", until="cameras", out=tmp_path / "again")
    first, second = (path.read_bytes() for path in tmp_path.rglob(".cracktwin/cameras/*/0000/images.bin"))
    assert first == second


def test_a_church_front_with_no_exif(shared, tmp_path):
    photos = shared / "data/photos/herz-jesus-p8"
    inspection = twin_plugin.inspect(photos / "images", out=tmp_path)
    cameras = score(shared, "camera_error.py", tmp_path / "sparse", photos / "gt_dense_cameras")
    assert (cameras["registered"], inspection.frame.kind) == (8, "unscaled")
    assert len(inspection.cracks) <= 5
    assert cameras["mean_mm"] <= 10
    assert score(shared, "surface_error.py", tmp_path)["within_20mm"] >= 0.93


def test_a_yard_of_girders(shared, tmp_path):
    photos = sorted(shared.glob("data/photos/mirafiori-girders/images/*"))[:12]
    inspection = twin_plugin.inspect(photos, out=tmp_path)
    assert (inspection.camera_fit.placed, inspection.frame.crs) == (12, "EPSG:32632")
    assert inspection.camera_fit.position_rms_m < 0.05
    assert sum(crack.length_m for crack in inspection.cracks if crack.confirmed) > 40
    assert findings(tmp_path / "model.ifc") == []
    height_m = np.mean(
        [image.projection_center()[2] for image in pycolmap.Reconstruction(tmp_path / "sparse").images.values()]
    )
    assert height_m - np.median(trimesh.load(tmp_path / "mesh.ply", process=False).vertices[:, 2]) == pytest.approx(
        45, abs=3
    )


def test_a_wrong_row_in_a_real_control_file(shared, tmp_path):
    folder = shared / "data/photos/copr-gcp"
    survey = twin_plugin.reconstruct(folder / "images", control=folder / "gcp_list.txt", until="cameras", out=tmp_path)
    assert survey.frame.crs == "EPSG:32611"
    assert any("gcp04 in IMG_0031.jpg" in note for note in survey.notes)
    assert len(survey.camera_fit.control) == 5  # the survey is good to a metre, and no point is to blame for that
    assert any("gcp00" in note and "one photo" in note for note in survey.notes)


def test_a_facade_by_phone_with_a_tape_and_nothing_else(tmp_path):
    buildings.write_facade(scene := tmp_path / "facade", seed=1)
    inspection = twin_plugin.inspect(scene / "photos", control=scene / "tape.txt", out=tmp_path / "out")
    errors = [crack.length_m / true_m - 1 for crack, true_m in buildings.with_true_lengths(inspection, scene)]
    assert (inspection.frame.kind, len(errors), np.abs(errors).max() < 0.1) == ("local", 5, True)
    assert [(element.name, element.cracks) for element in inspection.elements[:2]] == [
        *(("Wall face 1", 4), ("Wall face 2", 1))
    ]
