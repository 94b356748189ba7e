"""The command that made a folder, so that the viewer can find its photos and run it again."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ConfigDict

from schemas.photos import Flight, find_photo_files
from schemas.record import AGAIN, Record, read_record
from schemas.workspace import Workspace, digest_of


class Options(Record):
    """Of `inspect`, with whole paths. Their values are checked later, in words."""

    model_config = ConfigDict(allow_inf_nan=True)

    photos: list[str]
    ifc: str | None = None
    control: str | None = None
    cameras: str | None = None
    mesh: str | None = None
    previous: str | None = None
    grading: str | None = None
    model: str = "default"
    element: str | None = None
    standard: str | None = None
    aim_mm: float | None = None
    temperature: float | None = None
    ifc_proxies: bool = False

    @classmethod
    def of(cls, photos: Sequence[Path], paths: Mapping[str, Path | None], **others: object) -> "Options":
        whole = {name: os.path.abspath(path) for name, path in paths.items() if path is not None}
        return cls.model_validate({"photos": [*map(os.path.abspath, photos)], **others, **whole})


class Command(Record):
    options: Options
    paths: dict[str, str]
    """Of the photos, by their digests."""

    @classmethod
    def of(cls, options: Options, flight: Flight) -> "Command":
        return cls(options=options, paths={photo.digest: str(photo.path.resolve()) for photo in flight.photos})

    def write(self, workspace: Workspace) -> None:
        workspace.write(workspace.command, self.model_dump_json().encode())


def read_command(workspace: Workspace) -> Command | None:
    return read_record(Command, workspace.command, AGAIN) if workspace.command.exists() else None


@dataclass(frozen=True)
class Originals:
    """The photos. A file counts only if it is the very one that was inspected, whatever a stored path says."""

    workspace: Workspace
    stored: dict[str, str]  # by digest
    elsewhere: dict[str, list[Path]]  # by the files' own names
    checked: dict[tuple[Path, int], str] = field(default_factory=dict)

    @classmethod
    def of(cls, workspace: Workspace, moved_to: Sequence[Path]) -> "Originals":
        found: dict[str, list[Path]] = {}
        for path in find_photo_files(moved_to).values() if moved_to else ():
            found.setdefault(path.name, []).append(path)
        return cls(workspace, command.paths if (command := read_command(workspace)) else {}, found)

    def path_of(self, name: str, digest: str) -> Path | None:
        stated = [Path(self.stored[digest])] if digest in self.stored else []
        for path in (*stated, *self.elsewhere.get(Path(name).name, ()), self.workspace.frames / name):
            if path.is_file():
                if (key := (path, path.stat().st_mtime_ns)) not in self.checked:
                    self.checked[key] = digest_of(path)
                if self.checked[key] == digest:
                    return path
        return None
