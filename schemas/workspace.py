"""The output folder. It keys the stages' results, writes them atomically, and knows which files are its own."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from schemas.arrays import Array
from schemas.errors import CannotWrite, FolderInUse, InputError
from schemas.layout import Layout

PROBE_BYTES = 8192


def key_of(*inputs: object) -> str:
    """A name for the result of these inputs, whose `repr` must say all that there is to them."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:24]


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def check_room(folder: Path) -> None:
    """COLMAP, SQLite, torch and OpenCV meet a full disk with errors of their own, or with a short file and none."""
    (folder / "probe").write_bytes(bytes(PROBE_BYTES))


@dataclass(frozen=True)
class Workspace(Layout):
    @property
    def aside(self) -> "Workspace":
        """For the 2D results of a failed run, where they would spoil the inspection that the folder holds."""
        return Workspace(self.work / "2d")

    @property
    def classifier(self) -> "Workspace":
        """Of a cascade's first part."""
        return Workspace(self.root / "classifier")

    def fold(self, number: int) -> "Workspace":
        return Workspace(self.root / f"fold-{number}")

    def held(self, name: str) -> Path | None:
        """A file that a stored record names, if it is there. A link that leads out of the folder is not followed."""
        path = self.root / name
        return path if path.is_file() and path.resolve().is_relative_to(self.root.resolve()) else None

    def inside(self, name: str) -> Path:
        if path := self.held(name):
            return path
        raise InputError(f"{self.root / name} is missing. Restore it, or run the inspection's command again.")

    def keep_only(self, stage: str, keys: Iterable[str]) -> None:
        """Free the disk of a stage's results for other inputs."""
        wanted = set(keys)
        for path in (self.work / stage).glob("*"):
            if path.stem not in wanted:
                remove(path)

    def keep_photos(self, names: Iterable[str]) -> None:
        """Remove the masks and overlays that an earlier run made of other photos, and no file of anyone else's."""
        listing, wanted = self.work / "photos.json", set(names)
        for name in set(json.loads(listing.read_bytes()) if listing.exists() else ()) - wanted:
            for path, folder in ((self.mask(name), self.masks), (self.overlay(name), self.overlays)):
                if path.resolve().is_relative_to(folder.resolve()):
                    self.discard(path)
        self.write(listing, json.dumps(sorted(wanted)).encode())

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the outputs' disk, gone after the block."""
        folder = self.work / "scratch" / uuid.uuid4().hex
        folder.mkdir(parents=True)
        try:
            yield folder
        except Exception:
            check_room(folder)
            raise
        finally:
            shutil.rmtree(folder, ignore_errors=True)  # a cluster's workers may still be writing

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """A path for a file or a folder that takes the place of `path` once the block has ended well."""
        with self.scratch() as folder:
            draft = folder / f"draft{path.suffix}"
            yield draft
            check_room(folder)
            if not path.is_relative_to(self.work):
                self.own(path, draft)
            (target := self.target_of(path)).parent.mkdir(parents=True, exist_ok=True)
            if target.is_dir():
                target.replace(folder / "replaced")
            draft.replace(target)

    def target_of(self, path: Path) -> Path:
        """Where what is written for `path` lies."""
        return path

    def discard(self, path: Path) -> None:
        remove(path)

    def receipt(self, output: Path, content: Path) -> str:
        """What says that we wrote this output. Folders of pictures are known by name alone."""
        if output in (self.masks, self.overlays):
            files = []
        else:
            files = sorted(content.rglob("*")) if content.is_dir() else [content]
        return key_of(output.name, [digest_of(file) for file in files if file.is_file()])

    def own(self, path: Path, draft: Path) -> None:
        receipt = self.result("written", self.receipt(self.root / path.relative_to(self.root).parts[0], draft))
        receipt.parent.mkdir(exist_ok=True)
        receipt.touch()

    def listed_receipts(self) -> dict[str, str]:
        """By the output's name."""
        with suppress(OSError, ValueError):  # then nothing is known by them
            return TypeAdapter(dict[str, str]).validate_json(self.receipts.read_bytes())
        return {}

    def is_own(self, output: Path) -> bool:
        """Whether it is still as we wrote it."""
        receipt = self.receipt(output, output)
        return self.result("written", receipt).exists() or receipt == self.listed_receipts().get(output.name)

    def remove_own(self, output: Path) -> None:
        if output.exists() and self.is_own(output):
            self.discard(output)

    def write(self, path: Path, content: bytes) -> None:
        with self.writing(path) as draft:
            draft.write_bytes(content)

    def write_folder(self, path: Path, files: Mapping[str, bytes]) -> None:
        with self.writing(path) as draft:
            draft.mkdir()
            for name, content in files.items():
                (draft / name).write_bytes(content)

    def write_arrays(self, path: Path, **arrays: Array) -> None:
        with self.writing(path) as draft:
            np.savez(draft, allow_pickle=False, **arrays)

    def check_replaceable(
        self, outputs: Iterable[Path], inputs: Iterable[Path], or_else: str = "choose another --out"
    ) -> None:
        """Make sure that writing `outputs` destroys nothing but our own earlier results."""
        resolved = [path.resolve() for path in inputs]
        for output in outputs:
            target = output.resolve()
            if clash := next((path for path in resolved if path.is_relative_to(target)), None):
                raise InputError(f"{clash} is an input, and writing {output} would replace it. Choose another --out.")
            if output.exists() and not self.is_own(output):
                raise InputError(
                    f"{output} is not as CrackTwin wrote it here, and this run would replace it. "
                    f"Move it away, or {or_else}."
                )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out. The system frees the lock of a killed run."""
        try:
            self.work.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.work / "lock").acquire(blocking=False)
        except Timeout:
            raise FolderInUse(f"{self.root} is in use by another run. Wait for it, or choose another --out.") from None
        except OSError as error:
            raise CannotWrite(f"{self.root} cannot be written to ({error.strerror}). Choose another --out.") from None
        with lock:
            shutil.rmtree(self.work / "scratch", ignore_errors=True)
            yield


def read_arrays(path: Path) -> dict[str, Array]:
    with np.load(path) as stored:
        return dict(stored)


def read_array(path: Path, name: str) -> Array:
    with np.load(path) as stored:
        return stored[name]
