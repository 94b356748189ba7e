"""CrackTwin: drone photos in, cracks in the owner's IFC model out."""

from schemas.errors import InputError
from schemas.inspection import Inspection
from twin_plugin.api import demo, detect, inspect, load, reconstruct

__all__ = ["InputError", "Inspection", "demo", "detect", "inspect", "load", "reconstruct"]
