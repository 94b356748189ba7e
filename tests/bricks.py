"""An engineer's own mesh of a cantilever: bricks with numbers of their own, fine round one section."""

import subprocess

import numpy as np

from tests.members import LOAD_N, MODULUS, POISSON

FIRST_NUMBER, NUMBER_STEP = 1001, 3
CORNERS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]


def lines_of(rows):
    return "".join(", ".join(f"{value:.9g}" for value in row) + "\n" for row in rows)


def write_bricks(path, sides, section, layers, lean=0.0, scale=1.0, corner=(0, 0, 0)):
    """A layer of bricks has `section` in its middle. With `lean`, the layers near it slope. Gives their middles."""
    length, breadth, depth = sides
    step = depth / layers
    arms = np.cumsum(
        [step / 2, *[step] * int(lean * layers / 2 + 2), *(step * 1.25 ** np.arange(60)).clip(0, depth / 2)]
    )
    along = np.r_[
        0, section - arms[arms < section - step][::-1], section + arms[arms < length - section - step], length
    ]
    points = np.stack(
        np.meshgrid(along, np.linspace(0, breadth, 3), np.linspace(0, depth, layers + 1), indexing="ij"), -1
    )
    points[..., 0] += (
        lean
        * (points[..., 2] - depth / 2)
        * np.interp(points[..., 0], [0, section / 2, 1.5 * section, length], [0, 1, 1, 0])
    )
    nodes = 1 + np.arange(points[..., 0].size).reshape(points.shape[:3])
    cells = np.column_stack([nodes[i : i + len(along) - 1, j : j + 2, k : k + layers].ravel() for i, j, k in CORNERS])
    numbers, points = FIRST_NUMBER + NUMBER_STEP * np.arange(len(cells)), points.reshape(-1, 3) + corner
    shares = np.outer([1, 2, 1], np.r_[1, np.full(layers - 1, 2), 1]).ravel() / (8 * layers)
    path.write_text(
        f"*NODE, NSET=NALL\n{lines_of(np.column_stack([nodes.ravel(), scale * points]))}"
        f"*ELEMENT, TYPE=C3D8I, ELSET=EALL\n{lines_of(np.column_stack([numbers, cells]))}"
        f"*MATERIAL, NAME=PLAIN\n*ELASTIC\n{MODULUS / scale**2:.9g}, {POISSON}\n*DENSITY\n1\n"
        f"*SOLID SECTION, ELSET=EALL, MATERIAL=PLAIN\n*NSET, NSET=TIP\n{lines_of(nodes[-1].reshape(-1, 1))}"
        f"*BOUNDARY\n{lines_of((node, 1, 3) for node in nodes[0].ravel())}"
    )
    loads = lines_of((node, 3, -LOAD_N * share) for node, share in zip(nodes[-1].ravel(), shares, strict=True))
    path.with_suffix(".step").write_text(f"*STEP\n*STATIC\n*CLOAD\n{loads}*NODE PRINT, NSET=TIP\nU\n*END STEP\n")
    return dict(zip(numbers.tolist(), points[cells - 1].mean(axis=1), strict=True))


def ccx(deck):
    run = subprocess.run(["ccx", deck.stem], cwd=deck.parent, capture_output=True, text=True, check=True)
    assert "*ERROR" not in run.stdout, run.stdout
    return deck.with_suffix(".dat").read_text()


def tip_compliance(mesh, weakened=None):
    """In the mesh's unit of length, for each newton."""
    parts = [mesh, *([weakened] if weakened else []), mesh.with_suffix(".step")]
    (deck := mesh.with_name("job.inp")).write_text("".join(part.read_text() for part in parts))
    return -np.loadtxt(ccx(deck).splitlines()[2:])[:, 3].mean() / LOAD_N
