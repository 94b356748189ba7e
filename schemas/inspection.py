"""`inspection.json`: the record that every deliverable is made from."""

import datetime
from pathlib import Path
from typing import Literal, Self
from uuid import UUID

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from schemas.arrays import Array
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
    Part,
    Place,
    Verdict,
)
from schemas.errors import InputError
from schemas.frame import CameraFit, Frame, OnMap, Survey
from schemas.layout import Layout
from schemas.photos import PhotoUse
from schemas.record import Record, Vector, read_record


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


class Picture(Record):
    """A crop of a photo, at its full resolution."""

    file: str = Field(pattern=r"^(evidence|review)/[A-Za-z0-9_-]+\.jpg$")
    """Below the output folder."""
    photo: str
    date: datetime.date
    corner_px: tuple[int, int]
    """Its top left corner in the photo."""
    size_px: tuple[PositiveInt, PositiveInt]
    mm_per_px: float | None
    """From left to right, at the middle of the crack."""
    lines_px: list[list[tuple[int, int]]]
    """The crack, in the crop."""
    is_earlier: bool = False
    """Whether it is from an earlier inspection."""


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
    parts: list[Part] = []
    """One for each host. None if it is no longer found."""
    pictures: list[Picture] = []
    review: Verdict = Verdict()
    kind: Literal["crack", "spall", "exposed_bar"] = "crack"
    """The last two are only among `defects`. Their one branch is an outline, and they have no length or width."""
    area_m2: float | None = None
    """Within that outline."""

    @property
    def points_m(self) -> Array:
        """(n, 3) of all branches."""
        return np.vstack([branch.points_m for branch in self.branches])

    @property
    def normals(self) -> Array:
        """(n, 3), and up where none was stored."""
        return np.vstack([branch.normals or [(0, 0, 1)] * len(branch.points_m) for branch in self.branches])

    @property
    def is_found(self) -> bool:
        """By this inspection."""
        return self.change not in GONE

    @property
    def is_gauged(self) -> bool:
        """Whether its maximum width is the inspector's reading."""
        return self.max_width_mm is not None and self.max_width_mm == self.review.gauge_mm

    @property
    def was_there(self) -> bool:
        """When the place was last seen well."""
        changes = [None, *(past.change for past in self.history), self.change]
        return [change for change in changes if change != "not_seen"][-1] != "not_found"

    @property
    def stands(self) -> bool:
        """Whether it counts in grades and totals."""
        return self.was_there and self.review.status not in ("rejected", "repaired")


class Host(Record):
    guid: str
    name: str | None
    ifc_class: str

    @property
    def label(self) -> str:
        """On one line."""
        return " ".join((self.name or self.ifc_class).split())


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


class Aligned(Survey):
    """A reconstruction in the owner's model."""

    model_fit: ModelFit


class Inspection(Record):
    format_version: Literal[1] = 1
    structure_id: UUID
    date: datetime.date
    """When the last photo was taken or, where the photos do not say, the day of the run."""
    frame: Frame
    photos: list[PhotoUse]
    cracks: list[Crack]
    defects: list[Crack] = []
    """The spalls and exposed bars that the inspector outlined."""
    rejected: list[Crack] = []
    """They are in no deliverable. The next inspection rejects them again, unless they have grown."""
    last_ids: list[str] = []
    """The highest that a crack and a defect have had, so that none is used again."""
    review_key: str | None = None
    """A fingerprint of the decisions that this record holds."""
    hosts: list[Host] = []
    on_map: OnMap | None = None
    temperature_c: float | None = None
    grading: Grading = Grading()
    coverage: Coverage | None = None
    """Of the mesh, as far as it is near the cameras."""
    elements_coverage: Coverage | None = None
    """Of all the elements together, which leaves the ground out."""
    elements: list[Element] = []
    refly: list[Place] = []
    previous: Comparison | None = None
    camera_fit: CameraFit | None = None
    model_fit: ModelFit | None = None
    notes: list[str] = []
    """What was ignored or left out, in plain words."""
    advice: list[str] = []
    """What to fly differently."""

    @property
    def marks(self) -> list[Crack]:
        """All that is drawn on the structure."""
        return [*self.cracks, *self.defects]

    @model_validator(mode="after")
    def names_each_crack_once(self) -> Self:
        every = [*self.marks, *self.rejected]
        if min(len({crack.id for crack in every}), len({crack.ifc_guid for crack in every})) < len(every):
            raise ValueError("two cracks have the same id or ifc_guid")
        return self


def read_inspection(path: Path) -> Inspection:
    if not path.exists() and Layout(path.parent).ready.is_dir():
        raise InputError(
            f"{path} is not in its place yet. If no run is going on, 'cracktwin export' on {path.parent} puts it there."
        )
    return read_record(Inspection, path, "Restore it, or inspect again.")
