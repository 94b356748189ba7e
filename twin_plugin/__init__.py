"""CrackTwin: drone photos in, cracks in the owner's IFC model out."""

from schemas.errors import ChoiceNeeded, InputError
from schemas.inspection import Inspection
from twin_plugin.api import demo, detect, evaluate, export, inspect, load, reconstruct, train, view
from twin_plugin.fe.api import analyse

__all__ = [
    "ChoiceNeeded",
    "InputError",
    "Inspection",
    "analyse",
    "demo",
    "detect",
    "evaluate",
    "export",
    "inspect",
    "load",
    "reconstruct",
    "train",
    "view",
]
