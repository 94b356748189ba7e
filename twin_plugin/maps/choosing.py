"""Which sheets there are: one for each main face that was photographed, and more for the cracks that those miss."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from schemas.arrays import Array, dot, unit
from schemas.inspection import Crack, Inspection
from twin_plugin.maps.columns import bends_of, whole_column
from twin_plugin.maps.sheets import DEPTH_FLATS, FACING_COSINE, Sheet, rings_of, sheets_under
from twin_plugin.model.geometry import LocalModel
from twin_plugin.model.hosts import REACH_M, faces_under
from twin_plugin.model.planes import Cloud

POINTS = 9000
UPRIGHT_RISE = 0.85
MARGIN_STEPS = 1.5
LONGEST_PX = 9000  # of the photos. A longer face is cut up, or its cracks would be too small on a page
LOOSE_PX, LOOSE_MARGIN_PX, LOOSE_DEPTH_PX = 1500, 60, 40
MAPPED_SHARE, NAMED_SHARE, FEWEST_POINTS = 0.75, 0.15, 8
COMPASS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")
AXES = ("+x", "+x +y", "+y", "-x +y", "-x", "-x -y", "-y", "+x -y")


def flat_sheet(points: Array, normals: Array, depth: float) -> Sheet:
    """An elevation has the plumb line up. A plan has its length from left to right."""
    out, origin = unit(normals.mean(axis=0)), points.mean(axis=0)
    right = np.cross((0, 0, 1), out)
    if abs(out[2]) > UPRIGHT_RISE:
        first, second, third = cv2.boxPoints(cv2.minAreaRect((points - origin)[:, :2].astype(np.float32)))[:3]
        along = np.r_[max(first - second, third - second, key=np.linalg.norm) + 1e-9, 0]
        right = np.cross(np.cross(out, along * (np.sign(along[0]) or 1)), out)
    axes = np.array([unit(right), np.cross(out, unit(right)), out])
    return Sheet(origin=origin.tolist(), axes=axes.tolist(), depth=depth)


def points_of(marks: Sequence[Crack], origin_m: Sequence[float]) -> tuple[Array, Array]:
    """All their points, less the origin, and their normals."""
    none = np.zeros((0, 3))
    return np.vstack([none, *(own.points_m for own in marks)]) - origin_m, np.vstack(
        [none, *(own.normals for own in marks)]
    )


@dataclass(frozen=True)
class Cartographer:
    inspection: Inspection
    model: LocalModel
    has_owner: bool
    pixel: float

    def named(self, sheet: Sheet, points: Array, normals: Array) -> Sheet:
        """By the elements that the points lie on, and the way it faces. It gets those elements' outlines too."""
        under = faces_under(self.model, points, normals, max(REACH_M, sheet.depth))[0]
        hosts = [host for host, count in Counter(under.tolist()).most_common() if count >= NAMED_SHARE * len(under)]
        elements = [self.model.geometry.hosts[host] for host in hosts if host >= 0]
        names = list(dict.fromkeys(own.label[:50] for own in elements))
        out, on_map = np.array(sheet.axes[2]), self.inspection.on_map
        x, y = np.array(on_map.matrix)[:2, :3] @ out if on_map else out[:2]
        facing = f"facing {(COMPASS if on_map else AXES)[round(np.arctan2(y, x) * 4 / np.pi) % 8]}"
        side = facing if abs(out[2]) <= UPRIGHT_RISE else "from above" if out[2] > 0 else "from below"
        name = f"{' and '.join(names[:2]) or 'Off the structure'}, {'unrolled' if sheet.radius else side}"
        outlines = self.outlines(sheet, np.unique(under[under >= 0])) if self.has_owner else []
        return sheet.but(name=name, is_structure=bool(names), outlines=outlines)

    def outlines(self, sheet: Sheet, hosts: Array) -> list[list[list[float]]]:
        geometry, lines = self.model.geometry, []
        for start, stop in np.searchsorted(geometry.host_of, np.column_stack([hosts, hosts + 1])):
            corners = geometry.vertices_m[geometry.triangles[start:stop]] - self.model.origin_m
            places, out, own = (v.reshape(len(corners), 3, -1) for v in sheet.flattened(corners.reshape(-1, 3)))
            facing = dot(unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])), own[:, 0])
            kept = (np.where(geometry.two_sided[start:stop], np.abs(facing), facing) > FACING_COSINE) & (
                np.abs(out[..., 0].mean(axis=1)) < sheet.depth + REACH_M
            )
            kept &= np.ptp(places[..., 0], axis=1) < np.pi * (sheet.radius or np.inf)
            faces = shapely.union_all(shapely.buffer(shapely.polygons(places[kept]), 1e-4, join_style="mitre"))
            lines += rings_of(shapely.simplify(faces, 1e-3).intersection(shapely.box(0, 0, *sheet.size)))
        return lines

    def of_surface(self, points: Array, normals: Array, flat_within: float) -> Iterator[Sheet]:
        """From even samples of what was seen."""
        kept = np.random.default_rng(0).permutation(len(points))[:POINTS]
        if len(kept) < POINTS / 100:
            return
        cloud = Cloud(points[kept], normals[kept], flat_within)
        labels = cloud.planes()
        step = float(np.median(np.linalg.norm(np.diff(cloud.points[cloud.edges], axis=1), axis=2)))
        depth, is_left = DEPTH_FLATS * flat_within, np.ones(len(labels), bool)
        pieces = [labels == label for label, _ in Counter(labels[labels >= 0].tolist()).most_common()]
        columns = [(piece, fit) for piece in bends_of(cloud, labels) if (fit := whole_column(cloud, piece, depth))]
        for piece, column in (*columns, *((piece, None) for piece in pieces)):
            if is_left[piece].mean() < 0.5:
                continue
            piece = (column[1] if column else piece) & is_left
            own, is_left = (cloud.points[piece], cloud.normals[piece]), is_left & ~piece
            whole = column[0] if column else flat_sheet(*own, depth)
            for sheet in whole.round(own[0], MARGIN_STEPS * step).parts(LONGEST_PX * self.pixel):
                if (is_on := np.isfinite(sheet.misfits(*own))).sum() >= FEWEST_POINTS:
                    yield self.named(sheet.round(own[0][is_on], MARGIN_STEPS * step), own[0][is_on], own[1][is_on])

    def for_the_rest(self, marks: Sequence[Crack], sheets: Sequence[Sheet]) -> Iterator[Sheet]:
        """Until most of each mark is on a sheet."""
        points, normals = points_of(marks, self.inspection.frame.origin_m)
        mark_of = np.repeat(np.arange(len(marks)), [sum(len(b.points_m) for b in mark.branches) for mark in marks])
        is_left, counts = sheets_under(sheets, points, normals) < 0, np.bincount(mark_of)
        while len(
            wanted := np.flatnonzero(is_left & (np.bincount(mark_of, is_left) > (1 - MAPPED_SHARE) * counts)[mark_of])
        ):
            own = wanted[mark_of[wanted] == mark_of[wanted[0]]]
            seed = own[len(own) // 2]
            alike = own[normals[own] @ normals[seed] > FACING_COSINE]
            sheet = flat_sheet(points[np.r_[seed, alike]], normals[np.r_[seed, alike]], LOOSE_DEPTH_PX * self.pixel)
            sheet = sheet.but(depth=sheet.depth + float(np.abs(sheet.flattened(points[np.r_[seed, alike]])[1]).max()))
            reach = sheet.round(points[np.r_[seed, alike]], LOOSE_PX * self.pixel)
            on = np.union1d(np.r_[seed, alike], wanted[np.isfinite(reach.misfits(points[wanted], normals[wanted]))])
            is_left[on] = False
            yield self.named(sheet.round(points[on], LOOSE_MARGIN_PX * self.pixel), points[on], normals[on])
