"""Run by Blender's Python: install the archive, use it as its buttons do, and note what came of that."""

import json
import sys
import time
from pathlib import Path

import bpy

archive, photos, model, finished, fresh = sys.argv[1:]
bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
extension, settings, seen = sys.modules["bl_ext.user_default.cracktwin"], bpy.context.scene.cracktwin, {}


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)


def ended():
    extension.run.reader.join(300)
    return extension.run.process.wait(), " ".join(extension.run.last_lines())


settings.photos, settings.ifc, settings.out = photos, model, fresh
bpy.ops.cracktwin.inspect()
wait_until(lambda: len(extension.run.lines) > 1)
seen["progress"], seen["may_start_another"] = extension.run.last_lines(), bpy.ops.cracktwin.inspect.poll()
bpy.ops.cracktwin.cancel()
seen["cancelled"] = ended()

settings.out = finished
bpy.ops.cracktwin.inspect()
seen["finished"] = ended()
bpy.ops.cracktwin.load()
bpy.context.view_layer.update()
seen["objects"] = {
    one.name: {
        "width": one.get("max_width_mm"),
        "points": [[*one.matrix_world @ v.co] for v in one.data.vertices[:200]],
    }
    for collection in bpy.data.collections
    for one in collection.objects
    if collection.name.startswith("Inspection") and one.data
}
Path(fresh).with_suffix(".json").write_text(json.dumps(seen))
