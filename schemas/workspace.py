"""The output folder. It owns every path, keys the stages' results and writes them atomically."""

import hashlib
import json
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from schemas.arrays import Array
from schemas.errors import InputError
from schemas.plugins import EXPORTERS, offered, package_of

WORK_FOLDER = ".cracktwin"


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


@dataclass(frozen=True)
class Workspace:
    root: Path

    @property
    def record(self) -> Path:
        return self.root / "inspection.json"

    @property
    def model(self) -> Path:
        return self.root / "model.ifc"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def paper(self) -> Path:
        return self.root / "report.pdf"

    @property
    def workbook(self) -> Path:
        return self.root / "cracks.xlsx"

    @property
    def defects(self) -> Path:
        return self.root / "defects.csv"

    @property
    def evidence(self) -> Path:
        return self.root / "evidence"

    @property
    def maps(self) -> Path:
        return self.root / "maps"

    @property
    def analyses(self) -> Path:
        """A folder for each finite-element model. An inspection leaves them alone."""
        return self.root / "fe"

    @property
    def basis(self) -> Path:
        """What the deliverables are made from, beside the decisions."""
        return self.root / "basis"

    @property
    def review(self) -> Path:
        """The inspector's own work. No run replaces it."""
        return self.root / "review"

    @property
    def decisions(self) -> Path:
        return self.review / "decisions.json"

    @property
    def tape(self) -> Path:
        return self.review / "tape.txt"

    @property
    def unfinished(self) -> Path:
        """It is there while some deliverables may say otherwise than the record."""
        return self.work / "unfinished"

    @property
    def command(self) -> Path:
        return self.work / "command.json"

    @property
    def candidates(self) -> Path:
        """Only while a run waits for a choice of its place in the model."""
        return self.root / "candidates"

    @property
    def schedule(self) -> Path:
        return self.root / "cracks.csv"

    @property
    def elements(self) -> Path:
        return self.root / "elements.csv"

    @property
    def coverage(self) -> Path:
        return self.root / "coverage.ply"

    @property
    def revisit(self) -> Path:
        """What the next inspection needs beside the record."""
        return self.root / "revisit.npz"

    @property
    def detections(self) -> Path:
        return self.root / "detections.json"

    @property
    def reconstruction(self) -> Path:
        return self.root / "reconstruction.json"

    @property
    def sparse(self) -> Path:
        return self.root / "sparse"

    @property
    def cloud(self) -> Path:
        return self.root / "cloud.ply"

    @property
    def laz(self) -> Path:
        return self.root / "cloud.laz"

    @property
    def frames(self) -> Path:
        """Only of videos, so it is not among `outputs`."""
        return self.root / "frames"

    @property
    def mesh(self) -> Path:
        return self.root / "mesh.ply"

    @property
    def masks(self) -> Path:
        return self.root / "masks"

    @property
    def overlays(self) -> Path:
        return self.root / "overlays"

    @property
    def trained_model(self) -> Path:
        return self.root / "model.safetensors"

    @property
    def evaluation(self) -> Path:
        return self.root / "evaluation.json"

    @property
    def precision_recall(self) -> Path:
        return self.root / "precision_recall.png"

    @property
    def worst_cases(self) -> Path:
        return self.root / "worst_cases.jpg"

    @property
    def evaluation_outputs(self) -> tuple[Path, ...]:
        return self.evaluation, self.precision_recall, self.worst_cases

    @property
    def demo_flight(self) -> Path:
        return self.root / "flight"

    @property
    def work(self) -> Path:
        return self.root / WORK_FOLDER

    @property
    def aside(self) -> "Workspace":
        """For the 2D results of a failed run, where they would spoil the inspection that the folder holds."""
        return Workspace(self.work / "2d")

    @property
    def of_stages(self) -> tuple[Path, ...]:
        in_3d = (self.reconstruction, self.cloud, self.laz, self.mesh, self.sparse, self.coverage, self.revisit)
        pictures = (self.masks, self.overlays, self.evidence, self.maps, self.candidates)
        return (self.record, self.detections, *in_3d, *pictures, self.basis, self.work)

    @property
    def deliverables(self) -> tuple[Path, ...]:
        """One for each exporter that is installed."""
        taken = {path.name for path in (*self.of_stages, self.review, self.frames, self.analyses, self.demo_flight)}
        for name, entry in offered(EXPORTERS).items():
            if name.casefold() in taken or not re.fullmatch(r"\w[\w.-]*", name):
                raise InputError(
                    f"The package {package_of(entry)} would write {name}, which is taken or no plain file name. "
                    "Update or uninstall it."
                )
        return tuple(self.root / name for name in offered(EXPORTERS))

    @property
    def outputs(self) -> tuple[Path, ...]:
        return (*self.of_stages, *self.deliverables)

    def held(self, name: str) -> Path | None:
        """A file that a stored record names, if it is there. A link that leads out of the folder is not followed."""
        path = self.root / name
        return path if path.is_file() and path.resolve().is_relative_to(self.root.resolve()) else None

    def inside(self, name: str) -> Path:
        if path := self.held(name):
            return path
        raise InputError(f"{self.root / name} is missing. Restore it, or run the inspection's command again.")

    def mask(self, photo_name: str) -> Path:
        return self.masks / f"{photo_name}.png"

    def overlay(self, photo_name: str) -> Path:
        return self.overlays / f"{photo_name}.jpg"

    def result(self, stage: str, key: str, suffix: str = "") -> Path:
        """Where a stage keeps its result for one key. If the path exists, the result is whole."""
        return self.work / stage / f"{key}{suffix}"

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
                    path.unlink(missing_ok=True)
        self.write(listing, json.dumps(sorted(wanted)).encode())

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the outputs' disk, gone after the block."""
        folder = self.work / "scratch" / uuid.uuid4().hex
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            remove(folder)

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """A path for a file or a folder that takes the place of `path` once the block has ended well."""
        with self.scratch() as folder:
            draft = folder / f"draft{path.suffix}"
            yield draft
            if not path.is_relative_to(self.work):
                self.own(path, draft)
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                path.replace(folder / "replaced")
            draft.replace(path)

    def receipt(self, output: Path, content: Path) -> Path:
        """The file whose presence says that we wrote this output. Folders of pictures are known by name alone."""
        if output in (self.masks, self.overlays):
            files = []
        else:
            files = sorted(content.rglob("*")) if content.is_dir() else [content]
        return self.work / "written" / key_of(output.name, [digest_of(file) for file in files if file.is_file()])

    def own(self, path: Path, draft: Path) -> None:
        receipt = self.receipt(self.root / path.relative_to(self.root).parts[0], draft)
        receipt.parent.mkdir(exist_ok=True)
        receipt.touch()

    def remove_own(self, output: Path) -> None:
        """Only if it is still as we wrote it."""
        if self.receipt(output, output).exists():
            remove(output)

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
            if output.exists() and not self.receipt(output, output).exists():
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
            raise InputError(f"{self.root} is in use by another run. Wait for it, or choose another --out.") from None
        except OSError as error:
            raise InputError(f"{self.root} cannot be written to ({error.strerror}). Choose another --out.") from None
        with lock:
            remove(self.work / "scratch")
            yield


def read_arrays(path: Path) -> dict[str, Array]:
    with np.load(path) as stored:
        return dict(stored)


def read_array(path: Path, name: str) -> Array:
    with np.load(path) as stored:
        return stored[name]
