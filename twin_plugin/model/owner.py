"""The owner's model as a whole."""

from dataclasses import dataclass

import numpy as np

from schemas.control import Control
from schemas.errors import InputError
from schemas.notes import listed
from twin_plugin.model.geometry import ModelGeometry
from twin_plugin.model.georeference import Georeference
from twin_plugin.model.held import FACE_TYPE, Held
from twin_plugin.model.reading import IfcSource

FURTHEST_CONTROL_M = 500


@dataclass(frozen=True)
class Owner:
    """The owner's model, ready to be fitted to."""

    source: IfcSource
    geometry: ModelGeometry
    georeference: Georeference | None
    held: Held | None = None

    @property
    def scale_sigma(self) -> float:
        """A model that we made of photographed faces is only as true to scale as that flight was."""
        is_ours = self.held and f"'{FACE_TYPE}'".encode() in self.source.content
        return (self.held and is_ours and self.held.written_in.scale_sigma) or 0.0

    def notes(self) -> list[str]:
        names = self.geometry.bodiless
        return [f"No crack can lie on {listed(names)}: {self.source.path.name} gives no usable body."] if names else []

    def check_control(self, control: Control | None) -> None:
        """Refuse, before any long work, points that claim to be in this model and cannot be."""
        if control and control.kind == "model":
            apart_m = self.geometry.distance_across_m(np.median([point.position for point in control.points], axis=0))
            if apart_m > FURTHEST_CONTROL_M:
                raise InputError(
                    f"{control.file} lies {apart_m / 1000:,.1f} km from {self.source.path}. Check that it is the right "
                    "model, and that the points are in its world coordinates, in metres."
                )
