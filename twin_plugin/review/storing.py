"""Reading and changing the decisions, from any number of tabs and processes."""

import os
from collections.abc import Callable

from filelock import FileLock

from schemas.errors import InputError
from schemas.inspection import Inspection
from schemas.record import read_record
from schemas.review import Review
from schemas.workspace import Workspace, key_of


def read_review(workspace: Workspace) -> Review:
    if not workspace.decisions.exists():
        return Review()
    return read_record(Review, workspace.decisions, "Restore it, or move it away to start the review again.")


def review_key(review: Review) -> str | None:
    return key_of([decision.id for decision in review.decisions]) if review.decisions else None


def check_exported(workspace: Workspace, inspection: Inspection) -> None:
    """Refuse a record that lags behind its review."""
    if workspace.basis.is_dir() and review_key(read_review(workspace)) != inspection.review_key:
        raise InputError(
            f"{workspace.decisions} holds other decisions than the record beside it. "
            f"Run 'cracktwin export' on {workspace.root} first."
        )


def keep(workspace: Workspace, name: str, content: bytes) -> None:
    """A file of the review. It is whole and on the disk when this returns."""
    draft = workspace.review / f".{name}.draft"
    try:
        if workspace.review.is_symlink():
            raise InputError(f"{workspace.review} is a link. Make it a folder, or the decisions would lie elsewhere.")
        workspace.review.mkdir(exist_ok=True)
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(workspace.review / name)
    except OSError as error:
        raise InputError(
            f"{workspace.review / name} was not saved ({error.strerror}). Make room or allow access."
        ) from None


def change_review(workspace: Workspace, change: Callable[[Review], Review]) -> Review:
    """`change` gets the file as it is now, and nobody else does until it is written."""
    try:
        workspace.work.mkdir(exist_ok=True)
        lock = FileLock(workspace.work / "review.lock").acquire()
    except OSError as error:
        raise InputError(f"{workspace.root} cannot be written to ({error.strerror}). Work on a copy.") from None
    with lock:
        if (after := change(before := read_review(workspace))) != before:
            keep(workspace, workspace.decisions.name, after.model_dump_json().encode())
    return after
