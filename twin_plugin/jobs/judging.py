"""The options of an inspection that say how its cracks are judged."""

from dataclasses import dataclass
from pathlib import Path

from schemas.assessment import Grading
from schemas.errors import InputError
from twin_plugin.change.earlier import Earlier
from twin_plugin.grading.rules import grading_of, read_rows
from twin_plugin.grading.standards import standard_named
from twin_plugin.jobs.findings import Brief
from twin_plugin.model.owner import Owner

AIMS_MM, TEMPERATURES_C = (0.01, 1000), (-60, 70)


@dataclass(frozen=True)
class Judging:
    previous: Path | None = None
    standard: str | None = None
    grading: Path | None = None
    aim_mm: float | None = None
    temperature_c: float | None = None

    def __post_init__(self) -> None:
        if self.standard is not None:
            standard_named(self.standard)
        if self.aim_mm is not None and not AIMS_MM[0] <= self.aim_mm <= AIMS_MM[1]:
            raise InputError(f"--aim-mm {self.aim_mm:g} is no crack width. Give it in millimetres, such as 0.3.")
        if self.temperature_c is not None and not TEMPERATURES_C[0] <= self.temperature_c <= TEMPERATURES_C[1]:
            raise InputError(
                f"--temperature {self.temperature_c:g} is no structure's temperature. Give it in degrees Celsius."
            )

    def brief(self, owner: Owner | None, earlier: Earlier | None) -> Brief:
        """The earlier inspection's standards hold until others are given."""
        before = earlier.inspection.grading if earlier else Grading()
        if self.grading:
            rows, remedy = read_rows(self.grading), "Correct the row, or remove it." if owner else "Add it with --ifc."
        else:
            kept = before.rules if owner or not self.standard else []
            rows = [(f"The --grading of {earlier and earlier.folder}", *rule) for rule in kept]
            remedy = "Give --grading anew." if owner else "Add --ifc, or --standard."
        return Brief(grading_of(self.standard or before.standard, rows, owner, remedy), self.aim_mm, self.temperature_c)
