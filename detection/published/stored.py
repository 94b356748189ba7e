"""A trained method as it is stored: a classifier, a segmenter, or a cascade of the two."""

from pathlib import Path
from typing import Self

import torch
from pydantic import Field, model_validator
from torch import nn

from detection.lines.confidence import AT_ONE_HALF, Calibration
from detection.published.building import network_of
from detection.published.catalogue import METHODS
from detection.published.networks.forest import Forest
from detection.segmentation.files import METHOD_FORMAT, file_bytes, reading, tensors_in
from schemas.record import Record
from schemas.training import Settings


class Part(Record):
    method: str
    classes: tuple[str, ...] = Field(min_length=2)
    settings: Settings


class Card(Record):
    classifier: Part | None = None
    segmenter: Part | None = None
    calibration: Calibration = AT_ONE_HALF

    @model_validator(mode="after")
    def check_parts(self) -> Self:
        if not self.parts or any(
            METHODS[part.method].is_classifier != (role == "classifier") for role, part in self.parts.items()
        ):
            raise ValueError("its networks do not suit their parts")
        return self

    @property
    def parts(self) -> dict[str, Part]:
        roles = {"classifier": self.classifier, "segmenter": self.segmenter}
        return {role: part for role, part in roles.items() if part}

    @property
    def last(self) -> Part:
        return [*self.parts.values()][-1]


class Trained(nn.ModuleDict):
    """Its networks, by their part."""

    def __init__(self, card: Card, networks: dict[str, nn.Module]) -> None:
        super().__init__(networks)
        self.card = card

    def stored(self) -> bytes:
        return file_bytes(self, METHOD_FORMAT, self.card)


def read_trained(path: Path) -> Trained:
    with reading(path) as metadata:
        card = Card.model_validate_json(metadata[METHOD_FORMAT])
        with torch.device("meta"):  # nothing is allocated on the card's word alone
            networks: dict[str, nn.Module] = {
                role: network_of(part.method, len(part.classes), part.settings.input_px)
                for role, part in card.parts.items()
            }
        trained = Trained(card, networks)
        trained.load_state_dict(tensors_in(path), assign=True)
        if not all(layer.is_whole() for layer in trained.modules() if isinstance(layer, Forest)):
            raise LookupError
    return trained
