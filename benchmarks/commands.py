"""Every command as a whole process, and its function in a process that has loaded it. Usage: commands.py SHARED OUT

It begins with `inspect` beside stock pycolmap. OUT must not exist. Run it on a quiet machine.
"""

import json
import shutil
import sys
import time
from pathlib import Path

from flights import CRACKTWIN, timed

import twin_plugin


def called(name: str, *arguments: object, **options: object) -> None:
    function, started_s = getattr(twin_plugin, name), time.perf_counter()
    function(*arguments, **options)
    print(json.dumps({"call": name, "seconds": round(time.perf_counter() - started_s, 2)}), flush=True)


def main(shared: Path, out: Path) -> None:
    scene, labelled = shared / "data/scenes/abutment", shared / "data/cracks/crackforest"
    photos, model, done = shutil.copytree(scene / "photos", out / "photos"), scene / "model.ifc", out / "inspected"
    inspect, one = (*CRACKTWIN, "inspect", photos, "--ifc", model, "--out", done), min(photos.iterdir())
    ours_s = timed("inspect", *inspect)
    stock_s = timed("stock pycolmap", sys.executable, shared / "baselines/stock_colmap.py", photos, out / "stock")
    print(json.dumps({"share_of_stock_cameras": round(ours_s / stock_s, 3)}))
    timed("inspect, nothing changed", *inspect)
    timed("inspect, another standard", *inspect, "--standard", "bre251")
    timed("--help", *CRACKTWIN, "--help")
    timed("inspect --help", *CRACKTWIN, "inspect", "--help")
    timed("doctor", *CRACKTWIN, "doctor", photos)
    timed("detect, one photo", *CRACKTWIN, "detect", one, "--out", out / "one")
    timed("detect", *CRACKTWIN, "detect", photos, "--out", out / "detected")
    timed("reconstruct, cameras", *CRACKTWIN, "reconstruct", photos, "--until", "cameras", "--out", out / "cameras")
    timed("export", *CRACKTWIN, "export", done)
    timed("fe", *CRACKTWIN, "fe", done, "--element", "Column A")
    timed("evaluate", *CRACKTWIN, "evaluate", labelled / "test", "--out", out / "scores")
    timed(
        "train, 20 steps",
        *CRACKTWIN,
        "train",
        shared / "data/cracks/masonry/train",
        "--steps",
        20,
        "--out",
        out / "thrown away",
    )
    timed("blender", *CRACKTWIN, "blender", "--out", out / "blender.zip")
    twin_plugin.check(photos)
    called("inspect", photos, ifc=model, out=done)
    called("inspect", photos, ifc=model, out=done)
    called("load", done)
    called("check", photos)
    called("detect", one, out=out / "one again")
    called("detect", photos, out=out / "stages")
    called("reconstruct", photos, until="cameras", out=out / "stages")
    called("export", done)
    called("analyse", done, element="Column A")
    called("evaluate", labelled / "test", out=out / "scores")
    started_s = time.perf_counter()
    with twin_plugin.view(done):
        print(json.dumps({"call": "view, until it serves", "seconds": round(time.perf_counter() - started_s, 2)}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
