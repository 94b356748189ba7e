"""Cracks made up on any model, and the checks by other people's readers of what we write."""

import datetime
import json
import subprocess
import sys
import uuid
from pathlib import Path

import ifcopenshell
import ifctester.ids
import numpy as np
import trimesh
from scipy.spatial import KDTree

from detection.drawing import crack_path
from schemas.arrays import unit
from schemas.assessment import Coverage, Element, Observation
from schemas.frame import Frame
from schemas.inspection import Branch, Crack, Inspection
from schemas.polylines import length_of
from twin_plugin.cracks.lines import Extent
from twin_plugin.exporters.ids import specification_ids
from twin_plugin.exporters.ifc.additions import guid_of
from twin_plugin.exporters.ifc.shapes import ribbon
from twin_plugin.exporters.ifc.writing import owners_file_with_cracks
from twin_plugin.grading.grades import grade_of
from twin_plugin.grading.standards import standard_named
from twin_plugin.model.held import read_held
from twin_plugin.model.reading import parse

STRUCTURE, FIRST_DATE = uuid.UUID(int=1), datetime.date(2026, 5, 1)
WEB_IFC = Path(__file__).parent / "web_ifc"


def crack_at(name, host_guids, point_m, normal, rng, points=100):
    """It wanders in the face's plane, a point every 4 mm, 2 cm behind the design."""
    along = unit(np.cross(normal, rng.normal(size=3)))
    path_m = 0.004 * crack_path(rng, np.zeros(2), 0, points, 0.4, 3.0) @ [along, np.cross(normal, along)]
    line_m, width_mm = point_m + path_m - path_m.mean(axis=0) - 0.02 * normal, rng.uniform(0.1, 2)
    branch = Branch(
        points_m=line_m.round(5).tolist(),
        width_mm=(width_mm * rng.uniform(0.7, 1, points)).round(3).tolist(),
        width_sigma_mm=rng.uniform(0.05, 0.1, points).round(3).tolist(),
        normals=(normal + rng.normal(0, 0.01, (points, 3))).round(3).tolist(),
        host_offset_m=rng.normal(-0.02, 0.0003, points).round(4).tolist(),
    )
    figures = {"length_m": round(length_of(line_m), 3), "max_width_mm": round(width_mm, 3), "max_width_sigma_mm": 0.1}
    return Crack(
        id=name,
        ifc_guid=guid_of(STRUCTURE, name),
        host_guids=host_guids,
        branches=[branch],
        width_below_mm=None,
        confidence=0.9,
        photos=[f"a/DJI_{number:04d}.JPG" for number in rng.choice(500, 3, replace=False)],
        grade=grade_of(standard_named("en1992:XC3"), Extent(1, (width_mm / 1000, 1e-4), None), None)
        if host_guids
        else None,
        history=[Observation(date=FIRST_DATE, change=None, **figures)],
        **figures,
    )


def inspection_of(geometry, count, rng):
    """With that many cracks on random faces, the last of them on no element."""
    design = trimesh.Trimesh(geometry.vertices_m, geometry.triangles, process=False)
    points_m, faces = trimesh.sample.sample_surface(design, count, seed=0)
    hosts = [geometry.hosts[host] for host in geometry.host_of[faces]]
    cracks = [
        crack_at(f"C-{n + 1:04d}", [hosts[n].guid] * (n < count - 1), points_m[n], design.face_normals[faces[n]], rng)
        for n in range(count)
    ]
    seen = Coverage(area_m2=2.0, share_inspected=0.5, finest_width_mm=0.4, typical_finest_width_mm=0.3)
    blank, hosts = dict.fromkeys(Element.model_fields), list(dict.fromkeys(hosts))
    elements = [Element(**blank | dict(host) | {"cracks": 1, "length_m": 0.4, "coverage": seen}) for host in hosts]
    frame = Frame(kind="model")
    return Inspection(
        structure_id=STRUCTURE, date=FIRST_DATE, frame=frame, photos=[], cracks=cracks, hosts=hosts, elements=elements
    )


def a_year_later(inspection, changes):
    """`changes` are by id, and the other cracks are not seen. What is wider has also moved by 5 cm."""
    date = inspection.date.replace(year=inspection.date.year + 1)

    def later(crack):
        change = changes.get(crack.id, "not_seen")
        update = {"change": change, "history": [*crack.history, Observation(date=date, change=change)]}
        if change == "wider":
            moved = [
                b.model_copy(update={"points_m": [(x, y, z + 0.05) for x, y, z in b.points_m]}) for b in crack.branches
            ]
            update |= {"branches": moved, "max_width_mm": 6.0}
        return crack.model_copy(update=update)

    seen = {guid for crack in inspection.cracks if crack.id in changes for guid in crack.host_guids}
    elements = [e if e.guid in seen else e.model_copy(update={"coverage": None}) for e in inspection.elements]
    return inspection.model_copy(
        update={"date": date, "cracks": [*map(later, inspection.cracks)], "elements": elements}
    )


def written_again(content, inspection, **options):
    source = parse(Path("model.ifc"), content)
    return owners_file_with_cracks(source, inspection, read_held(source).inspection, **options)


def by_web_ifc(path, *options):
    node = Path(sys.executable).with_name("node")
    return json.loads(subprocess.check_output([node, WEB_IFC / "triangles.mjs", path, *options]))


def web_ifc_error_m(path, inspection, less_m=0):
    """The furthest that a corner of a ribbon is from where we put it, and the other way round."""
    found = by_web_ifc(path)
    assert found.keys() == {crack.ifc_guid for crack in inspection.cracks}
    errors_m = []
    for crack in inspection.cracks:
        ours = np.vstack([ribbon(b, np.array(b.points_m)).reshape(-1, 3) for b in crack.branches]) - less_m
        theirs = found[crack.ifc_guid]["corners"]
        errors_m += [KDTree(ours).query(theirs)[0].max(), KDTree(theirs).query(ours)[0].max()]
    return max(errors_m)


def ids_verdicts(path):
    """For each specification, how many entities it applied to and how many of them failed."""
    specification = ifctester.ids.from_string(specification_ids().decode(), validate=True)
    specification.validate(model := ifcopenshell.open(path))
    verdicts = [(len(own.applicable_entities), len(own.failed_entities)) for own in specification.specifications]
    del model  # the entities live only as long as it does
    return verdicts
