"""Placed cameras and their tie points, as the stages hand them on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pycolmap

from reconstruction.cameras.lenses import camera_of
from schemas.arrays import Array, scale_of
from schemas.borrowing import borrowed
from schemas.camera import Camera
from schemas.photos import Photo
from schemas.workspace import Workspace, key_of


@dataclass(frozen=True)
class Solution:
    """The placed photos, by name."""

    model: pycolmap.Reconstruction
    photos: dict[str, Photo]
    cameras: dict[str, Camera]

    @classmethod
    def of(cls, model: pycolmap.Reconstruction, photos: Iterable[Photo]) -> "Solution":
        images = {image.name: image for image in model.images.values() if image.has_pose}
        placed = {photo.name: photo for photo in photos if photo.name in images}
        return cls(model, placed, {name: camera_of(images[name], photo) for name, photo in placed.items()})

    @cached_property
    def key(self) -> str:
        """For what is built on these cameras. Solving the same photos again may give another frame."""
        numbers = [
            np.append(c.centre, [*c.rotation.flat, *c.matrix.flat, *c.distortion]) for c in self.cameras.values()
        ]
        return key_of([(name, photo.digest) for name, photo in self.photos.items()], np.array(numbers).tobytes())

    @cached_property
    def points(self) -> Array:
        """(n, 3) tie points, in the order of their ids."""
        return np.array([point.xyz for _, point in sorted(self.model.points3D.items())]).reshape(-1, 3)

    @cached_property
    def sees(self) -> dict[str, Array]:
        """For each photo, its indices into `points`."""
        ids = np.sort(list(self.model.point3D_ids()))
        return {
            image.name: np.unique(np.searchsorted(ids, [seen.point3D_id for seen in image.get_observation_points2D()]))
            for image in self.model.images.values()
            if image.name in self.cameras
        }

    @property
    def centres(self) -> Array:
        return np.array([camera.centre for camera in self.cameras.values()])

    @cached_property
    def middle(self) -> Array:
        return np.median(self.points if len(self.points) else self.centres, axis=0)

    @cached_property
    def depths(self) -> dict[str, float]:
        """How far each photo's tie points typically lie ahead of it."""
        return {
            name: float(np.median(self.cameras[name].local(self.points[own])[:, 2]))
            for name, own in self.sees.items()
            if len(own)
        }


@borrowed
def quiet_colmap() -> Iterator[None]:
    level, pycolmap.logging.minloglevel = pycolmap.logging.minloglevel, int(pycolmap.logging.FATAL)
    try:
        yield
    finally:
        pycolmap.logging.minloglevel = level


def moved(model: pycolmap.Reconstruction, similarity: Array) -> pycolmap.Reconstruction:
    """A copy, after a (4, 4) similarity."""
    copy, scale = pycolmap.Reconstruction(model), scale_of(similarity)
    copy.transform(pycolmap.Sim3d(scale, pycolmap.Rotation3d(similarity[:3, :3] / scale), similarity[:3, 3]))
    return copy


def stored_solutions(
    workspace: Workspace,
    stage: str,
    key: str,
    photos: Iterable[Photo],
    solve: Callable[[], Sequence[pycolmap.Reconstruction]],
) -> list[Solution]:
    """What `solve` gives, or gave for the same key."""
    folder = workspace.result(stage, key)
    if not folder.exists():
        with workspace.writing(folder) as draft, quiet_colmap():
            for number, model in enumerate(solve()):
                (draft / f"{number:04d}").mkdir(parents=True)
                model.write(draft / f"{number:04d}")
    workspace.keep_only(stage, [key])
    return [Solution.of(pycolmap.Reconstruction(part), photos) for part in sorted(folder.iterdir())]
