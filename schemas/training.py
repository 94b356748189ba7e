"""`training.json`: how a published method was trained, and how its validation score went."""

from typing import Literal

from pydantic import Field

from schemas.options import LossName, OptimizerName
from schemas.record import Record

LEAST_SIDE_PX, MOST_SIDE_PX = 32, 1024  # five halvings leave one pixel; a dense layer grows with the area


class Settings(Record):
    loss: LossName
    optimizer: OptimizerName
    rate: float = Field(gt=0)
    batch: int = Field(ge=2)
    """A batch normalisation has nothing to go by in a single patch."""
    patch_px: int = Field(ge=LEAST_SIDE_PX)
    """The side of the patches that a photo is cut into."""
    input_px: int = Field(ge=LEAST_SIDE_PX, le=MOST_SIDE_PX)
    """The side that they are resized to."""


class Spent(Record):
    steps: int = 0
    seconds: float = 0
    cpu_seconds: float = 0


class Check(Record):
    spent: Spent
    training_loss: float | None
    """The mean since the check before."""
    validation_loss: float
    validation_f1: float


class Training(Record):
    format_version: Literal[1] = 1
    method: str
    settings: Settings
    backbone: str | None
    parameters: int
    checks: list[Check]
    kept_step: int
    """The model has the weights of this check, which scored best."""
    undertrained: bool
    """Whether the validation score was still rising at the end."""
