"""Each sighting moved along its own ray to where the other photos see the line. The mesh is only the first guess.

A line in a photo is a plane through the eye. Wherever two photos' planes cross, they give the line's depth.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from schemas.arrays import Array, dot, unit
from schemas.runner import Runner
from twin_plugin.cracks.sightings import Shot, Sightings
from twin_plugin.cracks.viewing import Blocks, Skin

REACHES_SLACKS = (3.0, 1.0, 0.3)  # each round looks this far for the other photos' lines, and then
REACH_PX = 2.5  # this much further
FURTHEST_SLACKS = 4.0
LINE_ERROR_PX = 0.7
PARALLEL_COSINE = np.cos(np.radians(35))
EVERY = 4  # neighbours tell the same, so only one sighting in this many is looked for
ALONG_SAMPLES = 21  # the mesh errs alike over this stretch


def crossings(
    seen: Sightings, rays: Array, blocks: Blocks, reach: float, numbered: tuple[int, Shot]
) -> tuple[Array, Array, Array]:
    """What one photo's lines say of the others' depths: their indices, the weights, and the weighted moves."""
    number, shot = numbered
    index = EVERY * blocks.facing(shot.camera)[0]
    index = index[seen.shot[index] != number]
    distance, match = seen.nearest_in(number, index, reach + REACH_PX * blocks.coarsest)
    pixel = np.maximum(seen.pixel[index], seen.pixel[match])
    nearness = np.maximum(1 - (distance / (reach + REACH_PX * pixel)) ** 2, 0)
    nearness *= np.abs(dot(seen.tangents[index], seen.tangents[match])) > PARALLEL_COSINE
    plane = unit(np.cross(seen.tangents[match], rays[match]))
    slope, off = dot(plane, rays[index]), dot(plane, seen.points[match] - seen.points[index])
    weight = (nearness / (LINE_ERROR_PX * pixel)) ** 2
    return index, weight * slope**2, weight * slope * off


def triangulated(skin: Skin, seen: Sightings, shots: Sequence[Shot], runner: Runner) -> tuple[Sightings, Array]:
    """Also how far each now stands in front of the mesh. What one photo alone shows stays on the mesh."""
    from_eye = seen.points - np.array([shot.camera.centre for shot in shots])[seen.shot]
    rays, deeper, moved = unit(from_eye), np.zeros(len(seen)), seen
    for reach in runner.track("Triangulating cracks", REACHES_SLACKS, len(REACHES_SLACKS)):
        blocks = Blocks(moved.points[::EVERY], moved.normals[::EVERY], moved.pixel)
        weights, moves = np.zeros((2, len(seen)))
        work = partial(crossings, moved, rays, blocks, reach * skin.slack)
        for index, weight, move in runner.executor.map(work, enumerate(shots)):
            weights[index] += weight
            moves[index] += move + weight * deeper[index]
        deeper = seen.along(moves, ALONG_SAMPLES) / (seen.along(weights, ALONG_SAMPLES) + skin.slack**-2 / EVERY)
        deeper = deeper.clip(-FURTHEST_SLACKS * skin.slack, FURTHEST_SLACKS * skin.slack)
        moved = replace(seen, points=seen.points + deeper[:, None] * rays)
    return moved.scaled(1 + deeper / np.linalg.norm(from_eye, axis=1)), deeper * dot(rays, seen.normals)
