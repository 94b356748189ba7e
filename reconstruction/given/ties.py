"""Tie points for cameras that came without any. They also show whether the cameras belong to these photos."""

import numpy as np
import pycolmap

from reconstruction.assembly import assembled, taken_apart
from reconstruction.cameras import features
from reconstruction.cameras.linking import Graph
from reconstruction.cameras.mapping import mapper_options
from reconstruction.given.reading import GivenCameras
from reconstruction.solution import Solution, stored_solutions
from schemas.errors import InputError
from schemas.photos import Flight
from schemas.runner import Runner
from schemas.workspace import Workspace, key_of

VERSION = 1
WORST_MISS_PX = 2.0  # the median distance from the epipolar line, at the size at which features were found
MISFIT_SHARE = 0.25


def misses_px(graph: Graph, model: pycolmap.Reconstruction) -> dict[str, float]:
    """For each photo with firm matches: how far the cameras say that they lie off, with the partner that fits best."""
    rays = [np.asarray(side.lens.cam_from_img(features.Features.read(side.features).points_px)) for side in graph.sides]
    misses: dict[str, float] = {}
    for a, b in graph.firm():
        pose = model.image(b + 1).cam_from_world() * model.image(a + 1).cam_from_world().inverse()
        first, second = graph.links[a, b].geometry.inlier_matches.T
        errors = pycolmap.compute_squared_sampson_error(
            rays[a][first], rays[b][second], pycolmap.essential_matrix_from_pose(pose)
        )
        miss_px = float(np.sqrt(np.nanmedian(errors)) * graph.sides[a].lens.mean_focal_length())
        for name in (graph.photos[a].name, graph.photos[b].name):
            misses[name] = min(miss_px, misses.get(name, np.inf))
    return misses


def triangulated(given: GivenCameras, flight: Flight, workspace: Workspace, runner: Runner) -> pycolmap.Reconstruction:
    model, by_name = pycolmap.Reconstruction(given.model), {photo.name: photo for photo in flight.photos}
    images = [image for _, image in sorted(model.images.items())]
    photos = [by_name[image.name] for image in images]
    graph = Graph(photos, [given.model.camera(image.camera_id) for image in images], workspace, runner)
    misses = misses_px(graph, model)
    wrong = {name for name, miss_px in misses.items() if miss_px > WORST_MISS_PX * features.pixel_px(photos)}
    if len(wrong) > MISFIT_SHARE * len(misses):
        raise InputError(
            f"The cameras in {given.file} do not fit the photos in {flight.source}: what two photos share lies "
            f"{np.median([misses[name] for name in wrong]):.0f} px from where they say. Give the photos that they "
            "were solved from, or leave --cameras out."
        )
    with runner.step("Finding tie points"), workspace.scratch() as scratch:
        options = mapper_options(graph)
        options.triangulation.ignore_two_view_tracks = False
        model = pycolmap.triangulate_points(model, graph.write(scratch / "matches.db"), scratch, scratch, True, options)
        graph.finish([model])
    shots, ties = taken_apart(model)
    return assembled([shot for shot in shots if shot.name not in wrong], ties)


def given_solution(given: GivenCameras, flight: Flight, workspace: Workspace, runner: Runner) -> Solution:
    """The cameras themselves are never changed."""
    if given.model.num_points3D():
        return Solution.of(given.model, flight.photos)
    key = key_of(VERSION, features.VERSION, given.key, flight.contents)
    return stored_solutions(
        workspace, "ties", key, flight.photos, lambda: [triangulated(given, flight, workspace, runner)]
    )[0]
