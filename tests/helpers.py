"""Small things to test with, and the checks that several test files share."""

import json
import subprocess
import sys
from pathlib import Path

import ifcopenshell
import ifcopenshell.validate
import numpy as np
from scipy.spatial import KDTree

from schemas.arrays import affine, unit
from schemas.camera import Camera
from schemas.photos import Photo, find_photo_files, read_flight
from schemas.polylines import resampled
from twin_plugin.cracks.lines import Line, Measured
from twin_plugin.demo_flight.design import design_ifc
from twin_plugin.model.geometry import tessellate
from twin_plugin.model.georeference import georeference_of
from twin_plugin.model.owner import Owner
from twin_plugin.model.reading import parse

COMMAND = [sys.executable, "-m", "twin_plugin"]


def cracktwin(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False)


def flight_of(folder, runner):
    return read_flight(str(folder), find_photo_files([folder]), runner)


def stated_photo(name, fix=None, gimbal=None, orientation=1):
    return Photo(name, None, name, (1600, 1200), orientation, "lens", 1400.0, None, fix, gimbal, None)


def camera_at(centre, target, orientation=1, distortion=(-0.08, 0.02, 0.001, -0.001)):
    forward = unit(np.subtract(target, centre).astype(float))
    right = unit(np.cross(forward, (0, 0, 1)))
    rotation = np.array([right, np.cross(forward, right), forward])
    matrix = affine(1400 * np.eye(2), np.array([805.0, 596.0]))
    return Camera((1600, 1200), orientation, matrix, np.pad(distortion, (0, 4)), rotation, np.array(centre, float))


def findings(path, express_rules=True):
    log = ifcopenshell.validate.json_logger()
    ifcopenshell.validate.validate(ifcopenshell.open(path), log, express_rules=express_rules)
    return [f"{entry.get('instance')}: {entry['message']}" for entry in log.statements]


def keeps_every_line(original, written):
    lines = iter(written.splitlines(keepends=True))
    return all(line in lines for line in original.splitlines(keepends=True))


def dense_points(cracks):
    return np.vstack([resampled(np.array(b["points_m"]), 0.001) for crack in cracks for b in crack["branches"]])


def precision_and_recall(out, truth_file, within_m):
    found, true = (
        dense_points(json.loads(path.read_text())["cracks"]) for path in (out / "inspection.json", truth_file)
    )
    return (KDTree(true).query(found)[0] < within_m).mean(), (KDTree(found).query(true)[0] < within_m).mean()


def line_between(start, end, width_mm=1.0, pixel_mm=1.0, agreement=0.95, normal=(0, -1, 0), bound_mm=None):
    """A straight line in 3D, with a point every five pixels. A width of None could not be measured."""
    points = resampled(np.array([start, end], float), 5 * pixel_mm / 1000)
    figures = np.array([width_mm, width_mm and 0.1 * pixel_mm + 0.1 * width_mm, bound_mm, pixel_mm], float) / 1000
    along = np.outer([*figures, agreement], np.ones(len(points)))
    return Line(points, np.tile(normal, (len(points), 1)).astype(float), *along)


def crack_from(*lines):
    return Measured(list(lines), 0.9, True, ["a.jpg"])


def demo_owner():
    source = parse(Path("pier.ifc"), design_ifc())
    return Owner(source, tessellate(source, 1), georeference_of(source))
