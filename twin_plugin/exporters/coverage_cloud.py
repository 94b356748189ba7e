"""`coverage.ply`: even points on the mesh, coloured by the finest crack that would have been found at each."""

import numpy as np
import trimesh

from schemas.frame import Frame
from twin_plugin.coverage.patches import Patches

# From pale for the best to dark for four times as coarse. What was not seen is red.
STEPS_COLOURS = np.array([(253, 231, 37), (53, 183, 121), (49, 104, 142), (68, 1, 84)])
STEPS_TIMES, BEST_QUANTILE, UNSEEN_COLOUR = (1, 1.5, 2.5, 4), 0.1, (230, 20, 40)


def coverage_ply(patches: Patches, frame: Frame) -> bytes:
    sight, millimetres = patches.sight, np.nan if frame.kind == "unscaled" else 1000
    times = sight.finest / (np.quantile(sight.finest[sight.seen], BEST_QUANTILE) if sight.seen.any() else 1)
    colours = np.column_stack([np.interp(times, STEPS_TIMES, channel) for channel in STEPS_COLOURS.T])
    fields = {
        "sharp_views": sight.views,
        "mm_per_px": np.where(sight.seen, millimetres * sight.pixel, np.nan),
        "finest_width_mm": np.where(sight.seen, millimetres * sight.finest, np.nan),
    }
    cloud = trimesh.Trimesh(
        patches.points,
        vertex_colors=np.where(sight.seen[:, None], colours, UNSEEN_COLOUR).astype(np.uint8),
        vertex_attributes={name: values.astype(np.float32) for name, values in fields.items()},
        process=False,
    )
    return trimesh.exchange.ply.export_ply(cloud, vertex_normal=False)
