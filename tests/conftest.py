import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

import twin_plugin
from schemas.runner import Runner

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # two test processes share the cores
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
FRONT_PHOTOS = [f"DEMO_{number:04d}.JPG" for number in (19, 20, 1, 2, 3)]


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the public test data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def owner():
    """The demo's model."""
    from tests.helpers import demo_owner  # the detector's tests run without the 3D libraries

    return demo_owner()


@pytest.fixture(scope="session")
def runner():
    with ThreadPoolExecutor(2) as executor:
        yield Runner(executor, 2)


def made_once(tmp_path_factory, name, make):
    """For all test processes, which only read it."""
    base = tmp_path_factory.getbasetemp()
    out = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(out.with_suffix(".lock")):
        if not (out / "inspection.json").exists():
            make(out)
    return out


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The output folder of one demo run, with its flight in `flight/`."""
    if given := os.environ.get("CRACKTWIN_TEST_DEMO"):  # one that the same code has just made
        return Path(given)
    return made_once(tmp_path_factory, "demo", twin_plugin.demo)


@pytest.fixture(scope="session")
def small(demo, tmp_path_factory):
    """An inspection of the five photos of the demo's front, which are in `flight/photos`, with no model."""

    def make(out):
        (photos := out / "flight/photos").mkdir(parents=True, exist_ok=True)
        for name in FRONT_PHOTOS:
            shutil.copy(demo / "flight/photos" / name, photos)
        twin_plugin.inspect(photos, out=out)

    return made_once(tmp_path_factory, "small", make)


def pytest_collection_modifyitems(items):
    """The longest files first, so that no process is left with one of them at the end."""
    items.sort(key=lambda item: item.path.stem not in ("test_flights", "test_videos", "test_cameras", "test_demo"))
