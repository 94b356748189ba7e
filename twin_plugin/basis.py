"""`basis/`: the findings before any decision, and all else that the deliverables are made from without the photos."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Literal

import numpy as np
import trimesh
from pydantic import field_validator

from reconstruction.raycasting import Raycaster
from schemas.arrays import Array
from schemas.camera import Camera
from schemas.errors import InputError
from schemas.inspection import Host, Inspection
from schemas.mesh import Mesh
from schemas.record import AGAIN, Record, read_record
from schemas.workspace import Workspace, read_arrays
from twin_plugin.cracks.viewing import Skin
from twin_plugin.maps.sheets import Sheet
from twin_plugin.model.caching import ARRAYS
from twin_plugin.model.geometry import LocalModel, ModelGeometry
from twin_plugin.model.reading import IfcSource, read_ifc

FOUND, SETTING, NUMBERS, OWNER, COVER = "found.json", "setting.json", "arrays.npz", "owner.ifc", "cover.jpg"
CAMERA_ARRAYS = ("matrix", "distortion", "rotation", "centre")


class PlacedPhoto(Record):
    name: str
    digest: str
    stored_size_px: tuple[int, int]
    orientation: int
    is_sharp: bool

    @field_validator("name")
    @classmethod
    def stays_below(cls, name: str) -> str:
        """Its overlay is written under it."""
        if (path := PurePath(name)).anchor or ".." in path.parts or "\0" in name:
            raise ValueError("it leads out of the folder")
        return name


class Setting(Record):
    format_version: Literal[1] = 1
    key: str
    """A fingerprint of the findings."""
    name: str
    flight: str
    has_owner: bool
    proxies: bool
    pixel: float
    slack: float
    """Of the cracks from the model's faces."""
    mesh_slack: float
    light_slack: float
    hosts: list[Host]
    photos: list[PlacedPhoto]
    sheets: list[Sheet]


def camera_arrays(cameras: list[Camera]) -> dict[str, Array]:
    return {f"camera_{name}": np.array([getattr(camera, name) for camera in cameras]) for name in CAMERA_ARRAYS}


def model_arrays(geometry: ModelGeometry) -> dict[str, Array]:
    return {f"model_{name}": getattr(geometry, name) for name in ARRAYS}


@dataclass(frozen=True)
class Basis:
    """Cameras and meshes are less the frame's origin. The last two are called only when they are needed."""

    workspace: Workspace
    found: Inspection
    setting: Setting
    arrays: dict[str, Array]
    make_skin: Callable[[], Skin]
    make_source: Callable[[], IfcSource | None]

    @staticmethod
    def check(workspace: Workspace) -> None:
        if workspace.record.is_file() and not workspace.basis.is_dir():
            raise InputError(f"{workspace.basis} is missing. {AGAIN}")
        if not workspace.basis.is_dir():
            raise InputError(f"{workspace.root} holds no inspection. Name the --out folder of 'cracktwin inspect'.")
        written_to = [workspace.work, *workspace.work.glob("*"), workspace.overlays, *workspace.overlays.rglob("*")]
        if link := next((path for path in written_to if path.is_symlink()), None):
            raise InputError(f"{link} is a link, and may lead out of the folder. Put what it leads to in its place.")

    @classmethod
    def read(cls, workspace: Workspace) -> "Basis":
        cls.check(workspace)
        folder = workspace.basis
        setting = read_record(Setting, folder / SETTING, AGAIN)
        try:
            arrays = read_arrays(folder / NUMBERS)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            raise InputError(f"{folder / NUMBERS} is damaged. {AGAIN}") from None

        def skin() -> Skin:
            try:
                mesh = trimesh.load(workspace.inside(workspace.mesh.name), process=False)
                return Skin(Raycaster(mesh.vertices, mesh.faces), setting.mesh_slack)
            except (ValueError, AttributeError, LookupError):
                raise InputError(f"{workspace.mesh} is damaged. {AGAIN}") from None

        def source() -> IfcSource | None:
            return read_ifc(workspace.inside(f"{folder.name}/{OWNER}")) if setting.has_owner else None

        return cls(workspace, read_record(Inspection, folder / FOUND, AGAIN), setting, arrays, skin, source)

    def write(self, cover: bytes) -> None:
        with self.workspace.writing(self.workspace.basis) as draft:
            draft.mkdir()
            (draft / FOUND).write_text(self.found.model_dump_json(), "utf-8")
            (draft / SETTING).write_text(self.setting.model_dump_json(), "utf-8")
            (draft / COVER).write_bytes(cover)
            np.savez(draft / NUMBERS, allow_pickle=False, **self.arrays)
            if self.source:
                (draft / OWNER).write_bytes(self.source.content)

    @property
    def key(self) -> str:
        return self.setting.key

    @property
    def cover_file(self) -> str:
        return f"{self.workspace.basis.name}/{COVER}"

    @cached_property
    def skin(self) -> Skin:
        return self.make_skin()

    @cached_property
    def source(self) -> IfcSource | None:
        """The owner's model as it was given."""
        return self.make_source()

    @cached_property
    def model(self) -> LocalModel:
        arrays = {name: self.arrays[f"model_{name}"] for name in ARRAYS}
        return LocalModel(ModelGeometry(self.setting.hosts, bodiless=[], **arrays), np.array(self.found.frame.origin_m))

    @cached_property
    def light(self) -> Mesh:
        own = self.arrays
        return Mesh(own["light_vertices"], own["light_triangles"], own["light_colours"], self.setting.light_slack)

    @cached_property
    def cameras(self) -> dict[str, Camera]:
        numbers = zip(*(self.arrays[f"camera_{name}"] for name in CAMERA_ARRAYS), strict=True)
        pairs = zip(self.setting.photos, numbers, strict=True)
        return {photo.name: Camera(photo.stored_size_px, photo.orientation, *own) for photo, own in pairs}

    @cached_property
    def digests(self) -> dict[str, str]:
        return {photo.name: photo.digest for photo in self.setting.photos}

    @cached_property
    def photo_names(self) -> dict[str, str]:
        """By digest."""
        return {digest: name for name, digest in self.digests.items()}

    @cached_property
    def blurred(self) -> set[str]:
        return {photo.name for photo in self.setting.photos if not photo.is_sharp}
