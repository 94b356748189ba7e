"""`inspect` on a rendered bridge of 100 photos and of 1,000, step by step, and what follows it.

Usage: scale.py OUT [SPANS...]. A scene that is in OUT already is used again. Run it on a quiet machine.
"""

import json
import multiprocessing
import resource
import shutil
import sys
import time
from collections import Counter
from pathlib import Path

from flights import CRACKTWIN, timed

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import twin_plugin


def render(scene: Path, spans: int) -> None:
    from tests.long_bridge import write_long_bridge

    write_long_bridge(scene, spans)


def inspect(scene: Path, out: Path) -> None:
    """A step's time runs from the end of the one before, and its memory is the most that was held until its end."""
    seconds, peaks_gb, marks_s = Counter[str](), {}, [time.perf_counter()]

    def note(step: str, done: int, total: int) -> None:
        marks_s.append(time.perf_counter())
        seconds[step] += marks_s[-1] - marks_s[-2]
        peaks_gb[step] = round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9, 2)

    found = twin_plugin.inspect(scene / "photos", ifc=scene / "model.ifc", out=out, progress=note)
    note("Ending", 1, 1)
    from tests.helpers import precision_and_recall

    for step, own_s in seconds.items():
        print(f"{step:<26} {own_s:7.1f} s {peaks_gb[step]:6.2f} GB")
    figures = {"photos": len(found.photos), "placed": found.camera_fit.placed, "cracks": len(found.cracks)}
    figures |= {"seconds": round(seconds.total()), "seconds_a_photo": round(seconds.total() / len(found.photos), 3)}
    figures["precision_and_recall_20mm"] = [
        round(own, 3) for own in precision_and_recall(out, scene / "truth.json", 0.02)
    ]
    figures["disk_gb"] = round(sum(path.stat().st_size for path in out.rglob("*")) / 1e9, 2)
    print(json.dumps(figures | {"peak_gb": peaks_gb["Ending"]}), flush=True)


def afterwards(scene: Path, out: Path) -> None:
    photos, model, next_year = scene / "photos", scene / "model.ifc", out.with_name(f"{out.name}-later")
    inspect = (*CRACKTWIN, "inspect", photos, "--ifc", model)
    timed("nothing changed", *inspect, "--out", out)
    timed("doctor", *CRACKTWIN, "doctor", photos)
    print(twin_plugin.check(photos).estimate, flush=True)
    timed("export", *CRACKTWIN, "export", out)
    timed("fe", *CRACKTWIN, "fe", out, "--element", "Deck 1")
    shutil.rmtree(next_year, ignore_errors=True)
    shutil.copytree(out / ".cracktwin", next_year / ".cracktwin")
    timed("against itself, with the long work done", *inspect, "--previous", out, "--out", next_year)


def apart(work: object, *arguments: object) -> None:
    (process := multiprocessing.get_context("spawn").Process(target=work, args=arguments)).start()
    process.join()
    if process.exitcode:
        sys.exit(process.exitcode)


if __name__ == "__main__":
    for spans in map(int, sys.argv[2:] or (1, 10)):
        scene, out = (Path(sys.argv[1]) / f"{name}-{spans}" for name in ("scene", "out"))
        if not (scene / "model.ifc").exists():
            apart(render, scene, spans)
        shutil.rmtree(out, ignore_errors=True)
        apart(inspect, scene, out)
        apart(afterwards, scene, out)
