"""Cracks in 3D, their change and the coverage map, against the truth. Usage: inspections.py SHARED OUT [PART...]

The parts are abutment, rough_mesh, close_up, pairs and halves. Work that is found in OUT is reused, which spoils the
shares of time only.
"""

import json
import os
import shutil
import sys
import time
from collections import Counter
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from scipy.spatial import KDTree

import twin_plugin
from reconstruction.landmarks import recognised
from schemas.arrays import Array
from schemas.inspection import Crack, Inspection
from schemas.workspace import Workspace
from twin_plugin.change.earlier import read_earlier
from twin_plugin.change.registration import by_texture

sys.path[:0] = [str(Path(__file__).parents[1]), str(Path(sys.argv[1]) / "baselines")]
structures, scorer = import_module("tests.structures"), import_module("score_scene")

SEED = int(os.environ.get("SEED", "3"))  # the product was built on the scenes of seeds 1 and 2
BEFORE_CRACKS = (
    "Reading",
    "Finding",
    "Matching",
    "Placing",
    "Adjusting",
    "Undistorting",
    "Measuring depth",
    "Checking",
)
OTHER_STEPS = (*BEFORE_CRACKS, "Fusing", "Fitting", "Laying", "Drawing", "Writing")
GROWN = ("longer", "wider", "longer_and_wider")


def report(label: str, figures: dict[str, Any]) -> None:
    rounded = {name: round(float(value), 3) if isinstance(value, float) else value for name, value in figures.items()}
    print(json.dumps({"run": label} | rounded, default=int), flush=True)


def inspected(photos: Path, out: Path, **options: Any) -> tuple[Inspection, dict[str, float]]:
    """Also the time, and the share of it that went on cracks in 3D, coverage, change and grades."""
    marks = [("Reading", time.perf_counter())]
    inspection = twin_plugin.inspect(
        photos, out=out, progress=lambda step, *_: marks.append((step, time.perf_counter())), **options
    )
    steps, times_s = zip(*marks, strict=True)
    own = [not step.startswith(OTHER_STEPS) for step in steps]
    share = float(np.diff(times_s)[np.logical_or(own[:-1], own[1:])].sum() / np.ptp(times_s))
    return inspection, {"seconds": float(np.ptp(times_s)), "share_of_time": share}


def finest_at(out: Path, points_m: Array) -> Array:
    """The stated finest widths in millimetres, NaN where nothing was seen."""
    rows = trimesh.load(out / "coverage.ply", process=False).metadata["_ply_raw"]["vertex"]["data"]
    places_m = np.column_stack([rows[axis] for axis in "xyz"]) + twin_plugin.load(out).frame.origin_m
    distance_m, nearest = KDTree(places_m).query(points_m)
    return np.where(distance_m < 100 * np.nanmedian(rows["mm_per_px"]) / 1000, rows["finest_width_mm"][nearest], np.nan)


def scores_of(out: Path, scene: Path) -> dict[str, Any]:
    cracks, truth = (json.loads(path.read_text()) for path in (out / "inspection.json", scene / "truth.json"))
    scores = scorer.score_cracks(cracks["cracks"], truth)
    kept = (
        "f1_5mm",
        "f1_10mm",
        "true_cracks",
        "found_cracks",
        "entities_per_found",
        "false_cracks",
        "length_error_median",
    )
    figures = {name: scores[name] for name in (*kept, "width_mae_px", "width_bias_mm", "width_within_1.96_sigma")}
    true = scorer.sample([crack for crack in truth["cracks"] if crack["change"] != "not_found"])
    found = scorer.sample([crack for crack in cracks["cracks"] if crack["change"] not in scorer.GONE])
    distance_m, nearest = KDTree(found["xyz"]).query(true["xyz"])
    plain = (true["views"] >= 2) & (true["width_mm"] >= 0.5 * true["mm_per_px"])
    figures["width_from_half_px"] = ((distance_m < scorer.MATCH) & np.isfinite(found["width_mm"][nearest]))[
        plain
    ].mean()
    stated_mm, lengths = finest_at(out, true["xyz"]), np.bincount(true["crack"])
    wider = np.bincount(true["crack"], true["width_mm"] > stated_mm) > lengths / 2
    is_found = np.bincount(true["crack"], distance_m < scorer.MATCH) > lengths / 4
    figures |= {"wider_than_stated": wider.sum(), "of_them_found": is_found[wider].sum()}
    return figures | {"stated_px": np.nanmedian((stated_mm / true["mm_per_px"])[true["views"] >= 4])}


def classes_of(out: Path, scene: Path) -> Counter[tuple[str, str | None]]:
    """How often each true class was called each class, by the scorer's own pairing."""
    cracks, true = (json.loads(path.read_text())["cracks"] for path in (out / "inspection.json", scene / "truth.json"))
    owned = scorer.owners(scorer.sample(cracks), scorer.sample(true))
    called = {number: cracks[own[0]]["change"] for number, own in owned.items()}
    return Counter((crack["change"], called.get(number)) for number, crack in enumerate(true) if crack["change"])


def abutment(shared: Path, out: Path) -> None:
    scene = shared / "data/scenes/abutment"
    _, times = inspected(scene / "photos", out / "abutment", ifc=scene / "model.ifc", control=scene / "gcp_list.txt")
    report("abutment", scores_of(out / "abutment", scene) | times)


