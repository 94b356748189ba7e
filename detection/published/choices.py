"""A method with the changes that a user asks for."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path

from pydantic import ValidationError

from detection.published.catalogue import METHODS, Method
from detection.training.losses import OVERLAP_LOSSES
from schemas.errors import InputError
from schemas.training import Settings

SEGMENTER_STRIDE_PX = 16  # four halvings


@dataclass(frozen=True)
class Choices:
    """None keeps the paper's."""

    minutes: float | None = None
    loss: str | None = None
    optimizer: str | None = None
    rate: float | None = None
    batch: int | None = None
    patch_px: int | None = None
    input_px: int | None = None
    backbone: str | None = None
    classifier: Path | None = None

    def given(self) -> Iterator[str]:
        """As options."""
        return (option_of(field.name) for field in fields(self) if getattr(self, field.name) is not None)


def option_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def faults(name: str, method: Method, choices: Choices, from_scratch: bool) -> Iterator[str]:
    unused = {"--classifier"} if method.is_classifier else {"--input-px"}
    unused |= {"--backbone"} if from_scratch or not method.backbone else set()
    unused |= {"--loss", "--optimizer", "--rate"} if method.is_forest else set()
    for option in unused & {*choices.given()}:
        yield f"{option} has no meaning for {name}{' from scratch' * from_scratch}. Leave it out."
    if choices.minutes is not None and not 0 < choices.minutes < math.inf:
        yield f"--minutes {choices.minutes} is no time. Give a number above zero, or leave it out."
    if method.is_classifier and choices.loss in OVERLAP_LOSSES:
        yield f"--loss {choices.loss} compares masks, and {name} is a classifier. Leave it out, or use focal."
    if not method.is_classifier and (choices.patch_px or 0) % SEGMENTER_STRIDE_PX:
        yield f"{name} cannot take --patch-px {choices.patch_px}. Give a multiple of {SEGMENTER_STRIDE_PX}."


def chosen(name: str, choices: Choices, steps: int | None, from_scratch: bool) -> Method:
    method = METHODS[name]
    if fault := next(faults(name, method, choices, from_scratch), None):
        raise InputError(fault)
    changes = {field: value for field in Settings.model_fields if (value := getattr(choices, field)) is not None}
    if not method.is_classifier and choices.patch_px:
        changes["input_px"] = choices.patch_px
    try:
        settings = Settings.model_validate(method.settings.model_dump() | changes)
    except ValidationError as error:
        wrong = error.errors()[0]
        option = (
            option_of(str(wrong["loc"][0])) if method.is_classifier or wrong["loc"] != ("input_px",) else "--patch-px"
        )
        raise InputError(f"{option} {wrong['input']} cannot be used. {wrong['msg']}.") from None
    backbone = None if from_scratch else choices.backbone or method.backbone
    return replace(method, settings=settings, steps=steps or method.steps, backbone=backbone)
