"""Our exporters, which `pyproject.toml` names. One gives None if an inspection has no such file."""

from twin_plugin.delivery import Delivery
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
from twin_plugin.exporters.tiles import tileset_files
from twin_plugin.exporters.viewpoints import viewpoints_of
from twin_plugin.exporters.workbook import workbook_xlsx
from twin_plugin.model.faces import Faces
from twin_plugin.model.georeference import georeference_of
from twin_plugin.model.held import read_held
from twin_plugin.report.pdf.document import report_pdf
from twin_plugin.viewer.standalone import report_html


def model(of: Delivery) -> bytes:
    basis = of.basis
    if source := basis.source:
        held = read_held(source)
        return owners_file_with_cracks(
            source, of.record, held.inspection if held else None, proxies=basis.setting.proxies
        )
    return new_file_with_cracks(of.record, Faces(basis.model.geometry, basis.arrays["ground"], basis.setting.slack))


def cracks_model(of: Delivery) -> bytes:
    return cracks_only_file(of.record, georeference_of(of.basis.source) if of.basis.source else None)


def specification(_: Delivery) -> bytes:
    return specification_ids()


def topics(of: Delivery) -> bytes:
    record, source = of.record, of.basis.source
    shown = [mark for mark in record.marks if mark.pictures and not mark.pictures[0].is_earlier]
    pngs = of.runner.executor.map(
        lambda mark: snapshot_png(of.album.pixels(mark.pictures[0], snapshot_px(len(shown))), mark), shown
    )
    project = source.project.GlobalId if source else guid_of(record.structure_id, "IfcProject")
    return Topics(record, project, file_origin_m(record)).archive(
        viewpoints_of(record.marks, of.basis.model), dict(zip((mark.id for mark in shown), pngs, strict=True))
    )


def schedule(of: Delivery) -> bytes:
    return of.tables["Cracks"].csv()


def defects(of: Delivery) -> bytes | None:
    return of.tables["Defects"].csv() if of.record.defects else None


def elements(of: Delivery) -> bytes:
    return of.tables["Elements"].csv()


def refly(of: Delivery) -> bytes:
    return of.tables["Fly again"].csv()


def workbook(of: Delivery) -> bytes:
    return workbook_xlsx(of.tables)


def refly_map(of: Delivery) -> bytes | None:
    return refly_kml(of.record, of.record.on_map) if of.record.on_map else None


def geojson(of: Delivery) -> bytes | None:
    return marks_geojson(of.record, of.record.on_map, of.tables) if of.record.on_map else None


def tiles(of: Delivery) -> dict[str, bytes] | None:
    return tileset_files(of.basis, of.record, of.record.on_map, of.tables) if of.record.on_map else None


def gltf(of: Delivery) -> bytes:
    return scene_glb(of.basis, of.record, of.tables)


def drawing(of: Delivery) -> bytes:
    return maps_dxf(of.report)


def report(of: Delivery) -> bytes:
    return report_html(of.report, of.album)


def paper(of: Delivery) -> bytes:
    return report_pdf(of.report, of.album)
