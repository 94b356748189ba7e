"""What the page needs to let the user settle the flight's place in the model."""

import numpy as np

from schemas.arrays import Array, unit
from schemas.mesh import Mesh
from twin_plugin.maps.texturing import pieces_of
from twin_plugin.model.faces import lightened
from twin_plugin.model.geometry import LocalModel
from twin_plugin.viewer.packing import packed
from twin_plugin.viewer.scenery import model_piece, outlook_of, shown

CHOICE = "choice.bin"
MOST_MODEL_TRIANGLES = 1_500_000
FROM_ABOVE = np.array([(0.5, 0.7, -0.3)])


def choice_data(doubt: str, captions: list[str], surface: Mesh, eyes: Array, model: LocalModel) -> bytes:
    """The surface and the (n, 3) cameras' centres are in the frame in which points are picked."""
    light, piece = lightened(surface), model_piece(model, None, MOST_MODEL_TRIANGLES)
    reach = np.linalg.norm(light.vertices - eyes.mean(axis=0), axis=1)
    near = light.vertices[reach <= np.median(reach)]
    return packed(
        {
            "doubt": doubt,
            "captions": captions,
            "surface": [*map(shown, pieces_of(light, np.full(len(light.triangles), -1), []))],
            "surfaceOutlook": outlook_of(eyes, unit(near.mean(axis=0) - eyes), near),
            "model": piece,
            "modelOutlook": outlook_of(eyes, FROM_ABOVE, piece.vertices),
            "modelOrigin": model.origin_m.tolist(),
        }
    )
