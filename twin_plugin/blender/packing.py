"""The archive that Blender installs."""

import errno
import io
import json
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

from schemas.errors import InputError

# A Blender that was started in the background ignores interrupts, and so would its child: Cancel would do nothing.
START = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); import twin_plugin.__main__"
MANIFEST = """schema_version = "1.0.0"
id = "cracktwin"
version = "{version}"
name = "CrackTwin"
tagline = "Inspect a structure for cracks, and load them into the scene"
maintainer = "CrackTwin"
type = "add-on"
blender_version_min = "4.2.0"
license = ["SPDX:MIT"]

[permissions]
files = "Read photos and models, and write the inspection"
"""


def write_extension(path: Path) -> Path:
    """It calls the installation that made it."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("blender_manifest.toml", MANIFEST.format(version=version("cracktwin")))
        archive.writestr("command.json", json.dumps([sys.executable, "-I", "-c", START]))
        for source in sorted(Path(__file__).with_name("extension").glob("*.py")):
            archive.write(source, source.name)
    try:
        with path.open("xb") as file:
            file.write(content.getvalue())
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            path.unlink(missing_ok=True)
        raise InputError(f"{path} cannot be written ({error.strerror}). Choose another --out.") from None
    return path
