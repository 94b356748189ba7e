"""What the deliverables cost, and the page with a very large inspection. Usage: deliverables.py SHARED OUT [PART...]

The parts are share and large, which needs the first's result. OUT must be new. Run it on a quiet machine.
"""

import json
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import twin_plugin
from schemas.mesh import Mesh
from schemas.workspace import Workspace
from tests.browsing import LAPTOP, at_rest, chromium, middle_of
from tests.round_trips import crack_at
from tests.views import grid_triangles
from twin_plugin.basis import Basis
from twin_plugin.maps.sheets import Sheet, sheets_under
from twin_plugin.model.faces import lightened

OWN_STEPS = ("Laying out the maps", "Drawing the pictures", "Writing the 3D files", "Writing the deliverables")
WALL_M, GRID, CHOICES = np.array([80.0, 12.5]), (400, 2500), 9


def command_s(*arguments: object) -> tuple[float, str]:
    started_s = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "twin_plugin", *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return round(time.perf_counter() - started_s, 1), done.stderr


def megabytes(folder: Path) -> dict[str, float]:
    return {name: round((folder / name).stat().st_size / 1e6, 1) for name in ("report.html", "report.pdf")}


def share(shared: Path, out: Path) -> None:
    scene = shared / "data/scenes/abutment"
    flights = {
        "abutment": (scene / "photos", "--ifc", scene / "model.ifc"),
        "girders": (shared / "data/photos/mirafiori-girders/images",),
    }
    for name, arguments in flights.items():
        whole_s, log = command_s("inspect", *arguments, "--out", out / name)
        steps = {line.split(":")[0]: float(line.split()[-2]) for line in log.splitlines() if line.startswith(OWN_STEPS)}
        figures = {"run": name, "seconds": whole_s, "share": round(sum(steps.values()) / whole_s, 3), **steps}
        print(
            json.dumps(figures | {"export_s": command_s("export", out / name)[0]} | megabytes(out / name)), flush=True
        )


def write_wall(small: Basis, out: Workspace, count: int) -> None:
    """A rough wall of two million triangles with that many cracks. Its pictures are copies of the small one's."""
    rng, (up, along) = np.random.default_rng(0), np.indices(GRID).reshape(2, -1) / np.array(GRID)[:, None]
    vertices = np.column_stack([WALL_M[0] * along, rng.normal(0, 0.001, len(up)), WALL_M[1] * up]).astype(np.float32)
    light = lightened(
        Mesh(vertices, grid_triangles(*GRID)[:, ::-1], rng.integers(120, 200, vertices.shape, np.uint8), 0.03)
    )
    out.work.mkdir(parents=True)
    with out.writing(out.evidence) as evidence, out.writing(out.maps) as maps:
        evidence.mkdir()
        maps.mkdir()
        cracks, sheets, source = [], [], small.setting.sheets[0]
        for number, (x, z) in enumerate(rng.uniform(0.3, WALL_M - 0.3, (count, 2))):
            like = small.found.cracks[number % len(small.found.cracks)]
            crack = crack_at(
                f"C-{number + 1:04d}", like.host_guids[:1], np.array([x, -0.02, z]), np.array([0, -1.0, 0]), rng
            )
            shutil.copy(small.workspace.root / like.pictures[0].file, evidence / f"{crack.id}.jpg")
            cracks.append(
                crack.but(photos=[], parts=like.parts, pictures=[like.pictures[0].but(file=f"evidence/{crack.id}.jpg")])
            )
        whole = Sheet(
            name="Wall", origin=(0, 0, 0), axes=((1, 0, 0), (0, 0, 1), (0, -1, 0)), size=WALL_M.tolist(), depth=0.1
        )
        for number, sheet in enumerate(whole.parts(9), start=1):
            shutil.copy(small.workspace.root / str(source.file), maps / f"{number}.jpg")
            rim = (np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * sheet.size).tolist()
            sheets.append(sheet.but(file=f"maps/{number}.jpg", size_px=source.size_px, rims=[rim]))
    middles = light.vertices[light.triangles].mean(axis=1)
    arrays = small.arrays | {f"light_{name}": getattr(light, name) for name in ("vertices", "triangles", "colours")}
    arrays["light_sheets"] = sheets_under(sheets, middles, np.tile([0, -1.0, 0], (len(middles), 1)))
    arrays |= {f"finest_{number}": arrays["finest_0"] for number in range(len(sheets))}
    arrays["light_finest"] = np.full(len(light.vertices), 0.001)
    setting = small.setting.but(sheets=sheets, light_slack=light.spacing)
    basis = replace(
        small, workspace=out, found=small.found.but(cracks=cracks, refly=[]), setting=setting, arrays=arrays
    )
    basis.write((small.workspace.root / small.cover_file).read_bytes())
    out.write(out.mesh, light.as_ply())


def in_the_browser(browser: Any, address: str) -> dict[str, Any]:
    page, started_s = browser.new_page(viewport=LAPTOP, reduced_motion="reduce"), time.perf_counter()
    page.set_default_timeout(120_000)
    page.goto(address)
    page.wait_for_selector(".list tbody tr")
    box, session = at_rest(page), page.context.new_cdp_session(page)
    figures: dict[str, Any] = {"usable_s": round(time.perf_counter() - started_s, 1)}
    figures["draw_calls"] = int(page.get_attribute("canvas", "data-draw-calls"))
    session.send("Performance.enable")

    def script_ms() -> float:
        at_rest(page)
        page.wait_for_timeout(300)
        return next(
            1000 * own["value"]
            for own in session.send("Performance.getMetrics")["metrics"]
            if own["name"] == "ScriptDuration"
        )

    spent: dict[str, list[float]] = {"table": [], "view": []}
    for number in range(CHOICES):
        before_ms = script_ms()
        page.locator(".list tbody tr").nth(number).click()
        spent["table"].append(script_ms() - before_ms)
        page.keyboard.press("Escape")
        before_ms = script_ms()
        page.mouse.click(*middle_of(box))
        page.wait_for_selector("[aria-label='Chosen crack']")
        spent["view"].append(script_ms() - before_ms)
    if address.startswith("http"):
        started_s = time.perf_counter()
        page.keyboard.press("r")
        page.wait_for_selector(".message")
        figures["decision_saved_s"] = round(time.perf_counter() - started_s, 2)
    page.close()
    return figures | {f"longest_choice_in_{where}_ms": round(max(own)) for where, own in spent.items()}


def large(_: Path, out: Path) -> None:
    for count in (500, 5000):
        write_wall(Basis.read(Workspace(out / "abutment")), Workspace(folder := out / f"wall-{count}"), count)
        print(json.dumps({"cracks": count, "export_s": command_s("export", folder)[0]} | megabytes(folder)), flush=True)
        with chromium() as browser, twin_plugin.view(folder) as address:
            for name, own in (("report.html", (folder / "report.html").resolve().as_uri()), ("view", address)):
                print(json.dumps({"cracks": count, "page": name} | in_the_browser(browser, own)), flush=True)


if __name__ == "__main__":
    for chosen in sys.argv[3:] or ("share", "large"):
        {"share": share, "large": large}[chosen](Path(sys.argv[1]), Path(sys.argv[2]))
