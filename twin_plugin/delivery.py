"""Every deliverable, from the record and its basis, by the exporters that are installed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath

from schemas.inspection import Inspection
from schemas.plugins import EXPORTERS, blamed, offered
from schemas.review import Heading
from schemas.runner import Runner
from schemas.workspace import remove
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

    def write(self, paths: Iterable[Path]) -> None:
        """All are made before any is written, so that a fault in one leaves the folder as it was."""
        paths = list(paths)
        made = [self.made(path.name) for path in self.runner.track("Writing the deliverables", paths, len(paths))]
        self.basis.workspace.unfinished.touch()
        for path, content in zip(paths, made, strict=True):
            if content is None:
                remove(path)
            elif isinstance(content, bytes):
                self.basis.workspace.write(path, content)
            else:
                self.basis.workspace.write_folder(path, content)

    def write_all(self) -> None:
        workspace = self.basis.workspace
        self.write(workspace.deliverables)
        workspace.write(workspace.record, self.record.model_dump_json().encode())  # last: it says that all is there
        remove(workspace.unfinished)
