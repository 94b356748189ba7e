"""The views against each other: each photo confirms, denies or cannot judge what the others found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from schemas.arrays import Array, dot, unit
from schemas.camera import Camera
from schemas.runner import Runner
from twin_plugin.cracks.sightings import Shot, Sightings, pixel_across
from twin_plugin.cracks.viewing import Blocks, Skin

MATCH_PX = 3.5  # two views' lines are one within this
PARALLEL_COSINE = np.cos(np.radians(45))
JUDGING_COSINE = np.cos(np.radians(65))
COARSER_AT_MOST = 1.3  # a view with pixels this much larger than the finder's still could have found the line
PLAIN_WIDTH_PX = 1.0  # and so could any view in which the crack is this wide
BUSY_PX = 35
BORDER_PX = 16
PARALLAX_SINE = np.sin(np.radians(5))
DENIALS_PER_CONFIRMATION = 2  # the detector misses faint cracks more often than two views invent the same one
BLANK_DENIALS, BLANK_SAMPLES = 0.5, 7  # but where a photo shows no dark line, it may have guessed across a gap
DOUBT = 0.5  # in views
FLAT_DENIALS = 4
CONTEXT_SAMPLES, GAP_SHARE = 81, 0.25
VERDICT_SAMPLES = 15


@dataclass(frozen=True)
class Ballot:
    """One photo's view of the sightings `index` that others made."""

    index: Array
    confirms: Array
    denies: Array
    is_busy: Array  # whether it has another line close by: of two, the detector often draws only one
    has_parallax: Array  # whether a line in front of the surface would have moved sideways
    pixel: Array
    pull: Array  # (n, 3) sideways, to the photo's own line


@dataclass(frozen=True)
class Accepted:
    """The sightings that stand, each moved to where the views agree that it lies."""

    sightings: Sightings
    confirmed: Array
    agreement: Array  # the share of the views with a vote that saw it, less the doubt of few views
    finest_pixel: Array  # of those that saw it


def is_well_inside(camera: Camera, points_px: Array) -> Array:
    return (np.minimum(points_px, camera.size_px - points_px) > BORDER_PX).all(axis=1)


def ballot_of(skin: Skin, seen: Sightings, blocks: Blocks, eyes: Array, numbered: tuple[int, Shot]) -> Ballot:
    number, shot = numbered
    camera = shot.camera
    index, points_px = blocks.facing(camera)
    shown = (seen.shot[index] != number) & skin.in_sight(camera, seen.points[index])
    index, points_px = index[shown], points_px[shown]
    points, along, normals = seen.points[index], seen.tangents[index], seen.normals[index]
    pixel, to_eye = pixel_across(camera, points, along, normals), unit(camera.centre - points)

    distance, match = seen.nearest_in(
        number, index, BUSY_PX * np.nanmax(pixel, initial=0) + np.nanmax(seen.width[index], initial=0)
    )
    reach = MATCH_PX * np.maximum(seen.pixel[index], seen.pixel[match]) + np.nan_to_num(seen.width[index]) / 2
    confirms = (distance < reach) & (np.abs(dot(along, seen.tangents[match])) > PARALLEL_COSINE)
    is_busy, pull = distance < BUSY_PX * pixel, seen.points[match] - points
    pull -= dot(pull, along)[:, None] * along
    pixel = np.where(confirms, seen.pixel[match], pixel)

    resolves = (pixel < COARSER_AT_MOST * seen.pixel[index]) | (seen.width[index] > PLAIN_WIDTH_PX * pixel)
    judges = shot.sharp & is_well_inside(camera, points_px) & resolves & (dot(normals, to_eye) > JUDGING_COSINE)
    finders_plane = unit(np.cross(along, eyes[seen.shot[index]] - points))
    return Ballot(
        index, confirms, judges & ~confirms, is_busy, np.abs(dot(finders_plane, to_eye)) > PARALLAX_SINE, pixel, pull
    )


def count_votes(skin: Skin, seen: Sightings, shots: Sequence[Shot], runner: Runner) -> Accepted:
    eyes = np.array([shot.camera.centre for shot in shots])
    confirms, denies, busy_denies, confirms_depth, denies_depth = np.zeros((5, len(seen)), int)
    weight, pull, finest = seen.pixel**-2, np.zeros((len(seen), 3)), seen.pixel.copy()
    blocks = Blocks(seen.points, seen.normals, seen.pixel)
    ballots = runner.executor.map(partial(ballot_of, skin, seen, blocks, eyes), enumerate(shots))
    for ballot in runner.track("Comparing views", ballots, len(shots)):
        confirms[ballot.index] += ballot.confirms
        denies[ballot.index] += ballot.denies
        busy_denies[ballot.index] += ballot.denies & ballot.is_busy
        confirms_depth[ballot.index] += ballot.confirms & ballot.has_parallax
        denies_depth[ballot.index] += ballot.denies & ballot.has_parallax
        index, pixel = ballot.index[ballot.confirms], ballot.pixel[ballot.confirms]
        weight[index] += pixel**-2
        pull[index] += ballot.pull[ballot.confirms] / pixel[:, None] ** 2
        finest[index] = np.minimum(finest[index], pixel)

    # Views that moved along a cable all see it at one place on the wall, so they cannot outvote one that moved across.
    off_surface = (confirms_depth == 0) & (denies_depth > 0)
    is_blank = np.isfinite(seen.width_below) & seen.mostly(np.isnan(seen.width), BLANK_SAMPLES)
    allowed = np.where(
        is_blank, BLANK_DENIALS * confirms, DENIALS_PER_CONFIRMATION * confirms + busy_denies * (confirms > 0)
    )
    kept = seen.mostly((denies <= allowed) & ~off_surface, VERDICT_SAMPLES)
    kept &= denies <= FLAT_DENIALS * confirms + 1  # however short the stretch: a rung between two cracks is one
    # A plain crack does not vanish: where its line runs on with nothing under it, that is a gap, to bridge if short.
    width_px = np.nan_to_num(seen.width) / seen.pixel
    round_it_px = seen.along(width_px, CONTEXT_SAMPLES)
    kept &= (round_it_px < PLAIN_WIDTH_PX / 2) | (seen.along(width_px, BLANK_SAMPLES) > GAP_SHARE * round_it_px)
    moved = replace(seen, points=seen.points + pull / weight[:, None])
    return Accepted(
        moved.only(kept), confirms[kept] > 0, ((confirms + 1) / (confirms + denies + 1 + DOUBT))[kept], finest[kept]
    )
