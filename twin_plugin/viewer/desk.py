"""One inspection under review. The files are the truth: another tab, server or run may change them at any time."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import twin_plugin
from schemas.arrays import Array
from schemas.errors import InputError
from schemas.inspection import Inspection, read_inspection
from schemas.photos import read_pixels
from schemas.record import AGAIN
from schemas.review import Decision, Review
from schemas.workspace import Workspace
from twin_plugin.basis import SETTING, Basis
from twin_plugin.jobs.calls import Call
from twin_plugin.jobs.commands import Originals, read_command
from twin_plugin.jobs.exporting import refresh
from twin_plugin.jobs.running import running
from twin_plugin.recording import guid_drawn_by
from twin_plugin.report.content import Report
from twin_plugin.review.applying import Reviser
from twin_plugin.review.storing import change_review, read_review, review_key
from twin_plugin.viewer.choice import CHOICE

QUIET_S = 1.5  # the deliverables are made again once no decision has come for this long


def stamp_of(path: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return (own := path.stat()).st_mtime_ns, own.st_ino
    return None


@dataclass
class Desk:
    workspace: Workspace
    photos: Sequence[Path]
    lock: threading.RLock = field(default_factory=threading.RLock)
    writing: threading.Lock = field(default_factory=threading.Lock)
    decided: threading.Event = field(default_factory=threading.Event)
    fault: str | None = None
    step: str | None = None  # of a run that the page started

    def __post_init__(self) -> None:
        self.reviser_at = lru_cache(1)(lambda _: Reviser(Basis.read(self.workspace)))
        self.review_at = lru_cache(1)(lambda _: read_review(self.workspace))
        self.report_at = lru_cache(1)(self.make_report)
        self.written_at = lru_cache(1)(lambda _: read_inspection(self.workspace.record).review_key)
        self.pixels_at = lru_cache(2)(read_pixels)
        self.originals = Originals.of(self.workspace, self.photos)
        if not self.is_waiting:
            self.report()
            self.status()

    @property
    def is_waiting(self) -> bool:
        """For a choice of the flight's place."""
        return (self.workspace.candidates / CHOICE).is_file()

    @property
    def stamps(self) -> tuple[object, object]:
        return stamp_of(self.workspace.basis / SETTING), stamp_of(self.workspace.decisions)

    def reviser(self) -> Reviser:
        with self.lock:
            return self.reviser_at(self.stamps[0])

    def make_report(self, stamps: tuple[object, object]) -> Report:
        reviser, review = self.reviser_at(stamps[0]), self.review_at(stamps[1])
        return Report(reviser.basis, reviser.record(review), review.heading)

    def report(self) -> Report:
        with self.lock:
            return self.report_at(self.stamps)

    @property
    def is_written(self) -> bool:
        """Whether the deliverables hold every decision."""
        if self.is_waiting or self.workspace.unfinished.exists():
            return self.is_waiting
        stamp = stamp_of(self.workspace.record)
        try:
            written = self.written_at(stamp)
        except InputError:
            if self.workspace.ready.exists() or stamp != stamp_of(self.workspace.record):  # it is being replaced
                return False
            raise
        return written == review_key(self.review_at(self.stamps[1]))

    def status(self) -> dict[str, Any]:
        state = {"revision": str(self.stamps), "isWaiting": self.is_waiting, "isWritten": self.is_written}
        return state | {"fault": None if state["isWritten"] else self.fault, "step": self.step}

    def photo_path(self, name: str) -> Path | None:
        digest = self.reviser().basis.digests.get(name)
        return self.originals.path_of(name, digest) if digest else None

    def pixels(self, name: str) -> Array:
        if (path := self.photo_path(name)) is None:
            raise InputError(f"{name[:200]} is not at hand. Start the viewer again with --photos and its folder.")
        return self.pixels_at(path)

    def check_current(self, basis_key: str) -> None:
        if basis_key != self.reviser().basis.key:
            raise InputError("The inspection has been run again, so nothing was saved. Look at the new result first.")

    def decide(self, basis_key: str, make: Callable[[Inspection, Reviser], Decision]) -> Decision:
        """`make` gets the record with every decision before it."""

        def add(review: Review) -> Review:
            self.check_current(basis_key)
            return review.but(decisions=[*review.decisions, make(self.report().record, self.reviser())])

        with self.lock:
            decision = change_review(self.workspace, add).decisions[-1]
        self.decided.set()
        return decision

    def undo(self, name: str | None) -> Decision:
        """A drawing or a merge stays while a later decision rests on it."""
        undone: list[Decision] = []

        def take_out(review: Review) -> Review:
            undone.extend([own for own in review.decisions if name in (None, own.id)][-1:])
            if not undone:
                raise InputError("That was undone in another tab." if name else "There is nothing to undo.")
            first = undone[0]
            made = {subject.ifc_guid for subject in first.subjects if first.action == "merge"} | {guid_drawn_by(first)}
            later = review.decisions[review.decisions.index(first) + 1 :]
            if judged := [subject.id for own in later for subject in own.subjects if subject.ifc_guid in made]:
                raise InputError(f"{judged[0]} has been judged since, in another tab. Undo that first.")
            return review.but(decisions=[own for own in review.decisions if own is not undone[0]])

        with self.lock:
            change_review(self.workspace, take_out)
        if drawing := undone[0].drawing:
            (self.workspace.root / drawing.picture.file).unlink(missing_ok=True)
        self.decided.set()
        return undone[0]

    def write(self) -> None:
        """Bring the deliverables up to date, if they are not."""
        with self.writing:
            try:
                if not self.is_written:
                    with running(self.workspace, Call()) as runner:
                        refresh(self.reviser(), self.originals, runner)
                self.fault = None
            except InputError as error:
                self.fault = str(error)
            except Exception as error:  # the page must say so, and the review go on
                self.fault = f"The deliverables could not be made ({error!r})."

    def keep_written(self, stopped: threading.Event) -> None:
        """It tries again after a fault, such as a table that is open in Excel."""
        while not stopped.wait(QUIET_S * (4 if self.fault else 1)):
            if not self.decided.is_set():
                self.write()
            self.decided.clear()

    def run_again(self, **more: Any) -> None:
        if (command := read_command(self.workspace)) is None:
            raise InputError(f"{self.workspace.root} does not say how it was made. {AGAIN}")
        options: dict[str, Any] = dict(command.options) | ({"photos": self.photos} if self.photos else {}) | more
        with self.writing:
            try:
                twin_plugin.inspect(
                    out=self.workspace.root, progress=lambda step, *_: setattr(self, "step", step), **options
                )
                self.originals = Originals.of(self.workspace, self.photos)
            except InputError as error:  # without the option's name, and the lines on files
                raise InputError(
                    str(error).splitlines()[0].replace("--pair:", "Not placed:").replace("--pair", "That")
                ) from None
            finally:
                self.step = None
