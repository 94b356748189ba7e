"""Every deliverable, from the record and its basis."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from schemas.inspection import Inspection
from schemas.review import Heading
from schemas.runner import Runner
from schemas.workspace import remove
from twin_plugin.basis import Basis
from twin_plugin.exporters.bcf import Topics
from twin_plugin.exporters.dxf import maps_dxf
from twin_plugin.exporters.geojson import marks_geojson
from twin_plugin.exporters.gltf import scene_glb
from twin_plugin.exporters.ids import specification_ids
from twin_plugin.exporters.ifc.additions import guid_of
from twin_plugin.exporters.ifc.writing import (
    cracks_only_file,
    file_origin_m,
    new_file_with_cracks,
    owners_file_with_cracks,
)
from twin_plugin.exporters.kml import refly_kml
from twin_plugin.exporters.snapshots import snapshot_png, snapshot_px
from twin_plugin.exporters.tables import Table, crack_table, defect_table, element_table, refly_table
from twin_plugin.exporters.tiles import tileset_files
from twin_plugin.exporters.viewpoints import viewpoints_of
from twin_plugin.exporters.workbook import workbook_xlsx
from twin_plugin.model.faces import Faces
from twin_plugin.model.georeference import georeference_of
from twin_plugin.model.held import read_held
from twin_plugin.report.album import Album
from twin_plugin.report.content import Report
from twin_plugin.report.pdf.document import report_pdf
from twin_plugin.viewer.standalone import report_html


@dataclass(frozen=True)
class Delivery:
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

    def model(self) -> bytes:
        basis = self.basis
        if source := basis.source:
            held = read_held(source)
            return owners_file_with_cracks(
                source, self.record, held.inspection if held else None, proxies=basis.setting.proxies
            )
        return new_file_with_cracks(
            self.record, Faces(basis.model.geometry, basis.arrays["ground"], basis.setting.slack)
        )

    def topics(self) -> bytes:
        record, source = self.record, self.basis.source
        shown = [mark for mark in record.marks if mark.pictures and not mark.pictures[0].is_earlier]
        pngs = self.runner.executor.map(
            lambda mark: snapshot_png(self.album.pixels(mark.pictures[0], snapshot_px(len(shown))), mark), shown
        )
        topics = Topics(
            record,
            source.project.GlobalId if source else guid_of(record.structure_id, "IfcProject"),
            file_origin_m(record),
        )
        return topics.archive(
            viewpoints_of(record.marks, self.basis.model), dict(zip((m.id for m in shown), pngs, strict=True))
        )

    @property
    def makers(self) -> dict[Path, Callable[[], bytes | dict[str, bytes] | None]]:
        """One gives a file, the files of a folder, or None if this inspection has no such thing."""
        out, record, basis = self.basis.workspace, self.record, self.basis
        return {
            out.model: self.model,
            out.cracks_model: lambda: cracks_only_file(record, georeference_of(basis.source) if basis.source else None),
            out.specification: specification_ids,
            out.topics: self.topics,
            out.schedule: lambda: self.tables["Cracks"].csv(),
            out.defects: lambda: self.tables["Defects"].csv() if record.defects else None,
            out.elements: lambda: self.tables["Elements"].csv(),
            out.refly: lambda: self.tables["Fly again"].csv(),
            out.workbook: lambda: workbook_xlsx(self.tables),
            out.refly_map: lambda: refly_kml(record, record.on_map) if record.on_map else None,
            out.geojson: lambda: marks_geojson(record, record.on_map, self.tables) if record.on_map else None,
            out.gltf: lambda: scene_glb(basis, record, self.tables),
            out.tiles: lambda: tileset_files(basis, record, record.on_map, self.tables) if record.on_map else None,
            out.drawing: lambda: maps_dxf(self.report),
            out.report: lambda: report_html(self.report, self.album),
            out.paper: lambda: report_pdf(self.report, self.album),
        }

    def write(self, paths: Iterable[Path]) -> None:
        """All are made before any is written, so that a fault in one leaves the folder as it was."""
        makers, paths = self.makers, list(paths)
        made = [makers[path]() for path in self.runner.track("Writing the deliverables", paths, len(paths))]
        self.basis.workspace.unfinished.touch()
        for path, content in zip(paths, made, strict=True):
            if content is None:
                remove(path)
            elif isinstance(content, bytes):
                self.basis.workspace.write(path, content)
            else:
                self.basis.workspace.write_folder(path, content)

    def write_all(self) -> None:
        self.write(self.makers)
        workspace = self.basis.workspace
        workspace.write(workspace.record, self.record.model_dump_json().encode())  # last: it says that all is there
        remove(workspace.unfinished)
