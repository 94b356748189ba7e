"""What depth is computed on: each photo's undistorted grid, its tie points and its partners."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy import sparse

from reconstruction.depth.grids import Grid, grid_over
from reconstruction.depth.trials import ANGLE_WORTH, ANGLES_DEG
from reconstruction.solution import Solution
from schemas.arrays import Array, affine, dot, strongest, unit
from schemas.camera import Camera
from schemas.photos import read_pixels

DEPTH_PIXELS = 1_600_000
HALVED_SHARE = 0.85  # JPEG halves a photo for free, which is worth a little size
WIDEST_TANGENT = 1.6  # a fisheye's rim would take all the pixels
FEWEST_SHARED_POINTS = 8
LARGEST_SCALE_RATIO = 3.0
PARTNERS, CANDIDATES = 8, 30
UNMATCHED_WORTH = 0.3  # a point that a partner has in its frame but did not match may be hidden from it
SERVED_SHARE = 0.5  # how much a point still counts, for each partner that serves it
# A photo needs no depth map if nearly all its points are in this many others' that show them as well.
ENOUGH_MAPS, COVERED_SHARE, SAME_SIDE_COSINE, AS_FINE = 3, 0.985, np.cos(np.radians(22)), 0.8


@dataclass(frozen=True, eq=False)
class View:
    name: str
    path: Path
    camera: Camera
    grid: Grid
    points: Array  # (n, 3) the tie points that it sees, and
    point_ids: Array  # (n,) their numbers, in rising order

    def undistorted(self) -> Array:
        """(h, w, 3) the photo on its grid. Zero where it ends, and nowhere else."""
        camera, grid = self.camera, self.grid
        side_px = round(max(camera.stored_size_px) * grid.focal_px / camera.focal_px)
        pixels = read_pixels(self.path, side_px)
        if (shrink := side_px / max(pixels.shape)) < HALVED_SHARE:
            pixels = cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        stored = cv2.initUndistortRectifyMap(
            camera.matrix, camera.distortion, None, grid.matrix, grid.size_px, cv2.CV_32FC2
        )[0]
        shrunk = affine(np.diag(pixels.shape[1::-1] / camera.size_px), np.full(2, -0.5)) @ camera.displayed_from_stored
        places = cv2.transform(stored, shrunk[:2])
        image = cv2.remap(pixels, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        # The lens model folds back outside the photo, so its true outline is drawn instead of trusting the map.
        outline_px = grid.project(camera.border_rays + camera.centre)[0]
        inside = cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), [outline_px.round().astype(np.int32)], (1,))
        return cv2.copyTo(np.maximum(image, 1), inside)


@dataclass(frozen=True)
class Job:
    view: View
    partners: list[View]  # whose photos it is matched with
    witnesses: list[View]  # whose depth maps check its own


def depth_focal_px(camera: Camera) -> float:
    share = float(np.sqrt(DEPTH_PIXELS / np.prod(camera.stored_size_px)))
    halved = 2.0 ** np.floor(np.log2(share))
    return camera.focal_px * min(1, halved if halved > HALVED_SHARE * share else share)


def view_of(name: str, solution: Solution) -> View:
    camera, own = solution.cameras[name], solution.sees[name]
    border = camera.border.clip(-WIDEST_TANGENT, WIDEST_TANGENT)
    grid = grid_over(border.min(axis=0), border.max(axis=0), depth_focal_px(camera), camera.rotation, camera.centre)
    return View(name, solution.photos[name].path, camera, grid, solution.points[own], own)


def scale_ratios(view: View, partner: View) -> Array:
    """(n,) how many of the partner's pixels one of the view's spans, at each of the view's points."""
    own, other = (np.linalg.norm(view.points - v.camera.centre, axis=1) / v.grid.focal_px for v in (view, partner))
    return own / other


def partner_worth(view: View, partner: View) -> Array:
    """(n,) how well the pair would measure depth at each of the view's points, from 0 to 1."""
    rays = [unit(view.points - each.camera.centre) for each in (view, partner)]
    angles_deg = np.degrees(np.arccos(np.clip(dot(*rays), -1, 1)))
    alike = np.clip(1.2 - np.abs(np.log(scale_ratios(view, partner))) / np.log(LARGEST_SCALE_RATIO), 0.02, 1)
    in_frame = np.isfinite(partner.camera.project(view.points)[:, 0])
    is_shared = (
        partner.point_ids.take(np.searchsorted(partner.point_ids, view.point_ids), mode="clip") == view.point_ids
    )
    seen = np.where(is_shared, 1, UNMATCHED_WORTH * in_frame)
    return np.interp(angles_deg, ANGLES_DEG, ANGLE_WORTH) * alike * seen


def best_partners(view: View, candidates: list[View]) -> list[View]:
    """Each is chosen for the points that the earlier ones serve least."""
    worth, wanted = {other: partner_worth(view, other) for other in candidates}, np.ones(len(view.points))
    worth, partners = {other: own for other, own in worth.items() if own.sum() > 1}, list[View]()
    while worth and len(partners) < PARTNERS:
        partners.append(max(worth, key=lambda other: worth[other] @ wanted))
        wanted *= SERVED_SHARE ** worth.pop(partners[-1])
    return partners


def stands_in(view: View, other: View) -> Array:
    """(n,) flags for the view's points that the other shows as well as it does, from about the same side."""
    rays = [unit(view.points - each.camera.centre) for each in (view, other)]
    in_frame = np.isfinite(other.camera.project(view.points)[:, 0])
    return in_frame & (dot(*rays) > SAME_SIDE_COSINE) & (scale_ratios(view, other) > AS_FINE)


def overlapping(views: list[View]) -> dict[View, list[View]]:
    """For each view, those with which it shares most tie points."""
    ids, starts = np.concatenate([v.point_ids for v in views]), np.cumsum([0, *(len(v.point_ids) for v in views)])
    sees = sparse.csr_array((np.ones(len(ids)), ids, starts))
    shared = sees @ sees.T
    return {
        view: [views[other] for other in strongest(shared, index)[:CANDIDATES] if other != index]
        for index, view in enumerate(views)
    }


def plan_views(solution: Solution) -> list[Job]:
    """The views that get a depth map. A flight with much overlap needs one for only some of its photos."""
    views = [view_of(name, solution) for name, own in sorted(solution.sees.items()) if len(own) >= FEWEST_SHARED_POINTS]
    near = overlapping(views) if views else {}
    partners = {view: found for view in views if (found := best_partners(view, near[view]))}
    for view in [*partners][1::2] + [*partners][::2]:
        others = [stands_in(view, other) for other in near[view] if other in partners]
        if len(others) > ENOUGH_MAPS and (np.sum(others, axis=0) >= ENOUGH_MAPS).mean() > COVERED_SHARE:
            del partners[view]

    def witnesses(view: View) -> list[View]:
        mapped = [other for other in near[view] if other in partners]
        return partners[view] if mapped == near[view] else best_partners(view, mapped)

    return [Job(view, own, witnesses(view)) for view, own in partners.items()]
