"""Photos to cameras, in a frame of the solver's own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pycolmap

from reconstruction.cameras import features
from reconstruction.cameras.lenses import camera_of, first_lens
from reconstruction.cameras.mapping import adjust, map_photos, position_prior, write_database
from reconstruction.cameras.matching import Side, match_pair
from reconstruction.cameras.pairs import choose_pairs
from reconstruction.placement.satellites import fit_to_fixes
from schemas.camera import Camera
from schemas.errors import InputError
from schemas.photos import Flight, Photo
from schemas.runner import Runner
from schemas.workspace import Workspace, digest_of, key_of

VERSION = 1
FEWEST_POINTS = 50
OVERLAP_ADVICE = (
    "Take photos that overlap by two thirds or more, and move between them: turning on the spot is not enough."
)


@dataclass(frozen=True)
class Solution:
    """The placed photos, by name."""

    folder: Path  # a COLMAP model
    model: pycolmap.Reconstruction
    photos: dict[str, Photo]
    cameras: dict[str, Camera]

    @cached_property
    def key(self) -> str:
        """For what is built on these cameras. Solving the same photos again may give another frame."""
        return key_of(self.folder.name, digest_of(self.folder / "points3D.bin"))

    @classmethod
    def of(cls, folder: Path, model: pycolmap.Reconstruction, photos: Sequence[Photo]) -> "Solution":
        images = {image.name: image for image in model.images.values() if image.has_pose}
        placed = {photo.name: photo for photo in photos if photo.name in images}
        return cls(folder, model, placed, {name: camera_of(images[name], photo) for name, photo in placed.items()})


@contextmanager
def quiet_colmap() -> Iterator[None]:
    level, pycolmap.logging.minloglevel = pycolmap.logging.minloglevel, int(pycolmap.logging.FATAL)
    try:
        yield
    finally:
        pycolmap.logging.minloglevel = level


def sides_of(photos: Sequence[Photo], stored: Sequence[Path]) -> list[Side]:
    examples = {photo.lens: photo for photo in photos}
    lenses = {lens: first_lens(photo) for lens, photo in examples.items()}
    for camera_id, lens in enumerate(lenses.values(), start=1):
        lens.camera_id = camera_id
    return [Side(path, lenses[photo.lens]) for photo, path in zip(photos, stored, strict=True)]


def rtk_priors(solution: Solution) -> list[pycolmap.PosePrior]:
    """The RTK positions that agree with the cameras. In the adjustment they keep a long flight from bending."""
    fit = fit_to_fixes(solution.photos, solution.cameras)
    if fit is None or not fit.rtk or len(fit.names) < 4:
        return []
    images = {image.name: image for image in solution.model.images.values()}
    rows = zip(fit.names, fit.positions_m - fit.positions_m.mean(axis=0), fit.sigmas_m, strict=True)
    return [position_prior(images[name], position_m, sigma_m) for name, position_m, sigma_m in rows]


def colour_points(model: pycolmap.Reconstruction, sides: Sequence[Side]) -> None:
    colours = [features.Features.read(side.features).colours for side in sides]
    for point in model.points3D.values():
        seen = point.track.elements[0]
        point.color = colours[seen.image_id - 1][seen.point2D_idx]


def solve(flight: Flight, scratch: Path, workspace: Workspace, runner: Runner) -> pycolmap.Reconstruction:
    photos = flight.photos
    stored = runner.map("Finding features", partial(features.store_features, workspace), photos)
    workspace.keep_only("features", (path.stem for path in stored))
    sides, pairs = sides_of(photos, stored), choose_pairs(photos, stored, runner)
    matched = runner.map("Matching photos", match_pair, [(sides[first], sides[second]) for first, second in pairs])
    geometries = {pair: geometry for pair, geometry in zip(pairs, matched, strict=True) if geometry is not None}
    if not geometries:
        raise InputError(f"No two of the {len(photos)} photos in {flight.source} overlap. {OVERLAP_ADVICE}")
    write_database(scratch / "matches.db", photos, sides, geometries)
    calibrated = {side.lens.camera_id for photo, side in zip(photos, sides, strict=True) if photo.calibration}
    models = map_photos(scratch / "matches.db", photos, calibrated, runner)
    if not models or models[0].num_points3D() < FEWEST_POINTS:
        raise InputError(f"The photos in {flight.source} overlap too little to place any camera. {OVERLAP_ADVICE}")
    with runner.step("Adjusting cameras"):
        model = models[0]
        pixel_px = max(1.0, float(np.median([max(photo.stored_size_px) for photo in photos])) / features.WORKING_PX)
        adjust(model, calibrated, rtk_priors(Solution.of(scratch, model, photos)), pixel_px)
        colour_points(model, sides)
    return model


def solve_cameras(flight: Flight, workspace: Workspace, runner: Runner) -> Solution:
    """The largest group of photos that hang together."""
    key = key_of(VERSION, features.VERSION, [(photo.name, photo.digest) for photo in flight.photos])
    folder = workspace.result("cameras", key)
    if not folder.exists():
        with workspace.writing(folder) as result, workspace.scratch() as scratch, quiet_colmap():
            result.mkdir()
            solve(flight, scratch, workspace, runner).write(result)
    workspace.keep_only("cameras", [key])
    return Solution.of(folder, pycolmap.Reconstruction(folder), flight.photos)
