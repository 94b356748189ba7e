"""What the 3D view shows besides the marks. No decision changes it."""

from typing import Any

import numpy as np

from schemas.arrays import Array, unit
from twin_plugin.basis import Basis
from twin_plugin.exporters.coverage_cloud import STEPS_COLOURS, STEPS_TIMES, UNSEEN_COLOUR, colours_of
from twin_plugin.maps.texturing import Piece, compact, pieces_of
from twin_plugin.model.geometry import LocalModel
from twin_plugin.report.units import Gauge

MOST_MODEL_TRIANGLES = 200_000
ASIDE = 0.45  # a view from a corner shows depth
EYE_RADII = 4  # the page stands about this far back, at the most
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def model_piece(model: LocalModel, near: Array | None, most: int = MOST_MODEL_TRIANGLES) -> Piece:
    """Of a large model, the elements that are nearest to a point, or else the largest."""
    geometry = model.geometry
    vertices, is_kept = geometry.vertices_m - model.origin_m, np.ones(len(geometry.hosts), bool)
    if len(geometry.triangles) > most:
        starts, corners = np.searchsorted(geometry.host_of, np.arange(len(is_kept))), vertices[geometry.triangles[:, 0]]
        low, high = np.minimum.reduceat(corners, starts), np.maximum.reduceat(corners, starts)
        ranks = (
            -np.linalg.norm(high - low, axis=1) if near is None else np.linalg.norm(near - near.clip(low, high), axis=1)
        )
        order = np.argsort(ranks, kind="stable")
        is_kept[order[1:]] = np.cumsum(np.bincount(geometry.host_of)[order])[1:] <= most
    used, triangles = compact(geometry.triangles[is_kept[geometry.host_of]])
    return Piece(vertices[used], triangles)


def outlook_of(eyes: Array, headings: Array, points: Array) -> dict[str, Any]:
    """From where the whole is seen at first: much as most photos saw it."""
    low, high = np.quantile(points, (0.03, 0.97), axis=0)
    mean = headings.mean(axis=0)
    heading = unit(mean if np.linalg.norm(mean) > 0.3 else headings[0])
    level = unit(heading[:2] if np.linalg.norm(heading[:2]) > 0.2 else ((low + high) / 2 - eyes[0])[:2] + 1e-6)
    level = unit(level + ASIDE * level[::-1] * (-1, 1))
    radius = 1.1 * np.quantile(np.linalg.norm(points - (low + high) / 2, axis=1), 0.95)
    # Lower than the lowest photo, it may stand under the ground, which then hides everything.
    steepest = np.clip(((low[2] + high[2]) / 2 - eyes[:, 2].min()) / (EYE_RADII * radius), 0, 0.3)
    rise = float(np.clip(heading[2] - 0.25, -0.85, steepest))
    direction = np.r_[level * np.sqrt(1 - rise**2), rise]
    return {"target": ((low + high) / 2).tolist(), "direction": direction.tolist(), "radius": radius}


def shown(piece: Piece) -> dict[str, Any]:
    return {name: getattr(piece, name) for name in ("vertices", "triangles", "colours", "file", "uv")}


def coverage_of(basis: Basis, pieces: list[Piece], gauge: Gauge) -> dict[str, Any]:
    """For each piece, the colours of its vertices, or of a picture that is so many nodes wide."""
    best, tints = float(basis.arrays["finest"]), []
    for piece in pieces:
        finest = basis.arrays[f"finest_{piece.sheet}"] if piece.file else basis.arrays["light_finest"][piece.used]
        tints.append({"colours": colours_of(finest, best), "width": finest.shape[-1]})
    names = [gauge.width(1000 * best * own) if gauge.is_scaled else f"{own:g} times the best" for own in STEPS_TIMES]
    key = [*zip(names, STEPS_COLOURS.tolist(), strict=True), ("not inspected", UNSEEN_COLOUR)]
    return {"tints": tints, "key": [{"name": name, "colour": colour} for name, colour in key]}


def scenery_of(basis: Basis, gauge: Gauge) -> dict[str, Any]:
    cameras, pieces = (
        list(basis.cameras.values()),
        list(pieces_of(basis.light, basis.arrays["light_sheets"], basis.setting.sheets)),
    )
    eyes, headings = np.array([own.centre for own in cameras]), np.array([own.rotation[2] for own in cameras])
    is_main = np.array([*(sheet.is_structure for sheet in basis.setting.sheets), False])[basis.arrays["light_sheets"]]
    triangles = basis.light.triangles[is_main] if is_main.any() else basis.light.triangles
    outlook = outlook_of(eyes, headings, basis.light.vertices[triangles[:, 0]])
    return {
        "surface": [*map(shown, pieces)],
        "model": model_piece(basis.model, np.array(outlook["target"])) if basis.setting.has_owner else None,
        "coverage": coverage_of(basis, pieces, gauge),
        "eyes": eyes,
        "corners": np.array([own.rays(CORNERS * own.size_px) for own in cameras]),
        "outlook": outlook,
        "slack": max(basis.light.spacing, basis.setting.mesh_slack),
        "pixel": basis.setting.pixel,
    }
