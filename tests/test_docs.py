"""Every example in the README and the docs, on stand-ins for the files that it names.

They run in this process. What would take minutes is shortened, and a viewer is closed as soon as it serves.
"""

import re
import runpy
import shlex
import shutil
import sys
import tomllib
import webbrowser
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import twin_plugin
from detection.training import own_photos
from tests import exports, scenes
from tests.bricks import write_bricks
from tests.pictures import cracked, labelled_folder
from tests.reviewing import Inspector, call, copy_of
from twin_plugin.cli.commands import app
from twin_plugin.demo_flight import drone, structure
from twin_plugin.demo_flight.design import design_ifc
from twin_plugin.fe.solving.cases import read_case

ROOT = Path(__file__).parents[1]
EXAMPLES = [
    (path.name, kind, text)
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    for kind, text in re.findall(r"^```(\w+)\n(.*?)^```", path.read_text("utf-8"), re.S | re.M)
]
# By how they start: where each runs instead. The training recipe alone is run in parts, for it takes hours.
ELSEWHERE = {
    "make ": ".ci/run",
    "pip install": "make install, and test_plugins",
    "dask ": "test_cluster",
    "python -m detection.training": "test_training",
}
NOT_HERE = {("plugins.md", "sh"): "test_plugins", ("cluster.md", "sh"): "test_cluster", ("report.md", "js"): "Cesium"}
SHORTENED = {"train": {"steps": 1}, "analyse": {"refine": 0.25}}


def forced(function, options):
    """A mesh of the user's own is not refined."""
    return lambda *arguments, **given: function(*arguments, **given if given.get("mesh") else given | options)


def of_kind(kind):
    own = [(page, text) for page, its, text in EXAMPLES if its == kind and (page, kind) not in NOT_HERE]
    return pytest.mark.parametrize("text", [text for _, text in own], ids=[page for page, _ in own])


@pytest.fixture(scope="module")
def desk(small, tmp_path_factory):
    """A folder with each file that an example names."""
    with chdir(folder := tmp_path_factory.mktemp("desk")):
        model = design_ifc().replace(b"'Pier'", b"'Pier 2'").replace(b"'Pier head'", b"'Pier'")
        model = model.replace(structure.BOXES[1].guid.encode(), b"3mjOF9$aLNkvK20u4zYR_X")
        Path("bridge.ifc").write_bytes(model.replace(structure.BOXES[0].guid.encode(), b"2O2Fr$t4X7Zf8NOew3FLOH"))
        for name in ("photos", "later", "photos-2027"):
            Path(name).symlink_to(small / "flight/photos")
        for name in ("2027-01", "2028-01"):
            shutil.copytree(small / ".cracktwin", f"{name}/.cracktwin")
        twin_plugin.inspect("photos", ifc="bridge.ifc", out="2027-01")
        with twin_plugin.view("2027-01") as address:
            Inspector(address, Path("2027-01")).judge("accept", "C-0001", "C-0002", "C-0003")
        copy_of(Path("2027-01"), Path("2026-06"))
        Path("standards.csv").write_text(next(text for _, kind, text in EXAMPLES if kind == "csv"))
        Image.new("RGB", (60, 20)).save("firm.png")
        structure.cracks(rng := np.random.default_rng(0))
        cameras = {f"DEMO_{number:04d}.JPG": camera for number, (camera, _) in enumerate(drone.orbit(rng), start=1)}
        Path("project").mkdir()
        exports.metashape(Path("project"), cameras)
        scenes.scene_mesh()[0].apply_transform(exports.CHUNK_FROM_MODEL).export("project/model.obj")
        pier = structure.BOXES[1]
        write_bricks(Path("pier.inp"), np.subtract(pier.high, pier.low), 0.6, 4, scale=1000, corner=pier.low)
    return folder


@pytest.fixture
def at_the_desk(desk, demo, tmp_path, monkeypatch):
    @contextmanager
    def briefly(*arguments, view=twin_plugin.view, **options):
        with view(*arguments, **options) as address:
            assert call(address, "")[0] == 200
            yield address

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk", symlinks=True))
    copy_of(demo, Path("cracktwin-demo"))
    for name, options in SHORTENED.items():
        monkeypatch.setattr(twin_plugin, name, forced(getattr(twin_plugin, name), options))
    monkeypatch.setitem(own_photos.SHAPES, "cpu", ((2, 128),))
    monkeypatch.setattr(twin_plugin, "view", briefly)
    monkeypatch.setattr("twin_plugin.cli.commands.wait_for_ever", interrupt)
    monkeypatch.setattr(webbrowser, "open", bool)
    monkeypatch.setattr("builtins.input", str)


@of_kind("sh")
def test_commands(at_the_desk, text, monkeypatch):
    if "--solve" in text and not shutil.which("ccx"):
        pytest.skip("needs CalculiX: make solver")
    if "labelled/test" in text:
        labelled_folder(Path("labelled/train"), range(3))
        labelled_folder(Path("labelled/val"), [3])
        labelled_folder(Path("labelled/test"), [4])
    if "unet" in text:  # it takes seconds for each megapixel
        Path("photos").unlink()
        Path("photos").symlink_to("labelled/test/images")
    for line in (line for line in text.splitlines() if not line.startswith(tuple(ELSEWHERE))):
        program, *arguments = shlex.split(line, comments=True)
        if program == "python":
            monkeypatch.setattr(sys, "argv", arguments[1:])
            runpy.run_module(arguments[1], run_name="__main__")
        else:
            run = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert (Path(program).name, run.exit_code) == ("cracktwin", 0), f"{line}\n{run.stderr}"


@of_kind("python")
def test_programs(at_the_desk, text):
    if "solve=True" in text and not shutil.which("ccx"):
        pytest.skip("needs CalculiX: make solver")
    photo, centreline_px = cracked(200, 300)
    exec(text, {"twin_plugin": twin_plugin, "photo": photo, "centreline_px": centreline_px})


@of_kind("toml")
def test_settings(text, tmp_path):
    """The project file's example is in test_project_file."""
    if "[[support]]" in text:
        (tmp_path / "case.toml").write_text(text, "utf-8")
        assert read_case(tmp_path / "case.toml")
    elif "entry-points" in text:
        assert text in (ROOT / "docs/example-plugin/pyproject.toml").read_text()
    else:
        assert "inspect" in tomllib.loads(text)


def test_links_lead_to_pages_and_headings():
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings], page.name
