"""The earlier inspection, as it is read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from schemas.arrays import Array, unit
from schemas.errors import InputError
from schemas.inspection import Branch, Crack, Inspection, read_inspection
from schemas.workspace import Workspace
from twin_plugin.change.revisit import Revisit, read_revisit
from twin_plugin.cracks.lines import Line, Measured
from twin_plugin.review.storing import check_exported


@dataclass(frozen=True)
class Earlier:
    """All is less the origin of its own frame."""

    folder: Path  # or the model that holds it
    inspection: Inspection
    cracks: list[Measured]
    left: Revisit
    has_revisit: bool
    is_held: bool = False  # by the owner's model, and so in its coordinates

    @classmethod
    def of(cls, folder: Path, inspection: Inspection, left: Revisit | None, *, is_held: bool = False) -> "Earlier":
        """What was rejected is followed like any crack, so that it stays rejected."""
        rejected = [mark for mark in inspection.rejected if mark.kind == "crack"]
        inspection = inspection.but(cracks=[*inspection.cracks, *rejected], rejected=[])
        cracks = [measured_of(crack, inspection) for crack in inspection.cracks]
        return cls(folder, inspection, cracks, left or Revisit.empty(), left is not None, is_held)


def line_of(branch: Branch, crack: Crack, inspection: Inspection) -> Line:
    def each(value: float | None) -> Array:
        return np.full(len(branch.points_m), value, float)

    width_m = np.array(branch.width_mm, float) / 1000
    return Line(
        points=np.array(branch.points_m) - inspection.frame.origin_m,
        normals=unit(np.array(branch.normals or [(0, 0, 1)] * len(branch.points_m), float)),
        width=width_m,
        width_sigma=np.array(branch.width_sigma_mm, float) / 1000,
        width_below=np.where(np.isnan(width_m), each(branch.width_below_mm or crack.width_below_mm) / 1000, np.nan),
        pixel=each(branch.pixel_mm) / 1000,
        agreement=each(branch.agreement),
        carried_from=branch.carried_from or inspection.date,
    )


def measured_of(crack: Crack, inspection: Inspection) -> Measured:
    lines = [line_of(branch, crack, inspection) for branch in crack.branches]
    return Measured(lines, crack.confidence, crack.confirmed, [])


def read_earlier(path: Path, out: Workspace) -> Earlier:
    """`path` is the folder or its record."""
    folder = Workspace(path.parent if path.is_file() else path)
    if folder.root.resolve() == out.root.resolve():
        raise InputError(
            f"{path} is both --previous and --out, and the earlier inspection would be lost. Choose a new --out."
        )
    inspection = read_inspection(path if path.is_file() else folder.record)
    check_exported(folder, inspection)
    return Earlier.of(
        folder.root, inspection, read_revisit(folder.revisit, inspection) if folder.revisit.exists() else None
    )
