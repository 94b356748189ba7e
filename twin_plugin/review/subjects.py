"""Which cracks a decision is about. Another run may number them anew, so they are known by their place in photos."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from schemas.arrays import Array
from schemas.inspection import Crack
from schemas.polylines import resampled
from schemas.review import Subject, Trace
from twin_plugin.basis import Basis
from twin_plugin.change.matching import SAME_LINE_PX

SAME_SHARE = 0.7  # a crack of which less was judged is another one, and has to be looked at again


def share_near(points_px: Array, lines_px: list[list[tuple[float, float]]]) -> float:
    """Of (n, 2) points, which are NaN outside the photo."""
    traced = KDTree(np.vstack([resampled(np.array(line, float), 2) for line in lines_px]))
    return float((traced.query(np.nan_to_num(points_px, nan=-1e6))[0] < SAME_LINE_PX).mean())


@dataclass(frozen=True)
class Finder:
    basis: Basis
    projected: dict[str, list[tuple[Crack, Array]]] = field(default_factory=dict)

    @cached_property
    def by_guid(self) -> dict[str, Crack]:
        return {mark.ifc_guid: mark for mark in self.basis.found.marks}

    @cached_property
    def by_photo(self) -> dict[str, list[Crack]]:
        shown = defaultdict(list)
        for crack in self.basis.found.cracks:
            for photo in crack.photos:
                shown[photo].append(crack)
        return shown

    def points_px(self, crack: Crack, photo: str) -> Array:
        points_m = crack.points_m - self.basis.found.frame.origin_m
        return self.basis.cameras[photo].project(points_m)

    def subject_of(self, name: str, guid: str) -> Subject:
        """A drawn crack, and one that these photos do not show, is known by its GlobalId alone."""
        crack, traces = self.by_guid.get(guid), []
        for picture in (
            [own for own in crack.pictures if own.photo in crack.photos and not own.is_earlier] if crack else ()
        ):
            lines_px = [(np.array(line) + picture.corner_px).tolist() for line in picture.lines_px]
            share = share_near(self.points_px(self.by_guid[guid], picture.photo), lines_px)
            traces.append(
                Trace(photo_digest=self.basis.digests[picture.photo], lines_px=lines_px, share=round(share, 3))
            )
        return Subject(id=name, ifc_guid=guid, traces=traces)

    def on_trace(self, trace: Trace) -> list[Crack]:
        """Those that lie along it, the longest first."""
        if (photo := self.basis.photo_names.get(trace.photo_digest)) is None:
            return []
        if photo not in self.projected:
            self.projected[photo] = [(crack, self.points_px(crack, photo)) for crack in self.by_photo.get(photo, [])]
        shares = [(share_near(points_px, trace.lines_px), len(points_px), c) for c, points_px in self.projected[photo]]
        ranked = sorted(shares, key=lambda row: -row[1])
        return [crack for share, _, crack in ranked if share > SAME_SHARE * trace.share]

    def guids_of(self, subject: Subject, basis_key: str) -> list[str]:
        """Several, if it is now found in pieces."""
        if basis_key == self.basis.key or not subject.traces:
            return [subject.ifc_guid]
        return [crack.ifc_guid for crack in next(filter(None, map(self.on_trace, subject.traces)), [])]
