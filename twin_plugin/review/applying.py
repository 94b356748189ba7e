"""The record: the findings with every decision applied, in the order in which they were made."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from schemas.assessment import Verdict
from schemas.inspection import Crack, Inspection
from schemas.notes import listed
from schemas.review import Decision, Drawing, Review
from twin_plugin.basis import Basis
from twin_plugin.grading.summaries import tallied
from twin_plugin.recording import guid_drawn_by, last_ids, next_id
from twin_plugin.review.drawing import drawn_mark
from twin_plugin.review.edits import by_gauge, merged, regraded, said, with_history
from twin_plugin.review.spacing import Neighbours
from twin_plugin.review.storing import review_key
from twin_plugin.review.subjects import Finder

STATUSES = {"accept": "accepted", "reject": "rejected", "repaired": "repaired"}


@dataclass
class Ledger:
    """The marks by GlobalId, as far as the decisions have been applied."""

    marks: dict[str, Crack]
    aliases: dict[str, str] = field(default_factory=dict)  # of those that have become part of another

    def current(self, guids: Sequence[str]) -> list[Crack]:
        def latest(guid: str) -> str:
            return latest(self.aliases[guid]) if guid in self.aliases else guid

        return [self.marks[guid] for guid in dict.fromkeys(map(latest, guids)) if guid in self.marks]

    def put(self, *marks: Crack) -> None:
        self.marks |= {mark.ifc_guid: mark for mark in marks}

    def join(self, cracks: Sequence[Crack]) -> None:
        """One with a history keeps its identity or, of equals, the longest."""
        first, *others = sorted(
            cracks, key=lambda crack: (-len(crack.history), crack.review.drawn, -(crack.length_m or 0))
        )
        for other in others:
            first = merged(first, self.marks.pop(other.ifc_guid))
            self.aliases[other.ifc_guid] = first.ifc_guid
        self.put(first)


@dataclass(frozen=True)
class Reviser:
    """It remembers what takes time, so that the next decision is applied at once."""

    basis: Basis
    drawn: dict[str, Crack | None] = field(default_factory=dict)
    meant: dict[str, list[list[str]]] = field(default_factory=dict)
    neighbours: Neighbours = field(default_factory=Neighbours)

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.basis)

    def draw(self, ledger: Ledger, decision: Decision, drawing: Drawing) -> bool:
        """A later run may find it by itself. That one then takes its place, unless it is only a piece."""
        if decision.id not in self.drawn:
            self.drawn[decision.id] = drawn_mark(self.basis, decision, drawing)
        if (mark := self.drawn[decision.id]) is None:
            return False
        is_stale = decision.basis != self.basis.key and mark.kind == "crack" and drawing.was_missed
        same = ledger.current([crack.ifc_guid for crack in self.finder.on_trace(drawing.trace)]) if is_stale else []
        same = [crack for crack in same if crack.review.status != "rejected"]
        if same and sum(len(b.points_m) for crack in same for b in crack.branches) > len(drawing.branch.points_px) / 2:
            ledger.put(*(said(crack, status="accepted") for crack in same))
            ledger.aliases[guid_drawn_by(decision)] = same[0].ifc_guid
            return True
        for piece in same:
            ledger.aliases[piece.ifc_guid] = mark.ifc_guid
            del ledger.marks[piece.ifc_guid]
        names = [
            name for own in (*self.basis.found.marks, *ledger.marks.values()) for name in (own.id, *own.merged_ids)
        ]
        ledger.put(mark.but(id=next_id(names, mark.id[0])) if mark.id in names else mark)
        return True

    def apply(self, ledger: Ledger, decision: Decision) -> bool:
        """Whether it found its cracks."""
        if decision.drawing:
            return self.draw(ledger, decision, decision.drawing)
        if decision.id not in self.meant:
            self.meant[decision.id] = [self.finder.guids_of(subject, decision.basis) for subject in decision.subjects]
        groups = [ledger.current(guids) for guids in self.meant[decision.id]]
        if not groups or not all(groups):
            return False
        cracks = ledger.current([crack.ifc_guid for group in groups for crack in group])
        if decision.action == "merge":
            ledger.join([by_gauge(crack, self.basis.found.date) for crack in cracks])
        elif decision.action == "note":
            ledger.put(*(said(crack, notes=[*crack.review.notes, decision.note]) for crack in cracks))
        elif decision.action == "gauge":
            widest = max(cracks, key=lambda crack: crack.max_width_mm or 0)
            ledger.put(said(widest, gauge_mm=decision.gauge_mm, gauge_date=self.basis.found.date))
        else:
            ledger.put(*(said(crack, status=STATUSES[decision.action], carried_from=None) for crack in cracks))
        return True

    def record(self, review: Review) -> Inspection:
        found, ledger = self.basis.found, Ledger(dict(self.finder.by_guid))
        lost = [decision for decision in review.decisions if not self.apply(ledger, decision)]
        ledger.put(*self.neighbours.respaced([*ledger.marks.values()], found))
        marks = [
            mark
            if mark is self.finder.by_guid.get(guid) and mark.review == Verdict()
            else with_history(regraded(by_gauge(mark, found.date), found.grading), found.date)
            for guid, mark in ledger.marks.items()
        ]
        kept, hosts = [m for m in marks if m.review.status != "rejected"], {g for m in marks for g in m.host_guids}
        names = [*(s.id for own in lost for s in own.subjects), *(own.drawing.name for own in lost if own.drawing)]
        unmeasured = {None, *(mark.id for mark in kept if mark.stands and not mark.review.gauge_mm)}
        note = f"Decisions on what was {listed([*dict.fromkeys(names)])} match nothing now. They are kept, not applied."
        return found.but(
            cracks=[mark for mark in kept if mark.kind == "crack"],
            defects=[mark for mark in kept if mark.kind != "crack"],
            rejected=[mark for mark in marks if mark.review.status == "rejected"],
            last_ids=last_ids(marks, found.last_ids),
            review_key=review_key(review),
            hosts=[host for host in self.basis.setting.hosts if host.guid in hosts],
            elements=tallied(found.elements, kept, found.frame),
            refly=[p for p in found.refly if p.crack in unmeasured],
            notes=[*found.notes, *[note] * bool(lost)],
        )
