from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import settings

import twin_plugin
from schemas.runner import Runner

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
    out = tmp_path_factory.mktemp("demo")
    twin_plugin.demo(out)
    return out
