"""Depth maps from several partners each, checked against the neighbours' own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from reconstruction.cameras.stage import Solution
from reconstruction.depth.stereo import FURTHEST_MEDIANS, pair_depth, rectify
from reconstruction.depth.views import Grid, View, plan_views
from schemas.arrays import Array, unit
from schemas.runner import Runner
from schemas.workspace import Workspace, key_of, read_arrays

VERSION = 1
PARTNERS = 2
SAME_DEPTH_PIXELS = 5.0  # two depths agree within this many pixel footprints
SMALLEST_ISLAND_PX = 120


@dataclass(frozen=True)
class DepthMap:
    grid: Grid
    path: Path  # `depth`, (h, w) float32 with zero for none, and `colour`, (h, w, 3) uint8


def partners_of(view: View, neighbours: Sequence[View]) -> list[View]:
    """The best neighbour, then those that stand on its other side and so see what it does not."""
    sides = [unit(neighbour.camera.centre - view.camera.centre) for neighbour in neighbours]
    order = sorted(range(len(sides)), key=lambda rank: rank + 4 * float(sides[rank] @ sides[0]) if rank else -np.inf)
    return [neighbours[rank] for rank in order]


def estimate_depth(view: View, neighbours: Sequence[View]) -> dict[str, Array]:
    """One layer of depth for each partner, their mean where they agree."""
    pixels = view.pixels()
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    pairs = [(partner, pair) for partner in partners_of(view, neighbours) if (pair := rectify(view, partner))][
        :PARTNERS
    ]
    layers = np.full((PARTNERS, *view.grid.size_px[::-1]), np.nan, np.float32)
    for layer, (partner, pair) in zip(layers, pairs, strict=False):
        layer[:] = pair_depth(view, grey, partner, pair)
    layers[layers > FURTHEST_MEDIANS * np.median(view.camera.local(view.points)[:, 2])] = np.nan
    first, second = layers
    agree = np.abs(first - second) < SAME_DEPTH_PIXELS * first / view.grid.focal_px
    depth = np.where(agree, (first + second) / 2, np.where(np.isfinite(first), first, second))
    return {"depth": np.nan_to_num(depth), "colour": view.resample(pixels, view.grid)}


def confirmations(own: DepthMap, depth: Array, others: Sequence[DepthMap]) -> Array:
    """(h, w) counts: one for each other map that has a surface at the point, less one for each that sees through it."""
    points, votes = own.grid.rays() * depth[..., None], np.zeros(depth.shape, np.int8)
    for other in others:
        seen = cv2.transform(
            points, other.grid.matrix @ (other.grid.from_world @ np.linalg.inv(own.grid.from_world))[:3]
        )
        distance = np.maximum(seen[..., 2], 1e-9)
        theirs = cv2.remap(
            np.load(other.path)["depth"], seen[..., 0] / distance, seen[..., 1] / distance, cv2.INTER_NEAREST
        )
        tolerance = SAME_DEPTH_PIXELS * np.maximum(depth / own.grid.focal_px, distance / other.grid.focal_px)
        votes += np.abs(theirs - distance) < tolerance
        votes -= theirs > distance + 4 * tolerance
    return votes


def without_islands(kept: Array) -> Array:
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(kept.view(np.uint8), connectivity=4)
    return kept & (statistics[:, cv2.CC_STAT_AREA] >= SMALLEST_ISLAND_PX)[labels]


def store_estimate(workspace: Workspace, task: tuple[DepthMap, View, Sequence[View]]) -> None:
    result, view, neighbours = task
    if not result.path.exists():
        workspace.write_arrays(result.path, **estimate_depth(view, neighbours))


def store_checked(workspace: Workspace, task: tuple[DepthMap, DepthMap, Sequence[DepthMap]]) -> None:
    result, own, others = task
    if not result.path.exists():
        arrays = read_arrays(own.path)
        kept = without_islands((arrays["depth"] > 0) & (confirmations(own, arrays["depth"], others) > 0))
        workspace.write_arrays(result.path, depth=arrays["depth"] * kept, colour=arrays["colour"])


def depth_maps(solution: Solution, workspace: Workspace, runner: Runner) -> list[DepthMap]:
    plan = plan_views(solution)

    def stored(state: str) -> dict[View, DepthMap]:
        keys = {view: key_of(VERSION, solution.folder.name, view.name, state) for view in plan}
        return {view: DepthMap(view.grid, workspace.result("depth", key, ".npz")) for view, key in keys.items()}

    raw, checked = stored("raw"), stored("checked")
    runner.map("Measuring depth", partial(store_estimate, workspace), [(raw[view], view, plan[view]) for view in plan])
    tasks = [(checked[view], raw[view], [raw[other] for other in plan[view]]) for view in plan]
    runner.map("Checking depth", partial(store_checked, workspace), tasks)
    return list(checked.values())
