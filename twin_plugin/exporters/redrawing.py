"""The overlays of a record. Only those whose marks have changed are drawn again."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from schemas.arrays import Array
from schemas.batches import Batch
from schemas.inspection import Crack, Inspection
from schemas.workspace import key_of
from twin_plugin.basis import Basis
from twin_plugin.exporters.bands import band_of
from twin_plugin.exporters.overlays import label_of, outlines_3d, write_overlay


@dataclass(frozen=True)
class Overlays:
    basis: Basis
    record: Inspection
    batch: Batch

    @cached_property
    def marks(self) -> dict[str, list[Crack]]:
        """By photo."""
        shown: dict[str, list[Crack]] = defaultdict(list, {name: [] for name in self.basis.cameras})
        for mark in self.record.marks:
            for photo in mark.photos:
                shown[photo].append(mark)
        return shown

    @cached_property
    def keys(self) -> dict[str, str]:
        looks = {mark.id: (label_of(mark), band_of(mark), len(mark.branches)) for mark in self.record.marks}
        return {photo: key_of(self.basis.key, [looks[mark.id] for mark in own]) for photo, own in self.marks.items()}

    @property
    def listing(self) -> Path:
        return self.batch.work / "overlays.json"

    @cached_property
    def drawn(self) -> dict[str, str]:
        with suppress(OSError, ValueError):  # then all are drawn again
            return TypeAdapter(dict[str, str]).validate_json(self.listing.read_bytes())
        return {}

    def stale(self) -> list[str]:
        return [photo for photo, key in self.keys.items() if self.drawn.get(photo) != key]

    def draw(self, photo: str, path: Path, pixels: Array | None = None) -> None:
        outlines = outlines_3d(
            self.marks[photo], self.record.frame.origin_m, self.basis.cameras[photo], self.basis.skin
        )
        write_overlay(self.batch, photo, path, outlines, pixels)

    def note(self, photos: list[str]) -> None:
        """That these are drawn."""
        self.batch.write(self.listing, json.dumps(self.drawn | {p: self.keys[p] for p in photos}).encode())
