import os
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


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The output folder of one demo run, with its flight in `flight/`. Tests only read it."""
    if given := os.environ.get("CRACKTWIN_TEST_DEMO"):  # one that the same code has just made
        return Path(given)
    base = tmp_path_factory.getbasetemp()
    out = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo"
    with FileLock(out.with_suffix(".lock")):
        if not (out / "inspection.json").exists():
            twin_plugin.demo(out)
    return out


def pytest_collection_modifyitems(items):
    """The longest files first, so that no process is left with one of them at the end."""
    items.sort(key=lambda item: item.path.stem not in ("test_flights", "test_videos", "test_cameras", "test_demo"))
