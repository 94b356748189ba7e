"""A model's triangles, kept in the work folder so that they are made once."""

import shutil

import numpy as np
from pydantic import TypeAdapter

from schemas.inspection import Host
from schemas.workspace import Workspace, key_of, read_arrays
from twin_plugin.model.geometry import ModelGeometry, tessellate
from twin_plugin.model.reading import IfcSource

VERSION = 1
ARRAYS = ("vertices_m", "triangles", "host_of", "two_sided")
NAMES = TypeAdapter(tuple[list[Host], list[str]])


def geometry_of(source: IfcSource, workspace: Workspace, earlier: Workspace | None, workers: int) -> ModelGeometry:
    """An earlier inspection of the same file lends its own."""
    key = key_of(VERSION, source.digest)
    if not (path := workspace.result("model", key, ".npz")).exists():
        if earlier and (lent := earlier.result("model", key, ".npz")).is_file():
            with workspace.writing(path) as draft:
                shutil.copyfile(lent, draft)
        else:
            made = tessellate(source, workers)
            names = np.frombuffer(NAMES.dump_json((made.hosts, made.bodiless)), np.uint8)
            workspace.write_arrays(path, names=names, **{name: getattr(made, name) for name in ARRAYS})
    workspace.keep_only("model", [key])
    stored = read_arrays(path)
    hosts, bodiless = NAMES.validate_json(stored["names"].tobytes())
    return ModelGeometry(hosts=hosts, bodiless=bodiless, **{name: stored[name] for name in ARRAYS})
