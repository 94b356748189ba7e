"""`revisit.npz`: what an inspection leaves for the next, beside its record."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from reconstruction.landmarks import MOST_LANDMARKS, Landmarks
from schemas.arrays import Array
from schemas.errors import InputError
from schemas.inspection import Inspection
from schemas.workspace import Workspace, read_arrays
from twin_plugin.change.registration import Registration
from twin_plugin.coverage.mapping import CoverageMap, Sight

FORMAT_VERSION = 1
CLEARLY_FINER = 1.5
LANDMARK_GAP_PX = 150


@dataclass(frozen=True)
class Revisit:
    landmarks: Landmarks
    coverage: CoverageMap
    glimpses: Array

    @classmethod
    def empty(cls) -> "Revisit":
        return cls(
            Landmarks(np.zeros((0, 3)), np.zeros((0, 128), np.uint8), 1.0), CoverageMap.empty(), np.zeros((0, 3))
        )

    def moved(self, laid: Registration) -> "Revisit":
        landmarks = Landmarks(
            laid.points(self.landmarks.points), self.landmarks.descriptors, self.landmarks.moved(laid.matrix).pixel
        )
        return Revisit(landmarks, laid.coverage(self.coverage), laid.points(self.glimpses))

    def after(self, earlier: "Revisit") -> "Revisit":
        """With what earlier flights saw better, so that a partial or a coarse one hides no growth from the next."""
        now, before, own, others = self.coverage, earlier.coverage, self.landmarks, earlier.landmarks
        stays = CLEARLY_FINER * before.sight.finest < now.at(before.points, before.normals).finest
        goes = CLEARLY_FINER * before.at(now.points, now.normals).finest < now.sight.finest
        apart = np.flatnonzero(KDTree(own.points).query(others.points)[0] > LANDMARK_GAP_PX * own.pixel)
        apart = apart[:: len(apart) // MOST_LANDMARKS + 1]
        landmarks = Landmarks(
            np.vstack([own.points, others.points[apart]]),
            np.vstack([own.descriptors, others.descriptors[apart]]),
            own.pixel,
        )
        cells = np.vstack([rows_of(now)[~goes], rows_of(before)[stays]])
        still_meant = (
            KDTree(cells[len(cells) - stays.sum() :, :3]).query(earlier.glimpses)[0] < LANDMARK_GAP_PX * own.pixel
        )
        return Revisit(landmarks, coverage_of(cells), np.vstack([self.glimpses, earlier.glimpses[still_meant]]))


def rows_of(coverage: CoverageMap) -> Array:
    """(n, 9), one for each cell."""
    return np.column_stack(
        [coverage.points, coverage.normals, coverage.reach, coverage.sight.finest, coverage.sight.pixel]
    )


def coverage_of(rows: Array) -> CoverageMap:
    none = np.zeros(len(rows), int)
    return CoverageMap(rows[:, :3], rows[:, 3:6], rows[:, 6], Sight(rows[:, 7], rows[:, 8], none, none))


def fingerprint(inspection: Inspection) -> Array:
    """Figures of the record that differ from one flight to the next."""
    fit = inspection.camera_fit
    figures = (fit.placed, fit.reprojection_error_px, fit.position_rms_m, fit.placement_sigma_m) if fit else ()
    return np.array([figure or 0 for figure in figures], float)


def write_revisit(workspace: Workspace, left: Revisit, inspection: Inspection) -> None:
    workspace.write_arrays(
        workspace.revisit,
        format_version=np.array(FORMAT_VERSION),
        fingerprint=fingerprint(inspection),
        landmarks=left.landmarks.points.astype(np.float32),
        descriptors=left.landmarks.descriptors,
        pixel=np.array(left.landmarks.pixel),
        glimpses=left.glimpses.astype(np.float32),
        cells=rows_of(left.coverage).astype(np.float32),
    )


def read_revisit(path: Path, inspection: Inspection) -> Revisit:
    remedy = "Restore it, or run that inspection's command again."
    try:
        stored = read_arrays(path)
        if stored["format_version"] != FORMAT_VERSION:
            raise InputError(f"{path} has format version {stored['format_version']}. Upgrade CrackTwin to open it.")
        if not np.array_equal(stored["fingerprint"], fingerprint(inspection)):
            raise InputError(f"{path} belongs to another inspection than the record beside it. {remedy}")
        landmarks = Landmarks(stored["landmarks"].astype(float), stored["descriptors"], float(stored["pixel"]))
        return Revisit(landmarks, coverage_of(stored["cells"].astype(float)), stored["glimpses"].astype(float))
    except (OSError, ValueError, LookupError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{path} is damaged. {remedy}") from None
