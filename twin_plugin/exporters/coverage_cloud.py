"""`coverage.ply`: even points on the mesh, coloured by the finest crack that would have been found at each."""

import numpy as np
import trimesh

from schemas.arrays import Array
from schemas.frame import Frame
from twin_plugin.coverage.patches import Patches

# From pale for the best to dark for four times as coarse. What was not seen is red.
STEPS_COLOURS = np.array([(253, 231, 37), (53, 183, 121), (49, 104, 142), (68, 1, 84)])
STEPS_TIMES, BEST_QUANTILE, UNSEEN_COLOUR = (1, 1.5, 2.5, 4), 0.1, (230, 20, 40)


def best_of(finest: Array) -> float:
    return float(np.quantile(seen, BEST_QUANTILE)) if len(seen := finest[np.isfinite(finest)]) else 1.0


def colours_of(finest: Array, best: float) -> Array:
    """(..., 3) uint8."""
    colours = np.stack([np.interp(finest / best, STEPS_TIMES, own) for own in STEPS_COLOURS.T], axis=-1)
    return np.where(np.isfinite(finest)[..., None], colours, UNSEEN_COLOUR).astype(np.uint8)


def coverage_ply(patches: Patches, frame: Frame) -> bytes:
    sight, millimetres = patches.sight, np.nan if frame.kind == "unscaled" else 1000
    fields = {
        "sharp_views": sight.views,
        "mm_per_px": np.where(sight.seen, millimetres * sight.pixel, np.nan),
        "finest_width_mm": np.where(sight.seen, millimetres * sight.finest, np.nan),
    }
    cloud = trimesh.Trimesh(
        patches.points,
        vertex_colors=colours_of(sight.finest, best_of(sight.finest)),
        vertex_attributes={name: values.astype(np.float32) for name, values in fields.items()},
        process=False,
    )
    return trimesh.exchange.ply.export_ply(cloud, vertex_normal=False)
