"""One photo's centre lines, cast onto the mesh."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.spatial import KDTree

from schemas.arrays import Array, dot, unit
from schemas.camera import Camera
from schemas.detections import Crack2D
from schemas.polylines import smoothed, tangents
from twin_plugin.cracks.viewing import Skin

GRAZING_COSINE = np.cos(np.radians(75))
RING_SLACKS, LEAST_RING_PX = 2.5, 6.0  # the surface's plane is taken from four points this far from the line
RIDGE_SHARE = 0.3  # of the ring's radius. A line that stands this far off that plane is an edge or a cable
RIDGE_SAMPLES = 21  # if it does so for most of this stretch: a crack that turns a corner only crosses one
TANGENT_REACH = 4
JUMP_STEPS = 5.0  # a step that is this many times longer in 3D than in the photo goes from one surface to another
SMOOTH_SAMPLES, SMOOTH_PX = 8, 0.5  # a made line keeps this near to its own mean over so many samples
FEWEST_SAMPLES = 5  # a shorter piece is where a line crosses something in front of its surface


@dataclass(frozen=True)
class Shot:
    """A placed photo and what was found in it."""

    name: str
    camera: Camera
    cracks: Sequence[Crack2D]
    sharp: bool


@dataclass(frozen=True)
class Sightings:
    """Points on centre lines, in order along them: (n,) or (n, 3) arrays, in the mesh's unit."""

    shot: Array
    starts_line: Array  # whether the point is not joined to the one before
    points: Array
    normals: Array
    tangents: Array
    pixel: Array  # the width of a pixel on the surface, across the line
    width: Array  # NaN where it was not measured, as are the next two
    width_sigma: Array
    width_below: Array
    confidence: Array
    is_smooth: Array

    def __len__(self) -> int:
        return len(self.shot)

    @classmethod
    def joined(cls, parts: Sequence["Sightings"]) -> "Sightings":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def only(self, kept: Array) -> "Sightings":
        values = vars(self) | {"starts_line": self.starts_line | ~np.roll(kept, 1)}
        return Sightings(**{name: value[kept] for name, value in values.items()})

    def scaled(self, factors: Array) -> "Sightings":
        """With the sizes that they have at (n,) times their distance."""
        sizes = ("pixel", "width", "width_sigma", "width_below")
        return replace(self, **{name: getattr(self, name) * factors for name in sizes})

    def nearest_in(self, shot: int, index: Array, within: float) -> tuple[Array, Array]:
        """For the sightings `index`: the distance to that shot's nearest, infinite beyond `within`, and its index."""
        first, stop = np.searchsorted(self.shot, [shot, shot + 1])
        tree = KDTree(self.points[first:stop], balanced_tree=False, compact_nodes=False)
        distance, nearest = tree.query(self.points[index], distance_upper_bound=within)
        return distance, np.where(np.isfinite(distance), first + nearest, index)

    def along(self, values: Array, samples: int) -> Array:
        """(n,) means of the values of the `samples` nearest points of the same line."""
        index, bounds = np.arange(len(self)), np.r_[0, np.flatnonzero(self.starts_line[1:]) + 1, len(self)]
        line, sums = np.searchsorted(bounds, index, "right"), np.r_[0, np.cumsum(values)]
        first, last = (
            np.maximum(index - samples // 2, bounds[line - 1]),
            np.minimum(index + samples // 2 + 1, bounds[line]),
        )
        return (sums[last] - sums[first]) / (last - first)

    def mostly(self, flags: Array, samples: int) -> Array:
        return self.along(flags, samples) > 0.5


def pixel_across(camera: Camera, points: Array, along: Array, normals: Array) -> Array:
    """(n,) lengths on the surface of one pixel across lines. This holds distance, slant and lens distortion."""
    step = np.linalg.norm(points - camera.centre, axis=1, keepdims=True) / camera.focal_px
    here = camera.project(points)
    ahead = unit(camera.project(points + step * along) - here)
    aside = camera.project(points + step * np.cross(normals, along)) - here
    return step[:, 0] / np.maximum(np.abs(ahead[:, 0] * aside[:, 1] - ahead[:, 1] * aside[:, 0]), 1e-6)


def cast_lines(skin: Skin, number: int, shot: Shot) -> tuple[Sightings, Array]:
    """Every point of the photo's lines, and flags for those that lie plainly on the surface."""
    lines = [(crack, branch) for crack in shot.cracks for branch in crack.branches]
    camera, counts = shot.camera, [len(branch.points_px) for _, branch in lines]
    lines_px = [np.array(branch.points_px) for _, branch in lines]
    points_px, along_px = np.vstack(lines_px), np.vstack([tangents(line_px, TANGENT_REACH) for line_px in lines_px])
    rays = camera.rays(points_px)
    hits = skin.caster.cast(camera.centre, rays)

    ring_px = np.fmax(LEAST_RING_PX, RING_SLACKS * skin.slack * camera.focal_px / hits.distance)[:, None]
    ahead, behind, left, right = (
        skin.caster.cast(camera.centre, camera.rays(points_px + ring_px * direction)).points
        for direction in (along_px, -along_px, along_px[:, ::-1] * (1, -1), along_px[:, ::-1] * (-1, 1))
    )
    normals = unit(np.cross(ahead - behind, left - right))
    square_on = hits.distance / camera.focal_px  # the size of a pixel on a surface that faces the camera
    ring = np.linalg.norm(np.array([ahead, behind, left, right]) - hits.points, axis=2).max(axis=0)
    normals = np.where((ring < JUMP_STEPS * ring_px[:, 0] * square_on)[:, None], normals, hits.normals)
    normals *= -np.sign(dot(normals, rays))[:, None]
    # The line runs where the surface meets the plane through the eye and the line in the photo.
    along = unit(np.cross(normals, np.cross(rays, camera.rays(points_px + along_px))))
    pixel = pixel_across(camera, hits.points, along, normals)

    def length_from(values_px: Array) -> Array:
        return pixel * (values_px if shot.sharp else np.nan)

    steps, steps_px = (np.linalg.norm(line - np.roll(line, 1, axis=0), axis=1) for line in (hits.points, points_px))
    jumps = steps > JUMP_STEPS * np.maximum(steps_px, 2) * square_on
    width = length_from(np.concatenate([np.array(branch.width_px, float) for _, branch in lines]))
    found = Sightings(
        shot=np.full(len(rays), number),
        starts_line=np.isin(np.arange(len(rays)), np.cumsum([0, *counts])) | jumps,
        points=hits.points,
        normals=normals,
        tangents=along,
        pixel=pixel,
        width=width,
        width_sigma=length_from(np.concatenate([np.array(branch.width_sigma_px, float) for _, branch in lines])),
        width_below=length_from(np.repeat(np.array([branch.width_below_px for _, branch in lines], float), counts)),
        confidence=np.repeat([crack.confidence for crack, _ in lines], counts),
        is_smooth=np.zeros(len(rays), bool),
    )
    wander_px = points_px - np.vstack([smoothed(line_px, SMOOTH_SAMPLES) for line_px in lines_px])
    aside_px = np.abs(dot(wander_px, along_px[:, ::-1] * (1, -1)))
    found = replace(found, is_smooth=found.along(aside_px, 4 * SMOOTH_SAMPLES + 1) < SMOOTH_PX)
    height = dot(hits.points - (left + right) / 2, normals)
    allowed = RIDGE_SHARE * ring_px[:, 0] * pixel
    on_ridge = found.mostly((height > allowed) | (-height > allowed + 2 * np.nan_to_num(width)), RIDGE_SAMPLES)
    return found, np.isfinite(pixel) & (-dot(normals, rays) > GRAZING_COSINE) & ~on_ridge


def cast_shot(skin: Skin, numbered: tuple[int, Shot]) -> Sightings | None:
    """None if no line of the photo lies on the surface."""
    if not numbered[1].cracks:
        return None
    found, kept = cast_lines(skin, *numbered)
    piece = np.cumsum(found.starts_line | ~kept)
    kept &= np.bincount(piece, kept)[piece] >= FEWEST_SAMPLES
    return found.only(kept) if kept.any() else None
