"""Depth maps from several partners each, checked against the neighbours' own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from reconstruction.cameras.stage import Solution
from reconstruction.depth.stereo import pair_depth, rectify
from reconstruction.depth.views import Grid, View, partner_worth, plan_views
from schemas.arrays import Array
from schemas.runner import Runner
from schemas.workspace import Workspace, key_of, read_arrays

VERSION = 1
FEWEST_PARTNERS, MOST_PARTNERS = 2, 4
OPEN_SHARE = 0.03  # more partners are tried while this share of the sparse points has no depth
SETTLED_WEIGHT = 0.02  # how much a point that has depth still counts in choosing one
FURTHEST_MEDIANS = 3.0  # what lies further than this many median depths is background
SAME_DEPTH_PIXELS = 5.0  # two depths agree within this many pixel footprints
SMALLEST_ISLAND_PX = 120


@dataclass(frozen=True)
class DepthMap:
    grid: Grid
    path: Path  # `depth`, (h, w) float32 with zero for none, and `colour`, (h, w, 3) uint8


def estimate_depth(view: View, neighbours: Sequence[View]) -> dict[str, Array]:
    """Each partner is chosen for what the earlier ones missed. Where their depths agree, they are averaged."""
    pixels = view.pixels()
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    points_px, distances = view.grid.project(view.points)
    columns, rows = np.clip(points_px.round().astype(int), 0, np.array(view.grid.size_px) - 1).T
    furthest = FURTHEST_MEDIANS * np.median(distances)
    worth, wanted = {other: partner_worth(view, other) for other in neighbours}, 1.0 * (distances < furthest)
    depth, count = np.zeros((2, *view.grid.size_px[::-1]), np.float32)
    used = 0
    while worth and used < MOST_PARTNERS and (used < FEWEST_PARTNERS or (wanted == 1).mean() > OPEN_SHARE):
        partner = max(worth, key=lambda other: worth[other] @ wanted)
        del worth[partner]
        if pair := rectify(view, partner, wanted):
            layer, used = pair_depth(view, grey, partner, pair), used + 1
            joins = (layer < furthest) & (
                (count == 0) | (np.abs(layer - depth) < SAME_DEPTH_PIXELS * depth / view.grid.focal_px)
            )
            count += joins
            depth += np.where(joins, layer - depth, 0) / np.maximum(count, 1)
            wanted[(count[rows, columns] > 0) & (wanted > 0)] = SETTLED_WEIGHT
    return {"depth": depth, "colour": view.resample(pixels, view.grid)}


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
        keys = {view: key_of(VERSION, solution.key, view.name, state) for view in plan}
        return {view: DepthMap(view.grid, workspace.result("depth", key, ".npz")) for view, key in keys.items()}

    raw, checked = stored("raw"), stored("checked")
    runner.map("Measuring depth", partial(store_estimate, workspace), [(raw[view], view, plan[view]) for view in plan])
    tasks = [(checked[view], raw[view], [raw[other] for other in plan[view]]) for view in plan]
    runner.map("Checking depth", partial(store_checked, workspace), tasks)
    return list(checked.values())