def pairs(_: Path, out: Path) -> None:
    classes, visits = Counter[tuple[str, str | None]](), (structures.FAR, structures.NEAR)
    for number, structure in enumerate(structures.STRUCTURES):
        if not (folder := out / structure.name).exists():
            structures.write_pair(folder, structure, SEED, visits[:: (-1) ** number])
        previous = None
        for scene in sorted(folder.iterdir()):
            files = {"ifc": scene / "model.ifc", "control": scene / "gcp_list.txt", "previous": previous}
            times = inspected(scene / "photos", previous := scene / "out", **files)[1]
            report(f"{structure.name} {scene.name}", scores_of(previous, scene) | times)
        classes += classes_of(scene / "out", scene)

    def count(true: tuple[str, ...], called: tuple[str, ...] = ()) -> int:
        return sum(n for pair, n in classes.items() if pair[0] in true and (pair[1] in called or not called))

    right = sum(n for (true, called), n in classes.items() if true == called)
    figures = {"cracks": classes.total(), "right": right / classes.total()}
    figures |= {"widened": count(GROWN[1:]), "of_them_found": count(GROWN[1:], GROWN[1:])}
    figures |= {"unchanged": count(("unchanged",)), "of_them_called_grown": count(("unchanged",), GROWN)}
    report("change", figures | {"wrong": {f"{a} as {b}": n for (a, b), n in classes.most_common() if a != b}})


def rough_mesh(shared: Path, out: Path) -> None:
    """The abutment again, with its own cameras, and its mesh bent by a centimetre in waves of half a metre."""
    scene, mesh = shared / "data/scenes/abutment", trimesh.load(out / "abutment/mesh.ply", process=False)
    mesh.vertices += 0.008 * np.sin(mesh.vertices @ np.random.default_rng(0).normal(0, 7, (3, 3)))
    mesh.export(out / "rough.ply")
    files = {"cameras": out / "abutment/sparse", "mesh": out / "rough.ply", "control": scene / "gcp_list.txt"}
    inspected(scene / "photos", out / "rough", ifc=scene / "model.ifc", **files)
    report("abutment, rough mesh", scores_of(out / "rough", scene))


def close_up(_: Path, out: Path) -> None:
    if not (scene := out / "close-up").exists():
        structures.write_close_up(scene, SEED)
    inspection = inspected(scene / "photos", scene / "out", ifc=scene / "model.ifc", control=scene / "gcp_list.txt")[0]
    scores = scorer.score_cracks(inspection.model_dump()["cracks"], json.loads((scene / "truth.json").read_text()))
    figures = {name: scores[name] for name in ("true_cracks", "found_cracks", "false_cracks", "f1_5mm", "width_mae_mm")}
    report("hairlines in one close-up", figures | {"unconfirmed": sum(not c.confirmed for c in inspection.cracks)})


def own_points(cracks: list[Crack]) -> Any:
    """Without what was carried over."""
    found = [[b.model_dump() for b in crack.branches if not b.carried_from] for crack in cracks]
    rows = [
        (*p, w, s)
        for own in found
        for b in own
        for p, w, s in zip(b["points_m"], b["width_mm"], b["width_sigma_mm"], strict=True)
    ]
    return np.array(rows, float)


def halves(shared: Path, out: Path) -> None:
    """The odd photos of a real flight against the even ones. Lines match within five pixels."""
    files, records = sorted((shared / "data/photos/mirafiori-girders/images").iterdir()), []
    for first, name in enumerate(("odd", "even")):
        (out / name).mkdir(exist_ok=True)
        for file in files[first::2]:
            shutil.copyfile(file, out / name / file.name)
        records.append(inspected(out / name, out / f"{name}-alone")[0])
    for (earlier, later), own in zip((("odd", "even"), ("even", "odd")), records[::-1], strict=True):
        both = inspected(out / later, out / f"{later}-alone", previous=out / f"{earlier}-alone")[0]
        changes = Counter(crack.change for crack in both.cracks)
        report(f"{later} against {earlier}", {"cracks": len(own.cracks), **changes})
        inspected(out / later, out / f"{later}-alone")
    odd, even = (own_points(record.cracks) for record in records)
    before, now = (read_earlier(out / f"{name}-alone", Workspace(out)).left.landmarks for name in ("odd", "even"))
    (first_m, second_m), stated = (record.frame.origin_m for record in records), odd[:, :3].copy()
    laid = by_texture(*recognised(before, now), now.pixel)
    back = by_texture(*recognised(now, before), before.pixel).points(even[:, :3] - second_m) + first_m
    odd[:, :3] = laid.points(stated - first_m) + second_m
    pixel_mm, matched = records[0].camera_fit.mm_per_px.typical, []  # type: ignore[union-attr]
    for own, other, name, there in ((odd, even, "even", odd[:, :3]), (even, odd, "odd", back)):
        distance_m, nearest = KDTree(other[:, :3]).query(own[:, :3])
        matched.append((distance_m < 5 * pixel_mm / 1000)[np.isfinite(finest_at(out / f"{name}-alone", there))])
    one, two = even[distance_m < 5 * pixel_mm / 1000], odd[nearest[distance_m < 5 * pixel_mm / 1000]]
    apart_mm = np.abs(one[:, 3] - two[:, 3])
    figures = {"matched": np.concatenate(matched).mean(), "median_width_px": np.nanmedian(one[:, 3]) / pixel_mm}
    figures |= {"mean_apart_px": np.nanmean(apart_mm) / pixel_mm, "median_apart_px": np.nanmedian(apart_mm) / pixel_mm}
    report(
        "halves",
        figures
        | {"within_1.96_sigma": (apart_mm < 1.96 * np.hypot(one[:, 4], two[:, 4]))[np.isfinite(apart_mm)].mean()},
    )


if __name__ == "__main__":
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    parts = {part.__name__: part for part in (abutment, rough_mesh, close_up, pairs, halves)}
    for chosen in sys.argv[3:] or parts:
        parts[chosen](Path(sys.argv[1]), Path(sys.argv[2]))
