"""Which code is installed, and what may be missing round it."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from schemas.errors import InputError

PACKAGES = ("schemas", "reconstruction", "detection", "twin_plugin")
SYSTEM_PACKAGES = "libusb-1.0-0 libgl1 libegl1 libx11-6 libgomp1"
# By the name of the extra: what it is for, and its modules.
EXTRAS = {
    "fe": ("Finite-element models", ("netgen", "meshio", "manifold3d")),
    "methods": ("The published methods", ("timm", "torchvision", "sklearn", "huggingface_hub")),
    "cluster": ("Runs with --scheduler", ("dask", "distributed")),
}


def missing_from(extra: str) -> list[str]:
    return [module for module in EXTRAS[extra][1] if not find_spec(module)]


def check_extra(name: str) -> None:
    if missing := missing_from(name):
        raise InputError(
            f"{EXTRAS[name][0]} need {' and '.join(missing)}, from the package's '{name}' extra. "
            f"In a clone of CrackTwin, run: pip install '.[{name}]'"
        )


@contextmanager
def system_libraries() -> Iterator[None]:
    """Round imports of Open3D, which needs libraries that servers often lack."""
    try:
        yield
    except (ImportError, OSError) as error:
        if "shared object" not in str(error):
            raise
        raise InputError(
            f"Open3D cannot start ({error}). On Debian or Ubuntu: sudo apt-get install {SYSTEM_PACKAGES}"
        ) from None


@cache
def code_key() -> str:
    """Equal where the source, the weights and the viewer are. A version number would miss a changed checkout."""
    top, digest = Path(__file__).parents[1], hashlib.sha256()
    # The viewer's folder is not searched as a whole: in a checkout it holds npm's packages.
    patterns = ("*.py", "[!v]*/**/*.py", "viewer/*.py", "viewer/bundle/*", "weights/*")
    for path in sorted(path for name in PACKAGES for pattern in patterns for path in (top / name).glob(pattern)):
        digest.update(path.read_bytes())
    return digest.hexdigest()
