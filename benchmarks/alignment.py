"""Placing simulated partial views in each of the public models. Usage: alignment.py SHARED [ours] [open3d]

Ten views a model. The environment's SEED gives others. Run it on a quiet machine.
"""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import open3d as o3d

sys.path.insert(0, str(Path(__file__).parents[1]))

from schemas.arrays import Array, affine
from schemas.runner import Runner
from tests import views
from twin_plugin.alignment.outside import outside_of
from twin_plugin.model.geometry import LocalModel, tessellate
from twin_plugin.model.georeference import georeference_of
from twin_plugin.model.owner import Owner
from twin_plugin.model.reading import read_ifc

VIEWS, RIGHT_M, WRONG_M = 10, 0.02, 0.1
ALOFT, ALOFT_M = ("pgsuper", "georeferenced", "balconies"), 4.0  # these models hold nothing that stands on the ground
VOXELS_A_MODEL, VOXELS_M = 150, (0.1, 0.4)


def ours(owner: Owner, view: views.View, runner: Runner) -> Array | None:
    """Less the model's middle, or None where it would ask the user."""
    fitter, decision = views.decided(owner, view, runner)
    return None if decision.doubt else decision.candidates[0].pose @ fitter.samples_from_solver


def open3d_recipe(owner: Owner, view: views.View, runner: Runner) -> Array:
    """Its tutorial's FPFH, RANSAC and ICP, given the model's outer faces, true normals, and then a free scale."""
    steps, vertices_m = o3d.pipelines.registration, owner.geometry.vertices_m
    voxel_m = float(np.clip(np.linalg.norm(np.ptp(vertices_m, axis=0)) / VOXELS_A_MODEL, *VOXELS_M))
    outside = outside_of(LocalModel(owner.geometry, np.median(vertices_m, axis=0)), voxel_m / 2, None)
    target = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(outside.points_m))
    target.normals = o3d.utility.Vector3dVector(outside.normals)
    mesh = o3d.geometry.TriangleMesh(
        o3d.utility.Vector3dVector(view.mesh.vertices.astype(float)), o3d.utility.Vector3iVector(view.mesh.triangles)
    )
    o3d.utility.random.seed(0)
    o3d.utility.set_verbosity_level(o3d.utility.VerbosityLevel.Error)
    source = mesh.sample_points_uniformly(100_000, use_triangle_normal=True)
    thinned = [cloud.voxel_down_sample(voxel_m).normalize_normals() for cloud in (source, target)]
    around = o3d.geometry.KDTreeSearchParamHybrid(5 * voxel_m, 100)
    checks = [
        steps.CorrespondenceCheckerBasedOnEdgeLength(0.9),
        steps.CorrespondenceCheckerBasedOnDistance(1.5 * voxel_m),
    ]
    scaling = steps.TransformationEstimationPointToPoint(with_scaling=True)
    pose = steps.registration_ransac_based_on_feature_matching(
        *thinned,
        *(steps.compute_fpfh_feature(cloud, around) for cloud in thinned),
        *(True, 1.5 * voxel_m, scaling, 3, checks, steps.RANSACConvergenceCriteria(100_000, 0.999)),
    ).transformation
    for reach_m, method in ((1.5 * voxel_m, scaling), (0.4 * voxel_m, steps.TransformationEstimationPointToPlane())):
        pose = steps.registration_icp(thinned[0], target, reach_m, pose, method).transformation
    return np.nan_to_num(pose) if np.isfinite(pose).all() else affine(np.eye(3), np.zeros(3))


def summary(rows: list[dict], method: str) -> dict:
    unique = np.array([row["one_answer"] for row in rows])
    errors_m, seconds = np.array([row[method] for row in rows], float).T
    return {
        "method": method,
        "views": len(rows),
        "with_one_answer": int(unique.sum()),
        "of_those_within_2cm": int((unique & (errors_m <= RIGHT_M)).sum()),
        "within_2cm": int((errors_m <= RIGHT_M).sum()),
        "from_2_to_10cm": int(((errors_m > RIGHT_M) & (errors_m <= WRONG_M)).sum()),
        "accepted_wrong": int((errors_m > WRONG_M).sum()),
        "asked": int(np.isnan(errors_m).sum()),
        "median_s": round(float(np.median(seconds)), 1),
        "longest_s": round(float(seconds.max()), 1),
    }


def main(shared: Path, names: list[str]) -> None:
    methods = {name: {"ours": ours, "open3d": open3d_recipe}[name] for name in names or ("ours", "open3d")}
    rows, runner = [], Runner(ThreadPoolExecutor(2), 2)
    for number, path in enumerate(sorted((shared / "data/ifc").iterdir())):
        source = read_ifc(path)
        owner = Owner(source, tessellate(source, 2), georeference_of(source))
        on_map, below_m = owner.georeference is not None, ALOFT_M * any(word in path.name for word in ALOFT)
        for trial in range(VIEWS):
            rng = np.random.default_rng([int(os.environ.get("SEED", "0")), number, trial])
            view = views.view_of(owner.geometry, rng, below_m, on_map)
            row = {"model": path.stem, "view": trial, "one_answer": views.has_one_answer(owner.geometry, view)}
            for name, method in methods.items():
                started_s = time.perf_counter()
                pose = method(owner, view, runner)
                error_m = None if pose is None else round(views.error_m(view, pose), 4)
                row[name] = error_m, round(time.perf_counter() - started_s, 1)
            rows.append(row)
            print(json.dumps(row), file=sys.stderr, flush=True)
    for name in methods:
        print(json.dumps(summary(rows, name)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
