from .api.analysing import analyse
from .api.checking import check
from .api.flights import align, demo, detect, inspect, reconstruct
from .api.learning import evaluate, train
from .api.results import export, load, view
from .api.types import (
    Cancelled,
    CannotWrite,
    Checkup,
    ChoiceNeeded,
    ClusterError,
    CrackTwinError,
    FolderInUse,
    InputError,
    Inspection,
)

__all__ = [
    "Cancelled",
    "CannotWrite",
    "Checkup",
    "ChoiceNeeded",
    "ClusterError",
    "CrackTwinError",
    "FolderInUse",
    "InputError",
    "Inspection",
    "align",
    "analyse",
    "check",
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
