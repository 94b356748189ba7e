"""Time, memory and accuracy of whole `cracktwin` processes. Usage: flights.py SHARED OUT

OUT must not exist, so that no finished work is reused. Run it on a quiet machine.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

CRACKTWIN = (sys.executable, "-m", "twin_plugin")


def timed(label: str, *command: object) -> float:
    started_s = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{label} failed: {' '.join(map(str, command))}")
    seconds = time.perf_counter() - started_s
    print(
        json.dumps({"run": label, "seconds": round(seconds, 2), "peak_gb": round(usage.ru_maxrss / 2**20, 2)}),
        flush=True,
    )
    return seconds


def main(shared: Path, out: Path) -> None:
    out.mkdir(parents=True)
    herz, girders = (shared / "data/photos" / name for name in ("herz-jesus-p8", "mirafiori-girders"))
    scene = shared / "data/scenes/abutment"

    def score(scorer: str, *arguments: Path) -> None:
        subprocess.run([sys.executable, shared / "baselines" / scorer, *arguments], check=True)

    timed("demo", *CRACKTWIN, "demo", "--out", out / "demo")
    timed("mirafiori-girders", *CRACKTWIN, "inspect", girders / "images", "--out", out / "girders")
    timed("herz-jesus-p8", *CRACKTWIN, "inspect", herz / "images", "--out", out / "herz")
    inspect = (*CRACKTWIN, "inspect", scene / "photos", "--ifc", scene / "model.ifc", "--out", out / "abutment")
    timed("abutment, RTK", *inspect)
    score("score_scene.py", out / "abutment", scene)
    timed("abutment, again with control", *inspect, "--control", scene / "gcp_list.txt")
    score("score_scene.py", out / "abutment", scene)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
