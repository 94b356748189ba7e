"""Results that belong together, and so enter the output folder together.

They are made aside, and one rename says that all are there. Then the old ones go, the record first, and the new ones
come, the record last. So the folder never holds old beside new, and the next run finishes what a kill interrupted.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from schemas.errors import InputError
from schemas.workspace import Workspace

NEW, GONE, OLD, CLEARED = "new", "gone", "old", "cleared"


@dataclass(frozen=True)
class Batch(Workspace):
    """The output folder as it will be. All its state is on the disk, so other processes may write to it too."""

    drafts: Path

    def target_of(self, path: Path) -> Path:
        """A stage's own result is kept whatever becomes of the batch."""
        return path if path.parent.parent == self.work else self.drafts / NEW / path.relative_to(self.root)

    def discard(self, path: Path) -> None:
        if path.exists():
            (mark := self.drafts / GONE / path.relative_to(self.root)).parent.mkdir(parents=True, exist_ok=True)
            mark.touch()

    def held(self, name: str) -> Path | None:
        return Workspace(self.drafts / NEW).held(name) or super().held(name)

    def names(self, part: str) -> list[Path]:
        """Below the root. A folder that may hold other files too counts by its files."""
        folder, shared = self.drafts / part, (self.masks.name, self.overlays.name, self.work.name)
        whole = [top for top in folder.glob("*") if top.name not in shared]
        single = [path for name in shared for path in (folder / name).rglob("*") if path.is_file()]
        return sorted(path.relative_to(folder) for path in (*whole, *single))

    def leaving(self) -> list[Path]:
        return self.names(NEW) + ([] if (self.drafts / CLEARED).exists() else self.names(GONE))

    def check_untouched(self) -> None:
        """Someone may have saved a file since the run began, or have mailed a folder with links in it."""
        places = (self.root, self.drafts / NEW, self.drafts / OLD)
        for folder in {(place / name).parent for place in places for name in self.leaving()}:
            if not folder.resolve().is_relative_to(self.root.resolve()):
                raise InputError(f"{folder} leads out of the output folder. Put what it leads to in its place.")
        paths = [self.root / name for name in self.leaving() if len(name.parts) == 1]
        self.check_replaceable([path for path in paths if path != self.receipts], [], "remove it, then run this again")

    def list_receipts(self) -> None:
        listed = self.listed_receipts()
        listed |= {top.name: self.receipt(self.root / top.name, top) for top in (self.drafts / NEW).glob("[!.]*")}
        self.write(self.receipts, json.dumps(listed, indent=1).encode())

    def in_order(self, names: list[Path]) -> list[Path]:
        """Those that stand for the rest come last."""
        summaries = [Path(path.name) for path in (self.reconstruction, self.detections, self.record)]
        return sorted(names, key=lambda name: summaries.index(name) if name in summaries else -1)

    def drop(self) -> None:
        with self.scratch() as folder:
            self.drafts.replace(folder / OLD)

    def clear_the_way(self) -> None:
        """If a file cannot go, as when another program holds it open, all come back."""
        try:
            for name in reversed(self.in_order(self.leaving())):
                if (self.root / name).exists():
                    move(self.root / name, self.drafts / OLD / name)
            (self.drafts / CLEARED).touch()
        except OSError:
            for name in self.in_order(self.names(OLD)):
                move(self.drafts / OLD / name, self.root / name)
            self.drop()
            raise

    def put_in_place(self) -> None:
        """It may be stopped anywhere, and called again."""
        if not (self.drafts / CLEARED).exists():
            self.clear_the_way()
        for name in self.in_order(self.names(NEW)):
            move(self.drafts / NEW / name, self.root / name)
        self.drop()


def move(path: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    path.replace(to)


@contextmanager
def batch_of(workspace: Workspace) -> Iterator[Batch]:
    """What the block writes enters the locked folder when it has ended well, and otherwise never."""
    with workspace.scratch() as folder:
        batch = Batch(workspace.root, folder / "batch")
        (batch.drafts / NEW).mkdir(parents=True)
        yield batch
        batch.check_untouched()
        if workspace.record.exists() or batch.held(workspace.record.name):
            batch.list_receipts()
        batch.drafts.replace(workspace.ready)
    Batch(workspace.root, workspace.ready).put_in_place()


def finish_batch(workspace: Workspace) -> None:
    """One that a kill interrupted. The folder must be locked."""
    if not workspace.ready.is_dir():
        return
    batch = Batch(workspace.root, workspace.ready)
    batch.check_untouched()
    batch.put_in_place()
