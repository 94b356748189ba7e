"""The errors that users are meant to read."""

from collections.abc import Sequence


class CrackTwinError(Exception):
    """Why a call ended without its result. Finished work is kept, and the same call goes on from there."""


class Cancelled(CrackTwinError):
    """The caller set `cancel`."""


class InputError(CrackTwinError):
    """The input cannot be used. The message names the file, the cause and the remedy."""


class ChoiceNeeded(InputError):
    """The work is kept and waits for a choice. The message names the options that make it."""

    def __init__(self, message: str, candidates: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.candidates = list(candidates)  # in words. The first is `candidate=1`


class FolderInUse(InputError):
    """Another run holds the output folder."""


class CannotWrite(InputError):
    """The output folder's disk is full, or closed to this user."""


class ClusterError(InputError):
    """The scheduler or its workers cannot do the work."""
