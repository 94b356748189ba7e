"""From photos to the model without RTK or a map conversion. Usage: placing.py SHARED OUT [PART...]

The parts are abutment, bridge and facade. The environment's SEED gives other errors of position, and other cracks.
"""

import json
import os
import re
import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np

import twin_plugin

sys.path[:0] = [str(Path(__file__).parents[1]), str(Path(sys.argv[1]) / "baselines")]
buildings, scorer = import_module("tests.buildings"), import_module("score_scene")

SEED = int(os.environ.get("SEED", "0"))


def scored(label: str, scene: Path, photos: Path, model: Path, out: Path) -> None:
    started_s = time.perf_counter()
    try:
        inspection = twin_plugin.inspect(photos, ifc=model, out=out)
    except twin_plugin.ChoiceNeeded as question:
        print(json.dumps({"run": label, "asked": str(question)}), flush=True)
        return
    figures = {"run": label, "seconds": round(time.perf_counter() - started_s, 1)}
    scores = scorer.score_cracks(inspection.model_dump()["cracks"], json.loads((scene / "truth.json").read_text()))
    figures |= {name: round(scores[name] or 0, 3) for name in ("f1_20mm", "f1_5mm", "position_median_mm", "host_right")}
    print(json.dumps(figures | inspection.model_dump(include={"frame", "model_fit"})), flush=True)


def with_and_without_rtk(name: str, scene: Path, plain_model: Path, out: Path) -> None:
    scored(f"{name}, RTK", scene, scene / "photos", scene / "model.ifc", out / f"{name}-rtk")
    if not (photos := out / f"{name}-photos-{SEED}").exists():
        buildings.consumer_grade(scene / "photos", photos, SEED)
    scored(f"{name}, plain GPS", scene, photos, plain_model, out / f"{name}-gps")


def abutment(shared: Path, out: Path) -> None:
    scene, plain = shared / "data/scenes/abutment", out / "abutment.ifc"
    plain.write_bytes(re.sub(rb"#\d+=IFC(MAPCONVERSION|PROJECTEDCRS).*\n", b"", (scene / "model.ifc").read_bytes()))
    with_and_without_rtk("abutment", scene, plain, out)


def bridge(shared: Path, out: Path) -> None:
    scene, plain = out / f"bridge-{SEED}", shared / "data/ifc/tekla-concrete-bridge.ifc"
    if not scene.exists():
        buildings.write_bridge(scene, plain, SEED)
    with_and_without_rtk("bridge", scene, plain, out)


def facade(_: Path, out: Path) -> None:
    if not (scene := out / f"facade-{SEED}").exists():
        buildings.write_facade(scene, SEED)
    inspection = twin_plugin.inspect(scene / "photos", control=scene / "tape.txt", out=out / "facade")
    names = {host.guid: host.name for host in inspection.hosts}
    for crack, true_m in buildings.with_true_lengths(inspection, scene):
        figures = {"id": crack.id, "hosts": [names[guid] for guid in crack.host_guids], "length_m": crack.length_m}
        print(json.dumps(figures | {"true_m": round(true_m, 3), "error": np.round(crack.length_m / true_m - 1, 3)}))


if __name__ == "__main__":
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    parts = {part.__name__: part for part in (abutment, bridge, facade)}
    for chosen in sys.argv[3:] or parts:
        parts[chosen](Path(sys.argv[1]), Path(sys.argv[2]))
