"""Twenty kills at random moments, and disks that fill. Usage: interruptions.py OUT

Each run is of eight of the demo's photos. Half of the killed ones start from nothing. The others replace an inspection
with a reviewed crack, and are killed while they write. The disks need the right to mount. OUT must not exist.
"""

import json
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

from flights import CRACKTWIN

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import twin_plugin
from tests.reviewing import Inspector

KILLS = 20


def results(out: Path) -> dict[Path, bytes]:
    files = (path for path in out.rglob("*") if path.is_file() and ".cracktwin" not in path.parts)
    return {path.relative_to(out): path.read_bytes() for path in files}


def state_of(out: Path, old: dict[Path, bytes], whole: twin_plugin.Inspection) -> str:
    """Before the run is resumed."""
    if (now := results(out)) == old:
        return "as before"
    if not (out / "inspection.json").exists():
        return "being swapped" if (out / ".cracktwin/ready").exists() else "BROKEN"
    return "finished" if twin_plugin.load(out) == whole and now.keys() >= old.keys() else "BROKEN"


def run(command: list[object], out: Path, kill_after_s: float | None = None, since: str = "") -> float:
    """The seconds from the step `since`. Zero if it ended before it could be killed."""
    with subprocess.Popen([*map(str, command), "--out", out], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as own:
        assert not since or any(line.startswith(since.encode()) for line in own.stderr)
        started_s = time.perf_counter()
        if kill_after_s is None:
            said = own.stderr.read()
            assert own.wait() == 0, said
        else:
            time.sleep(kill_after_s)
            if own.poll() is not None:
                return 0
            own.kill()
    return time.perf_counter() - started_s


def main(out: Path) -> None:
    twin_plugin.demo(out / "demo")
    photos, rng = sorted(out.glob("demo/flight/photos/*")), random.Random(0)
    first = [*CRACKTWIN, "inspect", *photos[:5], *photos[-3:], "--ifc", out / "demo/flight/model.ifc"]
    again, fresh_s = [*first, "--standard", "bre251"], run(first, out / "fresh")
    with twin_plugin.view(reviewed := shutil.copytree(out / "fresh", out / "reviewed")) as address:
        Inspector(address, reviewed).judge("reject", "C-0002")
    writing_s = run(again, shutil.copytree(reviewed, out / "replaced"), since="Laying out")
    for number in range(KILLS):
        folder, replaces = out / f"killed-{number}", number % 2
        command, whole = again if replaces else first, twin_plugin.load(out / ("replaced" if replaces else "fresh"))
        while True:
            shutil.rmtree(folder, ignore_errors=True)
            old = results(shutil.copytree(reviewed, folder)) if replaces else {}
            after_s = rng.uniform(0, writing_s if replaces else fresh_s)
            if run(command, folder, after_s, "Laying out" * replaces):
                break
        state = state_of(folder, old, whole)
        run(command, folder)
        same = twin_plugin.load(folder) == whole
        print(json.dumps({"after_s": round(after_s, 1), "replaces": replaces, "left": state, "same": same}), flush=True)
    for replaces, room_mb in ((0, 1), (0, 4), (0, 6), (0, 20), (0, 45), (1, 1), (1, 8), (1, 16)):
        (disk := out / f"disk-{replaces}-{room_mb}").mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "none", disk], check=True)
        old = results(shutil.copytree(reviewed, disk / "out")) if replaces else {}
        command, whole = again if replaces else first, twin_plugin.load(out / ("replaced" if replaces else "fresh"))
        subprocess.run(
            ["mount", "-o", f"remount,size={shutil.disk_usage(disk).used + room_mb * 10**6}", disk], check=True
        )
        ended = subprocess.run([*map(str, command), "--out", disk / "out"], capture_output=True, text=True)
        state = state_of(disk / "out", old, whole)
        subprocess.run(["mount", "-o", "remount,size=1g", disk], check=True)
        run(command, disk / "out")
        said, same = ended.stderr.splitlines()[-2:], twin_plugin.load(disk / "out") == whole
        print(json.dumps({"room_mb": room_mb, "status": ended.returncode, "left": state, "same": same, "said": said}))
        subprocess.run(["umount", disk], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
