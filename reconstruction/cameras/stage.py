"""Photos to cameras: one model for each group that hangs together, each in a frame of the solver's own."""

from collections.abc import Sequence

import numpy as np

from reconstruction.cameras import features
from reconstruction.cameras.adjusting import adjusted
from reconstruction.cameras.lenses import first_lenses
from reconstruction.cameras.linking import Graph
from reconstruction.cameras.mapping import Models, map_photos, mapper_options
from reconstruction.cameras.merging import merged, names_in
from reconstruction.solution import Solution, stored_solutions
from schemas.arrays import Array
from schemas.errors import InputError
from schemas.photos import Flight, Photo
from schemas.runner import Runner
from schemas.workspace import Workspace, key_of

VERSION = 2
MOST_MAPPINGS = 6  # each after folds were found in the last. Single stray photos are worth only one more
OVERLAP_ADVICE = (
    "Take photos that overlap by two thirds or more, and move between them: turning on the spot is not enough. "
    "A video must move along the surface, by at least its distance from it."
)


def mapped(graph: Graph, workspace: Workspace, runner: Runner, only: Sequence[str] = ()) -> Models:
    """Of all photos, or `only` of some, which then use every tie point that they have."""
    for attempt in range(MOST_MAPPINGS):
        with workspace.scratch() as scratch:
            options = mapper_options(graph)
            if only:
                options.image_names, options.triangulation.ignore_two_view_tracks = list(only), False
            models = map_photos(graph.write(scratch / "matches.db"), options, len(only or graph.photos), runner)
        if not graph.unfold(models, single_photos=attempt == 0):
            break
    else:
        raise InputError(
            "Parts of the scene look so alike that the photos keep being laid on the wrong one. "
            "Inspect each pier or bay from a folder of its own."
        )
    graph.finish(models)
    return models


def groups_of(models: Models, photos: Sequence[Photo]) -> Array:
    """(n,) numbers that are equal for the photos of one model."""
    numbers = {name: number for number, model in reversed(list(enumerate(models))) for name in names_in(model)}
    return np.array([numbers.get(photo.name, len(models) + index) for index, photo in enumerate(photos)])


def solve(flight: Flight, workspace: Workspace, runner: Runner) -> Models:
    photos = flight.photos
    graph = Graph(photos, first_lenses(photos), workspace, runner)
    settings = {photo.name: photo.lens for photo in photos}
    models = merged(mapped(graph, workspace, runner), settings)
    if seams := graph.try_harder(groups_of(models, photos)):
        models = merged(models + mapped(graph, workspace, runner, seams), settings)
    if not graph.links:
        raise InputError(f"No two of the {len(photos)} photos in {flight.source} overlap. {OVERLAP_ADVICE}")
    if not models:
        raise InputError(f"The photos in {flight.source} overlap too little to place any camera. {OVERLAP_ADVICE}")
    return [
        adjusted(Solution.of(model, photos)).model for model in runner.track("Adjusting cameras", models, len(models))
    ]


def solve_cameras(flight: Flight, workspace: Workspace, runner: Runner) -> list[Solution]:
    """The largest group first."""
    key = key_of(VERSION, features.VERSION, flight.contents)
    return stored_solutions(workspace, "cameras", key, flight.photos, lambda: solve(flight, workspace, runner))
