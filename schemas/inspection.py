"""`inspection.json`: the record that every deliverable is made from."""

import datetime
from pathlib import Path
from typing import Literal, Self
from uuid import UUID

from pydantic import Field, ValidationError, model_validator

from schemas.assessment import (
    GONE,
    Change,
    Comparison,
    Coverage,
    Direction,
    Element,
    Grade,
    Grading,
    Observation,
    Place,
)
from schemas.errors import InputError
from schemas.frame import CameraFit, Frame
from schemas.photos import PhotoUse
from schemas.record import Record, Vector


class Branch(Record):
    """A centre line between two ends or forks. Every list has one entry for each point."""

    points_m: list[Vector] = Field(min_length=2)
    width_mm: list[float | None]
    width_sigma_mm: list[float | None]
    normals: list[Vector] | None = None
    """Unit vectors out of the surface."""
    host_offset_m: list[float | None] | None = None
    """How far the point stands in front of its host's modelled face, along the normal."""
    width_below_mm: float | None = None
    """An upper bound for its points that have no width."""
    pixel_mm: float | None = None
    """The size of a pixel across it, in the photos that show it."""
    agreement: float | None = None
    """The share of the photos that could have shown it that did. 0 where only one shows it."""
    carried_from: datetime.date | None = None
    """The earlier inspection that measured it, if this one did not."""

    @model_validator(mode="after")
    def has_all_for_each_point(self) -> Self:
        lists = (self.width_mm, self.width_sigma_mm, self.normals, self.host_offset_m)
        if any(values is not None and len(values) != len(self.points_m) for values in lists):
            raise ValueError("its lists differ in length")
        return self


class Crack(Record):
    id: str
    ifc_guid: str
    host_guids: list[str]
    """The elements that the crack lies on, the one with most of its length first."""
    branches: list[Branch] = Field(min_length=1)
    length_m: float | None
    max_width_mm: float | None
    """The largest median width over a stretch of at least 25 mm, 15 points and five times that width."""
    max_width_sigma_mm: float | None
    width_below_mm: float | None
    """An upper bound, for a crack that is too fine to measure anywhere."""
    confidence: float
    confirmed: bool = True
    """False when only one photo could show it."""
    photos: list[str]
    """The photos that show it, the one that shows most of it first."""
    host_offset_m: float | None = None
    """The median of the branches' offsets."""
    direction: Direction | None = None
    """On its host or, without one, by the plumb line. `map` is a network."""
    density_m_per_m2: float | None = None
    """Of a network."""
    spacing_m: float | None = None
    """The median distance to the next crack that runs beside it, if within a metre. For a network, its mesh size."""
    grade: Grade | None = None
    change: Change | None = None
    width_change_mm: float | None = None
    """The mean difference from its earlier self, over the stretch that changed most clearly or else over all."""
    width_change_sigma_mm: float | None = None
    new_length_m: float | None = None
    """The length that the earlier photos would have shown, and did not."""
    lost_length_m: float | None = None
    """The earlier length that these photos would have shown, and did not, as after a repair."""
    merged_ids: list[str] = []
    """The cracks that have grown together with it. Their ids are not used again."""
    history: list[Observation] = []
    """Each inspection since the one that found it, this one last."""

    @property
    def is_found(self) -> bool:
        """By this inspection."""
        return self.change not in GONE

    @property
    def stands(self) -> bool:
        """Whether it was there when the place was last seen well."""
        changes = [None, *(past.change for past in self.history), self.change]
        return [change for change in changes if change != "not_seen"][-1] != "not_found"


class Host(Record):
    guid: str
    name: str | None
    ifc_class: str


class ModelFit(Record):
    placed_by: Literal["map_conversion", "control", "previous", "surfaces", "element", "candidate", "pairs"]
    """`surfaces`: by searching the whole model. The last three are the options of those names."""
    moved_m: float | None
    """How far the fit to the model's surfaces moved the reconstruction. Null where nothing stated a place."""
    sigma_m: float | None = None
    """How far it may still lie from its true place in the model."""
    rms_m: float
    """The distance between the surfaces, over the part that is on the model."""
    share_on_model: float
    """The share of the photographed surface that is, with level surfaces such as the ground counting little."""
    project_guid: str | None = None


class Inspection(Record):
    format_version: Literal[1] = 1
    structure_id: UUID
    date: datetime.date
    """When the last photo was taken or, where the photos do not say, the day of the run."""
    frame: Frame
    photos: list[PhotoUse]
    cracks: list[Crack]
    hosts: list[Host] = []
    temperature_c: float | None = None
    grading: Grading = Grading()
    coverage: Coverage | None = None
    """Of the mesh, as far as it is near the cameras."""
    elements: list[Element] = []
    refly: list[Place] = []
    previous: Comparison | None = None
    camera_fit: CameraFit | None = None
    model_fit: ModelFit | None = None
    notes: list[str] = []
    """What was ignored or left out, in plain words."""
    advice: list[str] = []
    """What to fly differently."""

    @model_validator(mode="after")
    def names_each_crack_once(self) -> Self:
        if min(len({crack.id for crack in self.cracks}), len({crack.ifc_guid for crack in self.cracks})) < len(
            self.cracks
        ):
            raise ValueError("two cracks have the same id or ifc_guid")
        return self


def read_inspection(path: Path) -> Inspection:
    try:
        return Inspection.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Name the --out folder of an inspection.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == ("format_version",):
            raise InputError(f"{path} has format version {fault['input']}. Upgrade CrackTwin to open it.") from None
        place = ".".join(map(str, fault["loc"])) or "the file"
        raise InputError(f"{path} is damaged ({place}: {fault['msg']}). Restore it, or inspect again.") from None
