"""The deliverables again, with the decisions as they now are."""

from collections.abc import Sequence
from pathlib import Path

from schemas.batches import batch_of
from schemas.errors import InputError
from schemas.inspection import Inspection
from schemas.layout import RECEIPTS
from schemas.notes import listed
from schemas.runner import Runner
from schemas.workspace import Workspace
from twin_plugin.basis import Basis
from twin_plugin.delivery import Delivery
from twin_plugin.exporters.redrawing import Overlays
from twin_plugin.jobs.calls import Call
from twin_plugin.jobs.commands import Originals
from twin_plugin.jobs.running import running, settle
from twin_plugin.review.applying import Reviser
from twin_plugin.review.heading import Titling
from twin_plugin.review.storing import change_review, read_review
from twin_plugin.review.training_set import write_training_set

OR_ELSE = f"if it is unchanged, restore {RECEIPTS} beside it"
LACKING = dict.fromkeys(("refly.kml", "cracks.geojson", "tiles"), "no place on the map")
LACKING["defects.csv"] = "no spall or exposed bar"


def redraw(overlays: Overlays, originals: Originals, runner: Runner) -> list[str]:
    """The photos whose overlays are out of date, and stay so because they are not at hand."""
    paths = {photo: originals.path_of(photo, overlays.basis.digests[photo]) for photo in overlays.stale()}
    if at_hand := [(photo, path) for photo, path in paths.items() if path]:
        runner.map("Drawing overlays", lambda pair: overlays.draw(*pair), at_hand)
        overlays.note([photo for photo, _ in at_hand])
    return [photo for photo, path in paths.items() if not path]


def refresh(reviser: Reviser, originals: Originals, runner: Runner) -> Inspection:
    """Every deliverable and the record. The folder must be locked."""
    basis, workspace = reviser.basis, reviser.basis.workspace
    workspace.check_replaceable([workspace.record, *workspace.deliverables], [], OR_ELSE)
    record = reviser.record(review := read_review(workspace))
    with batch_of(workspace) as batch:
        if stale := redraw(Overlays(basis, record, batch), originals, runner):
            note = f"The overlays of {listed(stale)} may not show the review, as those photos are not at hand."
            record = record.but(notes=[*record.notes, note])
        Delivery(basis, record, review.heading, runner).write_all(batch)
    return record


def export(
    workspace: Workspace,
    only: Sequence[str],
    titling: Titling,
    photos: Sequence[Path],
    training_set: Path | None,
    call: Call,
) -> Inspection:
    known = {path.name.casefold(): path for path in workspace.deliverables}
    if unknown := [name for name in only if name.casefold() not in known]:
        raise InputError(f"--only {unknown[0][:80]} is no deliverable. Use {', '.join(known)}.")
    settle(workspace)
    Basis.check(workspace)  # before the lock makes a folder or follows a link
    with running(workspace, call) as runner:
        reviser, originals = Reviser(Basis.read(workspace)), Originals.of(workspace, photos)
        review = change_review(workspace, lambda review: review.but(heading=titling.over(review.heading)))
        if training_set:
            write_training_set(reviser.basis, reviser.record(review), training_set, runner)
        if not only:
            return refresh(reviser, originals, runner)
        workspace.check_replaceable(paths := [known[name.casefold()] for name in only], [], OR_ELSE)
        with batch_of(workspace) as batch:
            Delivery(reviser.basis, record := reviser.record(review), review.heading, runner).write(paths, batch)
            batch.write(batch.unfinished, b"")
        if absent := [path for path in paths if not path.exists()]:
            lacking = LACKING.get(absent[0].name, "nothing for it")
            raise InputError(f"{absent[0]} cannot be made: this inspection has {lacking}. Leave it out of --only.")
        return record
