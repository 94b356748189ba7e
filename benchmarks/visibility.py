"""Does the detector find the cracks that are wider than a photo's stated finest width? Usage: visibility.py SHARED"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

from detection.drawing import crack_path, draw_line
from detection.inference import Detector
from detection.lines.blur import blur_of
from detection.lines.centre_lines import cracks_in, traces_of
from detection.lines.visibility import at_points, finest_px_of
from detection.lines.widths import read_line
from schemas.arrays import Array

CELL_PX = 224
Case = tuple[Array, list[tuple[Array, float]]]  # a photo, and its cracks' lines and widths


def read(path: Path) -> Array:
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def painted(shared: Path, blur_px: float) -> Iterator[Case]:
    """Cracks of 0.2 to 6 px on real concrete and on a real yard."""
    rng, patches = np.random.default_rng(1), sorted((shared / "data/crack-patches/metu/test/sound").iterdir())
    tiles = np.array([read(path)[:CELL_PX, :CELL_PX] for path in patches[:288]]).reshape(6, 6, 8, CELL_PX, CELL_PX, 3)
    yard = sorted((shared / "data/photos/mirafiori-girders/images").iterdir())[3::8]
    for ground in [*(np.vstack([np.hstack(row) for row in rows]) for rows in tiles), *map(read, yard)]:
        cover, cracks = np.zeros(ground.shape[:2], np.float32), []
        for cell in np.ndindex(ground.shape[1] // CELL_PX, ground.shape[0] // CELL_PX):
            path = crack_path(rng, np.zeros(2), rng.uniform(0, 6.3), 170, rng.uniform(0.25, 0.5), rng.uniform(2, 5))
            cracks.append((path - path.mean(axis=0) + CELL_PX * np.add(cell, 0.5), 0.2 * 30 ** rng.random()))
            draw_line(cover, cracks[-1][0], np.full(len(path), cracks[-1][1]))
        photo = ground * (1 - 0.85 * cv2.GaussianBlur(cover, (0, 0), 0.7))[..., None]
        if blur_px:
            photo = cv2.GaussianBlur(photo, (0, 0), blur_px) + rng.normal(0, 1, (*cover.shape, 1))
        yield cv2.convertScaleAbs(photo), cracks


def real(shared: Path, shrink: int) -> Iterator[Case]:
    """Each labelled branch of 60 px or more, with its measured width."""
    for name in ("deepcrack", "crackforest", "concrete-road"):
        for path in sorted((shared / "data/cracks" / name / "test/images").iterdir()):
            mask = cv2.imread(str(path.parents[1] / "masks" / f"{path.stem}.png"), 0)
            photo = cv2.resize(read(path), None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
            grey, traces = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), traces_of(mask, (mask > 0).view(np.uint8))
            lines = [
                line[::shrink] / shrink for trace in traces for line in trace.lines_px() if len(line) > 30 * shrink
            ]
            yield photo, [(line, float(np.median(np.nan_to_num(read_line(grey, line).width_px)))) for line in lines]


def judge(label: str, cases: Iterator[Case], detector: Detector) -> None:
    rows = []
    for photo, cracks in cases:
        grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
        traces, finest_px = (
            cracks_in(detector.evidence(photo, grey), detector.calibration)[0],
            finest_px_of(grey, blur_of(grey)),
        )
        found = KDTree(np.vstack([[(-99, -99)], *(line for trace in traces for line in trace.lines_px())]))
        for line, width_px in cracks:
            stated_px = np.median(at_points(finest_px, np.array(grey.shape[::-1]), line))
            rows.append((width_px > stated_px, (found.query(line)[0] < 5).mean() > 0.25, stated_px))
    wider, was_found, stated_px = np.array(rows).T
    figures = {"wider": wider.sum(), "found": was_found[wider > 0].mean(), "stated_px": np.nanmedian(stated_px)}
    print(json.dumps({"photos": label} | {name: round(float(value), 3) for name, value in figures.items()}))


if __name__ == "__main__":
    folder, network = Path(sys.argv[1]), Detector.open()
    for blur in (0, 1, 2):
        judge(f"painted, blurred by {blur} px", painted(folder, blur), network)
    for times in (1, 2):
        judge(f"real, shrunk {times} times", real(folder, times), network)
