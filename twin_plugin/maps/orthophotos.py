"""Each sheet's picture, from the photo that shows each place best. It is planned on a coarse grid, without pixels."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
import shapely
from scipy.ndimage import binary_closing, binary_dilation, distance_transform_edt

from schemas.arrays import Array, dot
from twin_plugin.cracks.sightings import GRAZING_COSINE, Shot
from twin_plugin.cracks.viewing import Blocks, Skin
from twin_plugin.exporters.overlays import jpeg_of
from twin_plugin.maps.sheets import Sheet, rings_of

NODE_PX, LONGEST_SIDE_PX = 12, 4092
PHOTOS_SHARE, TOTALS_PX = 0.05, (4e6, 40e6)  # all the sheets together have this share of the photos' pixels
FINEST_PIXELS, GROUND_COARSER = 1.3, 3.0
BEHIND_DEPTHS = 3  # a recess is shown too
BLURRED_WORTH, BORDER_NODES = 0.3, 2.0
BLANK, JPEG_QUALITY = 255, 78


def sized(sheets: Sequence[Sheet], is_wanted: Sequence[bool], pixel: float, photos_px: float) -> list[Sheet]:
    """With a file each and a whole number of nodes. Ground without cracks gets fewer pixels."""
    coarser = np.where(is_wanted, 1, GROUND_COARSER)
    area = sum(np.prod(sheet.size) / times**2 for sheet, times in zip(sheets, coarser, strict=True))
    pixel = max(FINEST_PIXELS * pixel, np.sqrt(area / np.clip(PHOTOS_SHARE * photos_px, *TOTALS_PX)))

    def one(number: int, sheet: Sheet) -> Sheet:
        own = max(pixel * coarser[number], max(sheet.size) / LONGEST_SIDE_PX)
        nodes = np.maximum(np.rint(np.array(sheet.size) / own / NODE_PX), 2).astype(int)
        return sheet.but(file=f"maps/{number + 1}.jpg", size_px=tuple((NODE_PX * nodes).tolist()))

    return [one(number, sheet) for number, sheet in enumerate(sheets)]


def nodes_of(sheet: Sheet, skin: Skin) -> tuple[Array, Array, Array]:
    """(h, w, 3) points of the surface from the top left, the sheet's normals, and (h, w) flags for any surface."""
    shape = tuple(side // NODE_PX for side in sheet.size_px[::-1])
    rows, columns = (np.indices(shape).reshape(2, -1) + 0.5) / np.array(shape)[:, None]
    points, normals = sheet.lifted(np.column_stack([columns, 1 - rows]) * sheet.size)
    hits = skin.caster.cast(points + sheet.depth * normals, -normals)
    is_hit = ((hits.distance < (1 + BEHIND_DEPTHS) * sheet.depth) & (dot(hits.normals, normals) > 0)).reshape(shape)
    nearest = tuple(distance_transform_edt(~is_hit, return_distances=False, return_indices=True))
    out = np.nan_to_num(sheet.depth - hits.distance).reshape(shape)[nearest].reshape(-1, 1)
    is_surface = binary_dilation(is_hit | binary_closing(is_hit, iterations=3))
    return (points + out * normals).reshape(*shape, 3), normals.reshape(*shape, 3), is_surface


def best_shots(points: Array, normals: Array, steps: Array, shots: Sequence[Shot], skin: Skin) -> Array:
    """(n,) indices, -1 for none. `steps` are the nodes' distances from their neighbours, which must be in the photo."""
    chosen, best, blocks = np.full(len(points), -1), np.zeros(len(points)), Blocks(points, normals, steps / NODE_PX)
    for number, shot in enumerate(shots):
        camera = shot.camera
        index, points_px = blocks.facing(camera)
        towards = camera.centre - points[index]
        distance = np.linalg.norm(towards, axis=1)
        cosine, pixels = dot(towards, normals[index]) / distance, camera.focal_px / distance
        worth = (cosine * pixels) ** 2 * (1 if shot.sharp else BLURRED_WORTH)
        is_inside = np.minimum(points_px, camera.size_px - points_px).min(axis=1) > BORDER_NODES * steps[index] * pixels
        better = np.flatnonzero((worth > best[index]) & is_inside & (cosine > GRAZING_COSINE))
        better = better[skin.in_sight(camera, points[index[better]])]
        chosen[index[better]], best[index[better]] = number, worth[better]
    return chosen


@dataclass
class Orthophoto:
    sheet: Sheet
    points: Array  # (h, w, 3)
    shot_of: Array  # (h, w)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self.pixels = np.full((*self.sheet.size_px[::-1], 3), BLANK, np.uint8)
        self.weights = np.zeros(self.sheet.size_px[::-1], np.float32)
        self.shots = set(np.unique(self.shot_of).tolist())

    def add(self, number: int, shot: Shot, photo: Array) -> None:
        """Each patch that this photo shows best, faded into its neighbours."""
        is_own = (self.shot_of == number).astype(np.uint8)
        _, patch_of, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(is_own, np.ones((3, 3), np.uint8)))
        for patch, (left, top, width, height, _) in enumerate(boxes[1:].tolist(), start=1):
            window = np.s_[top : top + height, left : left + width]
            nodes_px = shot.camera.project(self.points[window])
            if not (is_known := np.isfinite(nodes_px[..., 0]) & (patch_of[window] == patch)).any():
                continue
            low, high = nodes_px[is_known].min(axis=0).astype(int), nodes_px[is_known].max(axis=0).astype(int) + 2
            steps_px = [np.linalg.norm(np.diff(nodes_px, axis=axis), axis=2) for axis in (0, 1)]
            times = max(1, int(min(np.nanmedian(np.r_[own.ravel(), 1e9]) for own in steps_px) / NODE_PX + 0.3))
            source = photo[low[1] : high[1], low[0] : high[0]]
            if times > 1 and min(source.shape[:2]) > 2 * times:
                source, nodes_px = (
                    cv2.resize(source, None, fx=1 / times, fy=1 / times, interpolation=cv2.INTER_AREA),
                    nodes_px / times,
                )
                low = low / times
            size = (NODE_PX * width, NODE_PX * height)
            places = cv2.resize(np.nan_to_num(nodes_px - low - 0.5).astype(np.float32), size)
            pixels = cv2.remap(source, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            weights = cv2.resize((is_own[window] * is_known).astype(np.float32), size)
            fine = np.s_[NODE_PX * top : NODE_PX * (top + height), NODE_PX * left : NODE_PX * (left + width)]
            with self.lock:
                self.pixels[fine] = cv2.blendLinear(self.pixels[fine], pixels, self.weights[fine] + 1e-2, weights * 100)
                self.weights[fine] += weights * 100

    def jpeg(self) -> bytes:
        return jpeg_of(self.pixels, JPEG_QUALITY)

    def shows(self, points: Array) -> Array:
        """(n,) flags."""
        rows, columns = self.shot_of.shape
        x, y = (self.sheet.flattened(points)[0] / self.sheet.size).T
        return (
            self.shot_of[((1 - y) * rows).astype(int).clip(0, rows - 1), (x * columns).astype(int).clip(0, columns - 1)]
            >= 0
        )

    def rimmed(self) -> Sheet:
        """With rims that leave out the background beyond its edges: the model's edges where it has them."""
        sheet, nodes = self.sheet, np.array(self.shot_of.shape[::-1])
        found = cv2.findContours((self.shot_of >= 0).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        rings = [np.abs((rim[:, 0] + 0.5) / nodes - (0, 1)) * sheet.size for rim in found if len(rim) > 3]
        step = sheet.size[0] / nodes[0]
        shown, modelled = (
            shapely.union_all([shapely.Polygon(ring).buffer(0) for ring in own]) for own in (rings, sheet.outlines)
        )
        shown = shown.simplify(step)
        inner = shown.buffer(-step * (2.5 if sheet.outlines else 1.5), join_style="mitre").buffer(
            step / 2, join_style="mitre"
        )
        rims = rings_of(inner.union(shown.buffer(step / 2, join_style="mitre").intersection(modelled)))
        return sheet.but(rims=rims, outlines=sheet.outlines or rims)


def plan_orthophotos(sheets: Sequence[Sheet], shots: Sequence[Shot], skin: Skin) -> list[Orthophoto]:
    grids = [nodes_of(sheet, skin) for sheet in sheets]
    counts = [int(is_surface.sum()) for _, _, is_surface in grids]
    chosen = np.zeros(0, int)
    if sum(counts):
        points, normals = (np.vstack([grid[part][grid[2]] for grid in grids]) for part in (0, 1))
        steps = np.repeat([NODE_PX * sheet.size[0] / sheet.size_px[0] for sheet in sheets], counts)
        chosen = best_shots(points, normals, steps, shots, skin)
    planned = []
    for sheet, (points, _, is_surface), own in zip(
        sheets, grids, np.split(chosen, np.cumsum(counts, dtype=int)), strict=False
    ):
        shot_of = np.full(is_surface.shape, -1)
        shot_of[is_surface] = own
        planned.append(Orthophoto(sheet, points, shot_of))
    return planned
