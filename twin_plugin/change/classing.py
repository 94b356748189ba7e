"""Each crack against its earlier self. Nothing counts as come or gone unless the other flight would have shown it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from schemas.arrays import Array
from schemas.assessment import Change
from schemas.inspection import Crack
from twin_plugin.change.matching import Points, families
from twin_plugin.change.revisit import Revisit
from twin_plugin.change.widening import Difference, Widening, difference_of, widenings
from twin_plugin.change.witness import Witness
from twin_plugin.cracks.lines import Measured, all_points, joined
from twin_plugin.cracks.merging import SHORTEST_CRACK_PX

SEEN_SHARE = 0.75
TIP_PX = 30  # two flights put a crack's tip this far apart
CARRIED_PX = 20
PHOTOS_OF_ABSENCE = 3


@dataclass(frozen=True)
class Followed:
    """A crack as it goes into the record."""

    measured: Measured
    forebears: tuple[Crack, ...] = ()  # the one whose identity it keeps first
    change: Change | None = None
    widening: Widening | None = None
    new_length: float | None = None
    lost_length: float | None = None

    @property
    def stands(self) -> bool:
        return self.forebears[0].was_there if self.change == "not_seen" else self.change != "not_found"


@dataclass(frozen=True)
class Visits:
    """Both in this inspection's frame."""

    before: Revisit
    now: Revisit
    error: float
    names: Sequence[str]  # of this flight's shots


@dataclass(frozen=True)
class Hearing:
    """Each flight, ready to be asked about the other's cracks."""

    before: Witness
    now: Witness
    error: float
    names: Sequence[str]

    @classmethod
    def of(cls, visits: Visits, standing: Iterable[Measured], later: Iterable[Measured]) -> "Hearing":
        def witness(own: Revisit, cracks: Iterable[Measured], other: Revisit) -> Witness:
            return Witness(own.coverage, KDTree(np.vstack([own.glimpses, all_points(cracks)])), other.coverage)

        return cls(
            witness(visits.before, standing, visits.now),
            witness(visits.now, later, visits.before),
            visits.error,
            visits.names,
        )


def united(cracks: Sequence[Measured]) -> Measured:
    lengths = [crack.length for crack in cracks]
    return Measured(
        lines=[line for crack in cracks for line in crack.lines],
        confidence=float(np.average([crack.confidence for crack in cracks], weights=lengths)),
        confirmed=any(crack.confirmed for crack in cracks),
        photos=list(dict.fromkeys(photo for crack in cracks for photo in crack.photos)),
    )


def long_runs(crack: Measured, flags: Array, least_px: float) -> Array:
    """The flags of all its points, less those in short stretches."""
    run = np.cumsum(~flags | np.hstack([np.arange(len(line.points)) == 0 for line in crack.lines]))
    return flags & (
        np.bincount(run, flags * joined(crack.lines, "shares") / joined(crack.lines, "pixel"))[run] > least_px
    )


def closest_widths(old: Points, new: Points, nearest: Array) -> Array:
    """(2, n) widths at the new points. Where one flight has only a bound, it is as like the other as that allows."""
    before, now = old.width[nearest], new.width
    return np.array(
        [
            np.where(np.isnan(before), np.minimum(old.width_below[nearest], now), before),
            np.where(np.isnan(now), np.minimum(new.width_below, before), now),
        ]
    )


def compared(
    before: Measured, now: Measured, forebears: tuple[Crack, ...], hearing: Hearing
) -> tuple[Followed, Difference | None]:
    """What this flight could neither find nor rule out is carried over, as is what it could no longer measure."""
    old, new = Points.of([before]), Points.of([now])
    (to_old, was_there), (to_new, is_found) = new.partners(old, hearing.error), old.partners(new, hearing.error)
    widths, pixels = closest_widths(old, new, to_old), np.array([old.pixel[to_old], new.pixel])
    gained = hearing.before.missed_length(now.runs(~was_there), TIP_PX)
    lost = hearing.now.missed_length(before.runs(~is_found), TIP_PX)

    unseen = ~is_found & ~np.hstack([hearing.now.would_show(line)[0] for line in before.lines])
    knew_more = is_found & np.isfinite(old.width) & np.isnan(new.width[to_new]) & ~(new.width_below[to_new] < old.width)
    knew_more = long_runs(before, knew_more, SHORTEST_CRACK_PX)
    carried = long_runs(before, unseen | knew_more, CARRIED_PX)
    lines = now.runs(~(was_there & knew_more[to_old])) + before.runs(carried, more=1)
    whole = replace(now, lines=lines or now.lines, confirmed=now.confirmed or before.confirmed)
    followed = Followed(whole, forebears, "longer" if gained else "unchanged", None, gained or None, lost or None)
    return followed, difference_of(widths[:, was_there], pixels[:, was_there])


def gone(before: Measured, record: Crack, hearing: Hearing) -> Followed:
    """Only a crack whose whole place was seen can be said not to be there."""
    sight = hearing.now.coverage.at(joined(before.lines, "points"), joined(before.lines, "normals"))
    if sight.seen.mean() < SEEN_SHARE or not hearing.now.has_missed(before):
        return Followed(before, (record,), "not_seen")
    counts = np.bincount(sight.shot[sight.seen])
    best = np.argsort(-counts, kind="stable")[: min(PHOTOS_OF_ABSENCE, np.count_nonzero(counts))]
    return Followed(replace(before, photos=[hearing.names[shot] for shot in best]), (record,), "not_found")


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
    hearing = Hearing.of(visits, (crack for crack, own in zip(earlier, records, strict=True) if own.was_there), later)
    followed, differences = [], []
    for members, new in families(earlier, later, hearing.error):
        old = sorted(
            members, key=lambda index: (not records[index].was_there, not records[index].stands, -earlier[index].length)
        )
        forebears, standing = tuple(records[i] for i in old), [earlier[i] for i in old if records[i].was_there]
        now, difference = united([later[index] for index in new]) if len(new) else None, None
        if now is None:
            crack = gone(earlier[old[0]], forebears[0], hearing)
        elif not standing:
            crack = Followed(now, forebears, "new" if hearing.before.has_missed(now) else "first_seen")
        else:
            crack, difference = compared(united(standing), now, forebears, hearing)
        followed.append(crack)
        differences.append(difference)
    return list(map(with_width, followed, widenings(differences)))
