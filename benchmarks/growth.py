"""How time and memory grow: `detect` from 5 to 48 megapixels, and cracks in 3D from 30 to 300 photos.

Usage: growth.py OUT
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import trimesh
from flights import CRACKTWIN, timed

from detection.drawing import crack_path, draw_line
from reconstruction.raycasting import Raycaster
from schemas.arrays import Array, affine
from schemas.assessment import Grading
from schemas.camera import Camera
from schemas.detections import Branch2D, Crack2D
from schemas.frame import Frame
from schemas.runner import Runner
from twin_plugin.change.classing import Followed, Visits, follow
from twin_plugin.change.revisit import Revisit
from twin_plugin.coverage.mapping import map_coverage
from twin_plugin.cracks.sightings import Shot
from twin_plugin.cracks.stage import fuse_cracks
from twin_plugin.cracks.viewing import Skin
from twin_plugin.grading.assessing import Assessor
from twin_plugin.recording import Visit, cracks_of

FACING_Y = np.array([(1.0, 0, 0), (0, 0, -1), (0, 1, 0)])


def cracked_photo(width: int, height: int) -> Array:
    """One crack for each two megapixels, each as long as the photo is high."""
    rng, cover = np.random.default_rng(0), np.zeros((height, width), np.float32)
    for _ in range(width * height // 2_000_000):
        path = crack_path(rng, rng.uniform(0, (width, height)), rng.uniform(0, 2 * np.pi), height, 0.4, 3)
        draw_line(cover, path, np.full(height, 1.5))
    grey = (160 + 12 * rng.standard_normal(cover.shape, np.float32)) * (1 - 0.9 * cover)
    return cv2.convertScaleAbs(cv2.GaussianBlur(grey, (0, 0), 0.7))


def flight_along_a_wall(photos: int) -> list[Shot]:
    """Exact lines of five cracks for each photo, each seen by about six."""
    rng, shots = np.random.default_rng(0), []
    paths = [crack_path(rng, np.array([60.0 * n, -300]), np.pi / 2, 600, 0.2, 3)[::2] / 1000 for n in range(5 * photos)]
    for number in range(photos):
        centre = np.array([0.3 * number, -1.5, 0.2 * (number % 2)])
        camera = Camera((1600, 1200), 1, affine(1400 * np.eye(2), np.array([800, 600])), np.zeros(8), FACING_Y, centre)
        lines_px = [
            camera.project(np.insert(path, 1, 0, axis=1)) for path in paths[max(0, 5 * number - 20) : 5 * number + 20]
        ]
        branches = [
            Branch2D(points_px=line.tolist(), width_px=[1.0] * len(line), width_sigma_px=[0.2] * len(line))
            for line in lines_px
            if np.isfinite(line).all()
        ]
        shots.append(Shot(str(number), camera, [Crack2D(confidence=0.9, branches=[b]) for b in branches], sharp=True))
    return shots


def stage_times(shots: list[Shot], skin: Skin, runner: Runner) -> dict[str, float]:
    """The flight is compared with itself."""
    marks_s = [time.perf_counter()]
    fused = fuse_cracks(shots, skin, 0, runner)
    marks_s.append(time.perf_counter())
    left = Revisit(
        Revisit.empty().landmarks, map_coverage(shots, skin, lambda _: np.ones((1, 1)), runner), fused.glimpses
    )
    marks_s.append(time.perf_counter())
    assessed = Assessor(None, Grading(standard="aashto:1130"), skin.slack, True).all(
        fused.cracks, [True] * len(fused.cracks)
    )
    visit = Visit.of([], None, None, Frame(kind="local"), None)
    records = cracks_of([Followed(crack) for crack in fused.cracks], assessed, [], visit)
    marks_s.append(time.perf_counter())
    follow(records, fused.cracks, fused.cracks, Visits(left, left, 0.001, [shot.name for shot in shots]))
    times_s = np.diff([*marks_s, time.perf_counter()]).round(1).tolist()
    return {"cracks": len(records)} | dict(
        zip(("fusion_s", "coverage_s", "grades_s", "change_s"), times_s, strict=True)
    )


def main(out: Path) -> None:
    out.mkdir(parents=True)
    for width, height in ((2560, 1920), (8000, 6000)):
        cv2.imwrite(str(out / f"{width}.jpg"), cracked_photo(width, height))
        timed(f"detect, {width} x {height}", *CRACKTWIN, "detect", out / f"{width}.jpg", "--out", out / str(width))
    wall = trimesh.creation.box(bounds=((-5, 0, -2), (100, 1, 2)))
    for photos in (30, 300):
        shots, skin = flight_along_a_wall(photos), Skin(Raycaster(wall.vertices, wall.faces), 0.005)
        with ThreadPoolExecutor(2) as executor:
            print(json.dumps({"photos": photos} | stage_times(shots, skin, Runner(executor, 2))))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
