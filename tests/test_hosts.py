"""The API inside another program."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import nbclient
import nbformat
import pytest

import twin_plugin
from schemas.workspace import Workspace
from tests import scenes
from tests.helpers import precision_and_recall
from tests.pictures import labelled_folder
from tests.reviewing import copy_of


def test_a_script_with_no_main_guard_hears_nothing_and_keeps_its_settings(small, tmp_path):
    scenes.film(video := tmp_path / "clip.mp4", scenes.wall(), scenes.shrunk(scenes.strip([2, 2.1, 2.2]), 0.3))
    shutil.copytree(small / ".cracktwin/surface", tmp_path / "photos/.cracktwin/surface")
    labelled, script = labelled_folder(tmp_path / "labelled", range(4)), Path(__file__).with_name("in_a_host.py")
    run = subprocess.run(
        [sys.executable, script, small / "flight/photos", video, labelled, tmp_path], capture_output=True, text=True
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")


def test_a_notebook(small, tmp_path):
    out = copy_of(small, tmp_path / "out")
    cell = f"import twin_plugin\nlen(twin_plugin.inspect({str(small / 'flight/photos')!r}, out={str(out)!r}).cracks)"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    nbclient.execute(notebook, kernel_name="python3")
    assert [output.get("data") for output in notebook.cells[0].outputs] == [{"text/plain": "3"}]


def test_each_stage_alone_and_a_cancel_lose_no_work(small, demo, tmp_path):
    photos, model, steps, cancel = small / "flight/photos", demo / "flight/model.ifc", [], threading.Event()

    def progress(step, done, total):
        steps.append(step)
        assert (threading.current_thread() is threading.main_thread(), 0 <= done <= total) == (True, True)
        if (step, done) == ("Placing cameras", 3):
            cancel.set()

    with pytest.raises(twin_plugin.Cancelled):
        twin_plugin.reconstruct(photos, out=tmp_path, until="cameras", progress=progress, cancel=cancel)
    assert (steps[-1], os.listdir(tmp_path)) == ("Placing cameras", [".cracktwin"])
    shutil.copytree(small / ".cracktwin/surface", tmp_path / ".cracktwin/surface")
    aligned = twin_plugin.align(photos, ifc=model, out=tmp_path)
    assert (aligned.frame.kind, aligned.model_fit.placed_by) == ("model", "map_conversion")
    assert not (tmp_path / "masks").exists()
    twin_plugin.detect(photos, out=tmp_path)
    kept = {path: path.stat().st_ino for path in tmp_path.glob(".cracktwin/[cds][ae]*/*")}
    assert twin_plugin.inspect(photos, ifc=model, out=tmp_path).model_fit == aligned.model_fit
    assert (kept == {path: path.stat().st_ino for path in kept}, len(kept) > 15) == (True, True)
    assert precision_and_recall(tmp_path, demo / "flight/truth.json", 0.06)[0] > 0.9


def test_a_folder_in_use_has_its_own_error(small, tmp_path):
    with Workspace(tmp_path).locked(), pytest.raises(twin_plugin.FolderInUse):
        twin_plugin.reconstruct(small / "flight/photos", out=tmp_path)


def test_the_help_loads_no_library():
    script = "import sys, twin_plugin.cli.commands; print(*{'numpy', 'pydantic', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""
