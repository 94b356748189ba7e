"""CrackTwin in Blender's sidebar. It runs in Blender's own Python, and reaches the product only through its command."""

from typing import Any

import bpy
from bpy.props import BoolProperty, PointerProperty, StringProperty

from .loading import load
from .running import Run

POLL_S = 0.5
run: Run | None = None


class Settings(bpy.types.PropertyGroup):
    photos: StringProperty(name="Photos", subtype="DIR_PATH")
    ifc: StringProperty(name="Model", subtype="FILE_PATH", description="The owner's IFC file, if there is one")
    previous: StringProperty(name="Earlier", subtype="DIR_PATH", description="An earlier inspection, if there is one")
    out: StringProperty(name="Results", subtype="DIR_PATH")
    near_origin: BoolProperty(name="Near the origin", description="Leave out the large part of map coordinates")


def is_running() -> bool:
    return bool(run and run.status is None)


def redraw() -> float | None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()
    return POLL_S if is_running() else None


class Inspect(bpy.types.Operator):
    """Find the cracks in the photos. Blender stays usable meanwhile"""

    bl_idname, bl_label = "cracktwin.inspect", "Inspect"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.scene.cracktwin.photos and context.scene.cracktwin.out) and not is_running()

    def execute(self, context: Any) -> set[str]:
        global run
        settings = context.scene.cracktwin
        paths = {name: getattr(settings, name) for name in ("out", "ifc", "previous")}
        options = [f"--{name}={bpy.path.abspath(path)}" for name, path in paths.items() if path]
        try:
            run = Run(["inspect", *options, "--", bpy.path.abspath(settings.photos)])
        except OSError as error:
            self.report({"ERROR"}, f"{error}. If CrackTwin has moved, run 'cracktwin blender' and install that again.")
            return {"CANCELLED"}
        bpy.app.timers.register(redraw, persistent=True)
        return {"FINISHED"}


class Cancel(bpy.types.Operator):
    """Stop the inspection. Finished work is kept, and Inspect goes on from there"""

    bl_idname, bl_label = "cracktwin.cancel", "Cancel"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_running()

    def execute(self, context: Any) -> set[str]:
        if run:
            run.stop()
        return {"FINISHED"}


class Load(bpy.types.Operator):
    """Add the photographed surface and the cracks, with their properties"""

    bl_idname, bl_label, bl_options = "cracktwin.load", "Load the cracks", {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.scene.cracktwin.out) and context.mode == "OBJECT" and not is_running()

    def execute(self, context: Any) -> set[str]:
        try:
            load(context, bpy.path.abspath(context.scene.cracktwin.out), context.scene.cracktwin.near_origin)
        except (OSError, RuntimeError) as error:
            self.report({"ERROR"}, f"{error}. Set Results to the folder of a finished inspection.")
            return {"CANCELLED"}
        return {"FINISHED"}


class Sidebar(bpy.types.Panel):
    bl_idname, bl_label, bl_category = "CRACKTWIN_PT_sidebar", "CrackTwin", "CrackTwin"
    bl_space_type, bl_region_type = "VIEW_3D", "UI"

    def draw(self, context: Any) -> None:
        for name in ("photos", "ifc", "previous", "out"):
            self.layout.prop(context.scene.cracktwin, name)
        self.layout.operator(Cancel.bl_idname if is_running() else Inspect.bl_idname)
        for line in run.last_lines() if run else ():
            self.layout.label(text=line)
        self.layout.prop(context.scene.cracktwin, "near_origin")
        self.layout.operator(Load.bl_idname)


register_classes, unregister_classes = bpy.utils.register_classes_factory((Settings, Inspect, Cancel, Load, Sidebar))


def register() -> None:
    register_classes()
    bpy.types.Scene.cracktwin = PointerProperty(type=Settings)


def unregister() -> None:
    if run:
        run.stop()
    del bpy.types.Scene.cracktwin
    unregister_classes()
