"""Cracks written into other people's models. Usage: round_trips.py SHARED OUT [whole] [large]

`whole` checks each public model after two inspections, and draws what web-ifc reads of it into OUT.
`large` times 5,000 cracks in a model of 200 MB. Run that on a quiet machine.
"""

import json
import re
import sys
import time
import uuid
from collections import Counter
from pathlib import Path

import ifcopenshell
import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1]))

from reconstruction.raycasting import Raycaster
from schemas.arrays import Array, unit
from tests import round_trips
from tests.helpers import findings, keeps_every_line
from twin_plugin.exporters.ifc.additions import guid_of
from twin_plugin.exporters.ifc.writing import owners_file_with_cracks
from twin_plugin.model.geometry import tessellate
from twin_plugin.model.held import read_held
from twin_plugin.model.reading import read_ifc

CRACKS, LARGE_CRACKS, LARGE_BYTES, REPEATS = 40, 5000, 200_000_000, 3
PICTURE_PX, VIEW_M = 400, 0.8


def close_up(path: Path, guids: list[str], normals: list[Array]) -> Array:
    """A row of pictures, each of one crack in red on the grey of all else."""
    shapes = round_trips.by_web_ifc(path, "all")
    corners = [np.reshape(shape["corners"], (-1, 3)) for shape in shapes.values()]
    is_crack = np.repeat([guid in guids for guid in shapes], [len(own) // 3 for own in corners])
    points_m, pictures = np.vstack(corners), []
    y, x = VIEW_M * (np.indices((PICTURE_PX, PICTURE_PX)) / PICTURE_PX - 0.5)
    for guid, normal in zip(guids, normals, strict=False):
        local_m = points_m - np.mean(shapes[guid]["corners"], axis=0)
        right = unit(np.cross(normal, (0.01, 0.02, 1)))
        rays = unit(x[..., None] * right + y[..., None] * np.cross(right, normal) - VIEW_M * normal)
        hits = Raycaster(local_m, np.arange(len(local_m)).reshape(-1, 3)).cast(VIEW_M * normal, rays)
        is_hit = np.isfinite(hits.distance)
        colours = np.where((is_hit & is_crack[hits.triangles * is_hit])[..., None], (220, 0, 0), 210)
        pictures.append(
            np.where(is_hit[..., None], colours * (0.5 + 0.5 * np.abs(hits.normals @ normal))[..., None], 255)
        )
    return np.hstack(pictures).astype(np.uint8)


def whole(shared: Path, out: Path) -> None:
    for path in sorted((shared / "data/ifc").iterdir()):
        source, before, after = read_ifc(path), out / "before.ifc", out / f"{path.stem}.ifc"
        first = round_trips.inspection_of(tessellate(source, 2), CRACKS, np.random.default_rng(0))
        second = round_trips.a_year_later(first, {"C-0039": "wider", "C-0038": "not_found"})
        before.write_bytes(source.content)
        after.write_bytes(round_trips.written_again(owners_file_with_cracks(source, first), second))
        guids = Counter(entity.GlobalId for entity in read_ifc(after).parsed.by_type("IfcRoot"))
        guids -= Counter(entity.GlobalId for entity in source.parsed.by_type("IfcRoot"))
        figures = {
            "model": path.stem,
            "keeps_every_line": keeps_every_line(source.content, after.read_bytes()),
            "findings_before_and_after": [len(findings(before)), len(findings(after))],
            "web_ifc_error_mm": round(1000 * round_trips.web_ifc_error_m(after, second), 3),
            "ids_failures": sum(failed for _, failed in round_trips.ids_verdicts(after)),
            "cracks": len(read_held(read_ifc(after)).inspection.cracks),
            "doubled": sum(count > 1 for count in guids.values()),
        }
        normals = [np.mean(crack.branches[0].normals, axis=0) for crack in second.cracks[:4]]
        Image.fromarray(close_up(after, [c.ifc_guid for c in second.cracks], normals)).save(after.with_suffix(".png"))
        print(json.dumps(figures), flush=True)


def enlarged(content: bytes, project: int) -> bytes:
    """With copies of all its entities but the project, under other numbers and GlobalIds."""
    start, end = content.index(b"DATA;") + 5, content.rindex(b"ENDSEC")
    data, parts = re.sub(rb"#%d ?=.*\n" % project, b"", content[start:end]), [content[:end]]
    step = max(map(int, re.findall(rb"#(\d+)", content)))
    while sum(map(len, parts)) < LARGE_BYTES:
        copy = re.sub(rb"#(\d+)", lambda n: b"#%d" % (int(n[1]) + step * len(parts) * (int(n[1]) != project)), data)
        parts.append(
            re.sub(rb"(?<=\(')[\w$]{22}(?=')", lambda g: guid_of(uuid.UUID(int=len(parts)), str(g[0])).encode(), copy)
        )
    return b"".join([*parts, content[end:]])


def large(shared: Path, out: Path) -> None:
    small, path = read_ifc(next((shared / "data/ifc").glob("archicad-schependomlaan-walls.*"))), out / "large.ifc"
    inspection = round_trips.inspection_of(tessellate(small, 2), LARGE_CRACKS, np.random.default_rng(0))
    path.write_bytes(enlarged(small.content, small.project.id()))
    ways = {
        "ifcopenshell_s": lambda: ifcopenshell.open(path).write(out / "plain.ifc"),
        "ours_s": lambda: (out / "cracked.ifc").write_bytes(owners_file_with_cracks(read_ifc(path), inspection)),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for name in [*ways] * REPEATS:
        started_s = time.perf_counter()
        ways[name]()
        seconds[name].append(round(time.perf_counter() - started_s, 2))
    sizes = {f"{name}_mb": round((out / f"{name}.ifc").stat().st_size / 1e6) for name in ("large", "cracked")}
    ratio = round(np.median(seconds["ours_s"]) / np.median(seconds["ifcopenshell_s"]), 2)
    print(json.dumps(sizes | seconds | {"ratio": ratio}))


if __name__ == "__main__":
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    for chosen in sys.argv[3:] or ("whole", "large"):
        {"whole": whole, "large": large}[chosen](Path(sys.argv[1]), Path(sys.argv[2]))
