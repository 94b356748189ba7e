"""The earlier inspection as it is read, and `revisit.npz`, which each inspection leaves for the next."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reconstruction.landmarks import Landmarks
from schemas.arrays import Array, unit
from schemas.errors import InputError
from schemas.inspection import Branch, Crack, Inspection, read_inspection
from schemas.workspace import Workspace, read_arrays
from twin_plugin.coverage.mapping import CoverageMap, Sight
from twin_plugin.cracks.lines import Line, Measured

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Revisit:
    """What an inspection leaves for the next, beside its record."""

    landmarks: Landmarks | None
    coverage: CoverageMap
    glimpses: Array


@dataclass(frozen=True)
class Earlier:
    """All is less the origin of its own frame."""

    folder: Path
    inspection: Inspection
    cracks: list[Measured]
    left: Revisit


def write_revisit(workspace: Workspace, landmarks: Landmarks, coverage: CoverageMap, glimpses: Array) -> None:
    sight = coverage.sight
    workspace.write_arrays(
        workspace.revisit,
        format_version=np.array(FORMAT_VERSION),
        landmarks=landmarks.points.astype(np.float32),
        descriptors=landmarks.descriptors,
        pixel=np.array(landmarks.pixel),
        glimpses=glimpses.astype(np.float32),
        cells=np.column_stack([coverage.points, coverage.normals, coverage.reach, sight.finest, sight.pixel]).astype(
            np.float32
        ),
    )


def read_revisit(path: Path) -> Revisit:
    try:
        stored = read_arrays(path)
        if stored["format_version"] != FORMAT_VERSION:
            raise InputError(f"{path} has format version {stored['format_version']}. Upgrade CrackTwin to open it.")
        cells, none = stored["cells"].astype(float), np.zeros(len(stored["cells"]), int)
        landmarks = Landmarks(stored["landmarks"].astype(float), stored["descriptors"], float(stored["pixel"]))
        coverage = CoverageMap(cells[:, :3], cells[:, 3:6], cells[:, 6], Sight(cells[:, 7], cells[:, 8], none, none))
        return Revisit(landmarks, coverage, stored["glimpses"].astype(float))
    except (OSError, ValueError, LookupError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{path} is damaged. Restore it, or run that inspection's command again.") from None


def line_of(branch: Branch, inspection: Inspection) -> Line:
    def each(value: float | None) -> Array:
        return np.full(len(branch.points_m), value, float)

    return Line(
        points=np.array(branch.points_m) - inspection.frame.origin_m,
        normals=unit(np.array(branch.normals or [(0, 0, 1)] * len(branch.points_m), float)),
        width=np.array(branch.width_mm, float) / 1000,
        width_sigma=np.array(branch.width_sigma_mm, float) / 1000,
        pixel=each(branch.pixel_mm) / 1000,
        agreement=each(branch.agreement),
        carried_from=branch.carried_from or inspection.date,
    )


def measured_of(crack: Crack, inspection: Inspection) -> Measured:
    lines = [line_of(branch, inspection) for branch in crack.branches]
    return Measured(lines, crack.width_below_mm and crack.width_below_mm / 1000, crack.confidence, crack.confirmed, [])


def read_earlier(path: Path, out: Workspace) -> Earlier:
    """`path` is the folder or its record."""
    folder = Workspace(path.parent if path.is_file() else path)
    if folder.root.resolve() == out.root.resolve():
        raise InputError(
            f"{path} is both --previous and --out, and the earlier inspection would be lost. Choose a new --out."
        )
    inspection = read_inspection(path if path.is_file() else folder.record)
    left = (
        read_revisit(folder.revisit)
        if folder.revisit.exists()
        else Revisit(None, CoverageMap.empty(), np.zeros((0, 3)))
    )
    return Earlier(folder.root, inspection, [measured_of(crack, inspection) for crack in inspection.cracks], left)
