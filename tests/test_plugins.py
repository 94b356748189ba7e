"""The example plugin, installed beside CrackTwin."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.helpers import cracktwin
from tests.reviewing import copy_of

EXAMPLE = Path(__file__).parents[1] / "docs/example-plugin"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, EXAMPLE], check=True)
    return site


def offering(folder, entries):
    (info := folder / "faulty-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    (info / "entry_points.txt").write_text(entries)
    return str(folder)


def test_its_exporter_writes_a_deliverable(installed, demo, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed))
    folder = copy_of(demo, tmp_path / "out")
    assert cracktwin("export", folder, "--only", "widths.txt").returncode == 0
    cracks = json.loads((folder / "inspection.json").read_text())["cracks"]
    assert (folder / "widths.txt").read_text().split()[1::2] == [str(crack["max_width_mm"]) for crack in cracks]


def test_its_detector_is_a_model(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed))
    photo = np.random.default_rng(0).normal(170, 3, (500, 700, 3)).astype(np.uint8)
    photo[248:252, 100:600] = 20
    cv2.imwrite(str(tmp_path / "wall.jpg"), photo)
    run = cracktwin("detect", tmp_path / "wall.jpg", "--model", "dark-lines", "--out", tmp_path / "out")
    assert run.returncode == 0, run.stderr
    (crack,) = json.loads((tmp_path / "out/detections.json").read_text())["photos"][0]["cracks"]
    assert np.nanmedian(np.array(crack["branches"][0]["width_px"], float)) == pytest.approx(4, abs=0.7)


@pytest.mark.parametrize("entry", ["review = os:getcwd", "Cracks.csv = os:getcwd", "own.txt = os:getcwd"])
def test_a_faulty_exporter_is_named_and_changes_nothing(demo, tmp_path, monkeypatch, entry):
    monkeypatch.setenv("PYTHONPATH", offering(tmp_path / "site", f"[cracktwin.exporters]\n{entry}\n"))
    folder = copy_of(demo, tmp_path / "out")
    run = cracktwin("export", folder, "--only", "cracks.csv", "--only", "own.txt")
    assert (run.returncode, "faulty" in run.stderr, "Traceback" in run.stderr) == (2, True, False)
    assert (folder / "cracks.csv").stat().st_mtime_ns == (demo / "cracks.csv").stat().st_mtime_ns
