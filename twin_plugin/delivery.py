"""Every deliverable, from the record and its basis, by the exporters that are installed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath

from schemas.batches import Batch
from schemas.inspection import Inspection
from schemas.plugins import EXPORTERS, blamed, offered
from schemas.review import Heading
from schemas.runner import Runner
from twin_plugin.basis import Basis
from twin_plugin.exporters.tables import Table, crack_table, defect_table, element_table, refly_table
from twin_plugin.report.album import Album
from twin_plugin.report.content import Report

Content = bytes | Mapping[str, bytes] | None


def checked(content: object) -> Content:
    if content is None or isinstance(content, bytes):
        return content
    if isinstance(content, Mapping) and all(
        name == PurePath(name).name and isinstance(file, bytes) for name, file in content.items()
    ):
        return content
    raise TypeError("it must give bytes, a mapping from plain file names to bytes, or None")


@dataclass(frozen=True)
class Delivery:
    """What an exporter gets. Other packages may rely on `record` and `tables`."""

    basis: Basis
    record: Inspection
    heading: Heading
    runner: Runner

    @cached_property
    def album(self) -> Album:
        return Album(self.basis.workspace, self.runner)

    @cached_property
    def report(self) -> Report:
        return Report(self.basis, self.record, self.heading)

    @cached_property
    def tables(self) -> dict[str, Table]:
        makers = {"Cracks": crack_table, "Defects": defect_table, "Elements": element_table, "Fly again": refly_table}
        return {name: make(self.record) for name, make in makers.items()}

    def made(self, name: str) -> Content:
        with blamed(entry := offered(EXPORTERS)[name]):
            return checked(entry.load()(self))

    def write(self, paths: Sequence[Path], batch: Batch) -> None:
        for path in self.runner.track("Writing the deliverables", paths, len(paths)):
            if (content := self.made(path.name)) is None:
                batch.discard(path)
            elif isinstance(content, bytes):
                batch.write(path, content)
            else:
                batch.write_folder(path, content)

    def write_all(self, batch: Batch) -> None:
        self.write(batch.deliverables, batch)
        batch.write(batch.record, self.record.model_dump_json().encode())
        batch.discard(batch.unfinished)
