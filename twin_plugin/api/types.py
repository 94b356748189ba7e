"""The results and errors that hosts name."""

from schemas.checkup import Checkup
from schemas.errors import Cancelled, CannotWrite, ChoiceNeeded, ClusterError, CrackTwinError, FolderInUse, InputError
from schemas.inspection import Inspection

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
]
