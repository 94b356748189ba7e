"""What `detect` makes of a classifier: the grid of a photo's patches, and a mask of those that are not sound."""

import numpy as np

from detection.published.engine import PatchEngine
from schemas.arrays import Array
from schemas.detections import Patch


def patches_in(engine: PatchEngine, photo: Array) -> tuple[list[Patch], Array]:
    areas, mask, patches = engine.grid(photo), np.zeros(photo.shape[:2], np.uint8), []
    for (rows, columns), chances in zip(areas, engine.probabilities(photo, areas), strict=True):
        patch = Patch(
            box_px=(columns.start, rows.start, min(columns.stop, photo.shape[1]), min(rows.stop, photo.shape[0])),
            kind=engine.card.last.classes[chances.argmax()],
            probability=round(float(chances.max()), 3),
        )
        mask[rows, columns] |= np.uint8(255 * patch.is_marked)
        patches.append(patch)
    return patches, mask
