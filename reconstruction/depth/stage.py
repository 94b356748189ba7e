"""A map of small planes for each photo, checked against its partners' own."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2

from reconstruction.depth.checking import confirmed
from reconstruction.depth.correlation import WINDOW_PX
from reconstruction.depth.grids import Grid
from reconstruction.depth.patch_match import STRIDE_PX
from reconstruction.depth.pyramid import estimate_planes
from reconstruction.depth.views import Job, View, plan_views
from reconstruction.solution import Solution
from schemas.arrays import Array
from schemas.runner import Runner
from schemas.workspace import Workspace, key_of, read_array, read_arrays

VERSION = 2


@dataclass(frozen=True)
class DepthMap:
    grid: Grid  # of the nodes
    photo: Path  # `grey` on the view's grid, and `colours` on the nodes
    found: Path  # `planes`, and the relative `sigma` of their depth, which is zero where there is none
    checked: Path  # `kept`

    def surface(self) -> tuple[Grid, Array, Array]:
        found = read_arrays(self.found)
        return self.grid, found["planes"], found["sigma"]


Maps = dict[View, DepthMap]


def store_photo(workspace: Workspace, maps: Maps, view: View) -> None:
    if not maps[view].photo.exists():
        pixels, (width, height), first = view.undistorted(), maps[view].grid.size_px, (WINDOW_PX - STRIDE_PX) // 2
        middles = pixels[first : first + STRIDE_PX * height, first : first + STRIDE_PX * width]
        colours = cv2.resize(middles, (width, height), interpolation=cv2.INTER_AREA)
        workspace.write_arrays(maps[view].photo, grey=cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), colours=colours)


def store_planes(workspace: Workspace, maps: Maps, job: Job) -> None:
    if not maps[job.view].found.exists():
        greys = [read_array(maps[view].photo, "grey") for view in (job.view, *job.partners)]
        planes, sigma = estimate_planes(job.view, job.partners, greys)
        workspace.write_arrays(maps[job.view].found, planes=planes, sigma=sigma)


def store_check(workspace: Workspace, maps: Maps, job: Job) -> None:
    if not (own := maps[job.view]).checked.exists():
        others = (maps[witness].surface() for witness in job.witnesses)
        workspace.write_arrays(own.checked, kept=confirmed(*own.surface(), others))


def depth_maps(solution: Solution, workspace: Workspace, runner: Runner) -> list[DepthMap]:
    jobs = plan_views(solution)
    maps = {
        view: DepthMap(
            view.grid.windows(WINDOW_PX, STRIDE_PX),
            *(workspace.result("depth", key_of(VERSION, solution.key, view.name, part), ".npz") for part in range(3)),
        )
        for view in dict.fromkeys(view for job in jobs for view in (job.view, *job.partners))
    }
    runner.spread("Undistorting photos", partial(store_photo, workspace, maps), list(maps))
    runner.spread("Measuring depth", partial(store_planes, workspace, maps), jobs)
    runner.spread("Checking depth", partial(store_check, workspace, maps), jobs)
    return [maps[job.view] for job in jobs]
