"""The extension, in Blender's own Python."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from scipy.spatial import KDTree

from tests.helpers import cracktwin, dense_points
from tests.reviewing import copy_of

BLENDER = Path(__file__).parents[1] / ".venv-blender/bin/python"


@pytest.mark.skipif(not BLENDER.exists(), reason="needs bpy, which 'make test' installs where there is Python 3.11")
def test_it_inspects_cancels_and_loads_the_cracks_in_the_models_coordinates(demo, tmp_path):
    archive, flight, finished = tmp_path / "cracktwin.zip", demo / "flight", copy_of(demo, tmp_path / "done é")
    assert cracktwin("blender", "--out", archive).returncode == 0
    arguments = [archive, flight / "photos", flight / "model.ifc", finished, tmp_path / "fresh"]
    own = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path / "blender")}
    subprocess.run([BLENDER, "-I", Path(__file__).with_name("in_blender.py"), *arguments], env=own, check=True)
    seen = json.loads((tmp_path / "fresh.json").read_text())
    assert "done in" in " ".join(seen["progress"])
    assert not seen["may_start_another"]
    assert seen["cancelled"][0] == 130
    assert not (tmp_path / "fresh/inspection.json").exists()
    assert seen["finished"][0] == 0, seen["finished"]
    cracks = json.loads((finished / "inspection.json").read_text())["cracks"]
    assert set(seen["objects"]) == {"Surface", *(crack["id"] for crack in cracks)}
    for crack in cracks:
        assert seen["objects"][crack["id"]]["width"] == crack["max_width_mm"]
        assert KDTree(dense_points([crack])).query(seen["objects"][crack["id"]]["points"])[0].max() < 0.012


def test_the_archive_replaces_no_file(tmp_path):
    (archive := tmp_path / "cracktwin.zip").write_text("mine")
    assert cracktwin("blender", "--out", archive).returncode == 2
    assert archive.read_text() == "mine"
