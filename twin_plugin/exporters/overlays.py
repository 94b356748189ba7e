"""`overlays/`: each photo with its cracks outlined, so that the crack itself stays in sight."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from schemas.arrays import Array
from schemas.camera import Camera
from schemas.detections import CRACKED, PhotoCracks
from schemas.inspection import Crack
from schemas.photos import read_pixels
from schemas.workspace import Workspace
from twin_plugin.exporters.bands import band_of

if TYPE_CHECKING:  # the 2D job does without Open3D
    from twin_plugin.cracks.viewing import Skin

FOUND_COLOUR = (230, 20, 40)
JPEG_QUALITY = 85
LABEL_PLACES = (0.5, 0.3, 0.7, 0.1, 0.9)  # along the line
GAP_PX = 6  # between the centre line and its outline


@dataclass(frozen=True)
class Outline:
    lines_px: list[Array]
    colour: tuple[int, int, int]
    label: str = ""
    is_frame: bool = False  # which is drawn on its line, not round it


def jpeg_of(pixels: Array, quality: int) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[
        1
    ].tobytes()


def outlines_2d(found: PhotoCracks, every: int = 1) -> list[Outline]:
    """Through `every` so many points. A classifier's patches are framed, and named unless they are just cracked."""
    outlines = [
        Outline([np.array([*b.points_px[:-1:every], b.points_px[-1]]) for b in crack.branches], FOUND_COLOUR)
        for crack in found.cracks
    ]
    for patch in (patch for patch in found.patches or () if patch.is_marked):
        corners_px = np.array(patch.box_px, float)[[[0, 1], [2, 1], [2, 3], [0, 3]]]
        outlines.append(Outline([corners_px], FOUND_COLOUR, "" if patch.kind == CRACKED else patch.kind, is_frame=True))
    return outlines


def label_of(crack: Crack) -> str:
    words = [crack.id + ("" if crack.confirmed or crack.review.status else "?")]
    words += [crack.kind.replace("_", " ")] * (crack.kind != "crack") + ["repaired"] * (
        crack.review.status == "repaired"
    )
    if crack.max_width_mm is not None and crack.is_found:
        words.append(f"{crack.max_width_mm:.{1 if crack.max_width_mm < 10 else 0}f} mm")
    if crack.change and crack.change != "unchanged":  # in brackets, or the width would read as a difference
        words.append(f"({crack.change.replace('_', ' ')})")
    return " ".join(words)


def lines_in(crack: Crack, origin_m: Sequence[float], camera: Camera, skin: "Skin") -> list[Array]:
    """The (n, 2) stretches of a crack that a photo shows. The camera and the mesh are less the origin."""
    points = crack.points_m - origin_m
    branch_of = np.repeat(np.arange(len(crack.branches)), [len(branch.points_m) for branch in crack.branches])
    points_px = camera.project(points)
    shown = np.flatnonzero(np.isfinite(points_px[:, 0]) & skin.in_sight(camera, points))
    runs = np.split(shown, np.flatnonzero((np.diff(shown) > 1) | (np.diff(branch_of[shown]) > 0)) + 1)
    return [points_px[run] for run in runs if len(run) > 1]


def outlines_3d(marks: Sequence[Crack], origin_m: Sequence[float], camera: Camera, skin: "Skin") -> list[Outline]:
    shown = ((mark, lines_in(mark, origin_m, camera, skin)) for mark in marks)
    return [Outline(lines_px, band_of(mark).colour, label_of(mark)) for mark, lines_px in shown if lines_px]


def draw_outline(pixels: Array, outline: Outline, pen_px: int) -> None:
    if outline.is_frame:
        cv2.polylines(pixels, np.array(outline.lines_px, np.int32), True, outline.colour, pen_px, cv2.LINE_AA)
        return
    reach_px, points_px = GAP_PX + 2 * pen_px, np.vstack(outline.lines_px)
    corner = points_px.min(axis=0).astype(int) - reach_px
    width, height = np.ptp(points_px, axis=0).astype(int) + 2 * reach_px + 2
    lines = [(line - corner).astype(np.int32) for line in outline.lines_px]
    band = cv2.polylines(np.zeros((height, width), np.uint8), lines, False, (1,), 2 * (GAP_PX + pen_px))
    rims = cv2.findContours(band, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner.tolist())[0]
    cv2.polylines(pixels, rims, True, outline.colour, pen_px, cv2.LINE_AA)


def draw_label(pixels: Array, outline: Outline, pen_px: int, taken: Array) -> Array:
    """Beside the line, where it covers the fewest of the (n, 2, 2) boxes of the labels before it. Its own box."""
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, 0.3 + 0.2 * pen_px
    size = np.array(cv2.getTextSize(outline.label, font, scale, 1)[0]) + 6
    longest = max(outline.lines_px, key=len)
    beside = longest[(len(longest) * np.array(LABEL_PLACES)).astype(int)] + 2 * GAP_PX
    beside = longest[:1] + pen_px if outline.is_frame else beside
    corners = np.clip(beside, 0, pixels.shape[1::-1] - size).astype(int)[:, None]
    corner = corners[((corners < taken[:, 1]) & (corners + size > taken[:, 0])).all(axis=2).sum(axis=1).argmin(), 0]
    cv2.rectangle(pixels, corner.tolist(), (corner + size).tolist(), (25, 25, 25), cv2.FILLED)
    cv2.putText(
        pixels, outline.label, (corner[0] + 3, corner[1] + size[1] - 4), font, scale, (255, 255, 255), 1, cv2.LINE_AA
    )
    return np.array([corner, corner + size])


def draw_outlines(pixels: Array, outlines: Sequence[Outline]) -> None:
    pen_px = math.ceil(max(pixels.shape) / 1400)
    for outline in outlines:
        draw_outline(pixels, outline, pen_px)
    boxes: list[Array] = []
    for outline in (outline for outline in outlines if outline.label):
        boxes.append(draw_label(pixels, outline, pen_px, np.reshape(boxes, (-1, 2, 2))))


def write_overlay(
    workspace: Workspace, name: str, path: Path, outlines: Sequence[Outline], pixels: Array | None = None
) -> None:
    """A photo with no crack has no overlay. `pixels` are the photo's, if they are at hand, and are drawn on."""
    if not outlines:
        workspace.discard(workspace.overlay(name))
        return
    pixels = read_pixels(path) if pixels is None else pixels
    draw_outlines(pixels, outlines)
    workspace.write(workspace.overlay(name), jpeg_of(pixels, JPEG_QUALITY))
