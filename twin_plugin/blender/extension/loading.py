"""An inspection's glTF file as a collection. The importer turns each crack's figures into custom properties."""

import os
from typing import Any

import bpy

FOLDER = "cracktwin_folder"


def load(context: Any, folder: str, near_origin: bool) -> None:
    """Loading a folder again adds a second collection, so nothing that the user did to the first is lost."""
    if not os.path.isfile(path := os.path.join(folder, "cracks.glb")):
        raise FileNotFoundError(f"{path} is missing")
    before = set(bpy.data.objects)
    bpy.ops.import_scene.gltf(filepath=path)
    added = set(bpy.data.objects) - before
    (root,) = (one for one in added if one.parent is None)
    collection = bpy.data.collections.new(f"Inspection {root['date']}")
    collection[FOLDER] = folder
    context.scene.collection.children.link(collection)
    for one in added:
        for other in one.users_collection:
            other.objects.unlink(one)
        collection.objects.link(one)
    if not near_origin:
        root.location = [metres / context.scene.unit_settings.scale_length for metres in root["origin_m"]]
