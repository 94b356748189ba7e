"""Each crack against its earlier self. Nothing counts as come or gone unless the other flight would have shown it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from schemas.arrays import Array
from schemas.assessment import Change
from schemas.inspection import Crack
from schemas.polylines import length_of
from twin_plugin.change.matching import Points, families
from twin_plugin.change.widening import Difference, Widening, difference_of, widenings
from twin_plugin.change.witness import Witness
from twin_plugin.cracks.lines import Line, Measured, joined
from twin_plugin.cracks.merging import SHORTEST_CRACK_PX

SEEN_SHARE = 0.75
TIP_PX = 30  # two flights put a crack's tip this far apart
BOUND_SHARE = 0.6  # of a bound: the width that stands in for a crack too fine to measure
EVIDENCE_PHOTOS = 3


@dataclass(frozen=True)
class Followed:
    """A crack as it goes into the record."""

    measured: Measured
    forebears: tuple[Crack, ...] = ()  # the one whose identity it keeps first
    change: Change | None = None
    widening: Widening | None = None
    new_length: float | None = None

    @property
    def stands(self) -> bool:
        return self.forebears[0].stands if self.change == "not_seen" else self.change != "not_found"


@dataclass(frozen=True)
class Visits:
    """Both in this inspection's frame."""

    before: Witness
    now: Witness
    error: float
    names: Sequence[str]  # of this flight's shots


def united(cracks: Sequence[Measured]) -> Measured:
    lengths = [crack.length for crack in cracks]
    return Measured(
        lines=[line for crack in cracks for line in crack.lines],
        bound=max((crack.bound for crack in cracks if crack.bound), default=None),
        confidence=float(np.average([crack.confidence for crack in cracks], weights=lengths)),
        confirmed=any(crack.confirmed for crack in cracks),
        photos=list(dict.fromkeys(photo for crack in cracks for photo in crack.photos)),
    )


def by_line(crack: Measured, values: Array) -> list[Array]:
    return np.split(values, np.cumsum([len(line.points) for line in crack.lines[:-1]], dtype=int))


def widths_to_compare(crack: Measured, points: Points) -> Array:
    return np.full(len(points.width), BOUND_SHARE * crack.width_below) if crack.width_below else points.width


def unseen_parts(before: Measured, is_found: Array, now: Witness) -> list[Line]:
    """The stretches that this flight neither found nor could rule out. Each reaches to what it did find."""
    lacking = zip(before.lines, by_line(before, ~is_found), strict=True)
    runs = (run for line, own in lacking for run in line.runs(own & ~now.would_show(line)[0], more=1))
    return [run for run in runs if length_of(run.points) > SHORTEST_CRACK_PX * np.median(run.pixel)]


def compared(before: Measured, now: Measured, visits: Visits) -> tuple[Measured, float, Difference | None]:
    """The crack with what is carried over, the length that it has gained, and the difference of its widths."""
    old, new = Points.of([before]), Points.of([now])
    (nearest, was_there), is_found = new.partners(old, visits.error), old.partners(new, visits.error)[1]
    widths = np.array([widths_to_compare(before, old)[nearest], widths_to_compare(now, new)])
    difference = difference_of(widths[:, was_there], np.array([old.pixel[nearest], new.pixel])[:, was_there])
    gained = visits.before.missed_length(now.only(by_line(now, ~was_there)).lines, TIP_PX)
    carried = unseen_parts(before, is_found, visits.now)
    bound = max(now.bound or 0, (carried and before.bound) or 0) or None
    whole = replace(now, lines=now.lines + carried, bound=bound, confirmed=now.confirmed or before.confirmed)
    return whole, gained, None if before.width_below and now.width_below else difference


def gone(before: Measured, record: Crack, visits: Visits) -> Followed:
    """Only a crack whose whole place was seen can be said not to be there."""
    sight = visits.now.coverage.at(joined(before.lines, "points"), joined(before.lines, "normals"))
    if sight.seen.mean() < SEEN_SHARE or not visits.now.has_missed(before):
        return Followed(before, (record,), "not_seen")
    counts = np.bincount(sight.shot[sight.seen])
    best = np.argsort(-counts, kind="stable")[: min(EVIDENCE_PHOTOS, np.count_nonzero(counts))]
    return Followed(replace(before, photos=[visits.names[shot] for shot in best]), (record,), "not_found")


def with_width(crack: Followed, widening: Widening | None) -> Followed:
    change = crack.change
    if widening and widening.is_real and widening.by > 0:
        change = "longer_and_wider" if change == "longer" else "wider"
    elif widening and widening.is_real and change == "unchanged":
        change = "narrower"
    return replace(crack, change=change, widening=widening)


def follow(
    records: Sequence[Crack], earlier: Sequence[Measured], later: Sequence[Measured], visits: Visits
) -> list[Followed]:
    """The earlier cracks in their order, then the others. `records` are those of `earlier`."""
    followed, differences = [], []
    for members, new in families(earlier, later, visits.error):
        old = sorted(members, key=lambda index: (not records[index].stands, -earlier[index].length))
        forebears, standing = tuple(records[i] for i in old), [earlier[i] for i in old if records[i].stands]
        now, difference = united([later[index] for index in new]) if len(new) else None, None
        if now is None:
            crack = gone(earlier[old[0]], forebears[0], visits)
        elif not standing:
            crack = Followed(now, forebears, "new" if visits.before.has_missed(now) else "first_seen")
        else:
            whole, gained, difference = compared(united(standing), now, visits)
            crack = Followed(whole, forebears, "longer" if gained else "unchanged", new_length=gained or None)
        followed.append(crack)
        differences.append(difference)
    return list(map(with_width, followed, widenings(differences)))
