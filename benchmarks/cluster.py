"""One and two workers, each held to one core, against the local run. Usage: cluster.py SHARED OUT

The workers have done one small flight before, so that their libraries are loaded. OUT must not exist.
"""

import json
import os
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import twin_plugin
from tests.clusters import Loopback, loopback

SPREAD = ("Finding cracks", "Finding features", "Choosing pairs", "Matching", "Joining", "Looking")
SPREAD += ("Undistorting", "Measuring depth", "Checking depth", "Fusing", "Projecting")


def inspected(scene: Path, out: Path, cluster: Loopback | None, kill_at: str = "") -> twin_plugin.Inspection:
    seconds, marks_s = Counter[str](), [time.perf_counter()]

    def note(step: str, done: int, total: int) -> None:
        marks_s.append(time.perf_counter())
        seconds[step if done and step.startswith(SPREAD) else "the rest"] += marks_s[-1] - marks_s[-2]
        if cluster and step == kill_at and done == total // 2:
            cluster.workers[0].kill()

    address = cluster.address if cluster else None
    found = twin_plugin.inspect(scene / "photos", ifc=scene / "model.ifc", out=out, scheduler=address, progress=note)
    seconds["spread"] = seconds.total() - seconds["the rest"]
    print(json.dumps({"run": out.name} | {step: round(own_s, 1) for step, own_s in seconds.items()}), flush=True)
    return found


def main(shared: Path, out: Path) -> None:
    scene, cores = shared / "data/scenes/abutment", sorted(os.sched_getaffinity(0))
    local, same = inspected(scene, out / "local", None), []
    for count in (1, 2):
        with loopback(out / f"cluster-{count}") as cluster:
            for core in cores[:count]:
                cluster.add_worker(core=core)
            cluster.wait_for_workers()
            twin_plugin.inspect(
                sorted(scene.glob("photos/*"))[:6], out=out / f"warm-{count}", scheduler=cluster.address
            )
            same.append(inspected(scene, out / f"{count} workers", cluster) == local)
            if count > 1:
                same.append(inspected(scene, out / "one killed", cluster, "Measuring depth") == local)
    print(json.dumps({"same_record": same}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
