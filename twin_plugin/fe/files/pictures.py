"""Pictures of the mesh: its faces and cracks, and how it moves."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import trimesh
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from reconstruction.raycasting import Hits, Raycaster
from schemas.arrays import Array, dot, unit
from twin_plugin.fe.cracking.band import NO_BAND, Band
from twin_plugin.fe.cracking.sheets import outcrops_of
from twin_plugin.fe.model import Model
from twin_plugin.fe.solid.member import ACROSS, UP

WIDTH_PX, PANEL_INCHES, DPI = 800, 4.6, 130
CONCRETE, CRACK, SCALE = np.array([0.86, 0.86, 0.84]), np.array([0.85, 0.1, 0.1]), colormaps["viridis"]
EXAGGERATED_SHARE = 0.07  # of the longest side
MOST_LABELS = 18


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    band: Band
    moves: Array | None  # (n, 3). None where it has no response


def eyes_of(model: Model) -> list[Array]:
    """(3, 3) rows: right, up, and towards the eye. The side with more cracks comes first."""
    along, across, up = model.member.axes
    normals = [outcrop.stroke.normals for outcrop in outcrops_of(model.sheets)]
    cracked = np.vstack([up - across, *normals]).sum(axis=0) @ model.member.axes.T
    towards = unit(-0.45 * along + np.copysign(1, cracked[ACROSS]) * across + np.copysign(0.45, cracked[UP] + 20) * up)
    rights = [(way, unit(np.cross(up, way))) for way in (towards, -towards)]
    return [np.array([right, np.cross(way, right), way]) for way, right in rights]


def draw(axes: Axes, model: Model, eye: Array, band: Band, moves: Array | None = None, full: float = 1.0) -> Raycaster:
    """A movement of `full` gets the last colour."""
    mesh, member = model.mesh, model.member
    points = mesh.points if moves is None else mesh.points + moves * EXAGGERATED_SHARE * member.sides_m.max() / full
    points, triangles = points @ eye.T, mesh.nodes_of(mesh.open_sides)[:, :3]
    low, high, caster = (
        points[triangles].min(axis=(0, 1)),
        points[triangles].max(axis=(0, 1)),
        Raycaster(points, triangles),
    )
    step = (high - low)[:2].max() / WIDTH_PX
    y, x = np.mgrid[high[1] : low[1] : -step, low[0] : high[0] : step]
    hits: Hits = caster.cast(np.stack([x, y, np.full_like(x, high[2] + 1)], axis=-1), np.array([0.0, 0, -1]))
    is_hit, colours = np.isfinite(hits.distance), np.ones((*x.shape, 3))
    hit = hits.triangles[is_hit]
    if moves is None:
        is_edge = (hits.triangles != np.roll(hits.triangles, 1, 0)) | (hits.triangles != np.roll(hits.triangles, 1, 1))
        own = CONCRETE * np.where(is_edge[is_hit], 0.7, 1)[:, None]
    else:
        weights = trimesh.triangles.points_to_barycentric(points[triangles[hit]], hits.points[is_hit])
        own = SCALE(dot(weights, np.linalg.norm(moves, axis=1)[triangles[hit]]) / full)[:, :3]
    own[np.isin(mesh.open_sides // 4, band.cells)[hit]] = CRACK
    colours[is_hit] = own * (0.6 + 0.4 * np.abs(hits.normals[is_hit] @ unit(np.array([-0.2, 0.4, 1]))))[:, None]
    axes.imshow(colours.clip(0, 1), extent=(low[0], high[0], low[1], high[1]))
    return caster


def figure_of(model: Model, rows: int, columns: int, inches: float = PANEL_INCHES) -> tuple[Figure, Array]:
    width, height = np.ptp(model.mesh.points @ eyes_of(model)[0][:2].T, axis=0)
    figure = Figure(
        (inches * columns, rows * (inches * np.clip(height / width, 0.25, 1) + 0.6) + 0.3), DPI, layout="constrained"
    )
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.ravel():
        axes.set_axis_off()
    return figure, grid


def png_of(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png", metadata={"Software": None})
    return file.getvalue()


def mesh_picture(model: Model) -> bytes:
    """From two sides, with the deepest cracks and the names of the faces."""
    figure, grid = figure_of(model, 1, 2, 1.5 * PANEL_INCHES)
    mesh, names = model.mesh, dict[bytes, list[str]]()
    for name, sides in list(model.faces.items())[:MOST_LABELS]:
        names.setdefault(sides.tobytes(), []).append(name)
    for axes, eye in zip(grid[0], eyes_of(model), strict=True):
        caster = draw(axes, model, eye, [NO_BAND, *model.bands.values()][-1])
        for own in names.values():
            middles = mesh.points[mesh.nodes_of(model.faces[own[0]])[:, :3]].mean(axis=1) @ eye.T
            if len(seen := middles[np.isnan(caster.cast(middles + 1e-3 * np.eye(3)[2], np.eye(3)[2]).distance)]):
                x, y, _ = seen[np.linalg.norm(seen - (seen.min(axis=0) + seen.max(axis=0)) / 2, axis=1).argmin()]
                plate = {"boxstyle": "round", "facecolor": "white", "edgecolor": "none", "alpha": 0.85}
                axes.text(x, y, "\n".join(own), ha="center", va="center", fontsize=8, bbox=plate)
    return png_of(figure)


def deflection_picture(model: Model, panels: Sequence[Panel]) -> bytes:
    """All to one scale."""
    figure, grid = figure_of(model, 1, len(panels))
    full_m = max(float(np.linalg.norm(panel.moves, axis=1).max()) for panel in panels if panel.moves is not None)
    for axes, panel in zip(grid[0], panels, strict=True):
        draw(axes, model, eyes_of(model)[0], panel.band, panel.moves, full_m)
        axes.set_title(panel.title, fontsize=10)
    times = EXAGGERATED_SHARE * model.member.sides_m.max() / full_m
    label = f"Movement in mm, drawn {float(f'{times:.2g}'):,g} times as large"
    figure.colorbar(
        ScalarMappable(Normalize(0, 1000 * full_m), SCALE),
        ax=grid,
        location="bottom",
        label=label,
        shrink=0.5,
        aspect=40,
    )
    return png_of(figure)


def modes_picture(model: Model, columns: Mapping[str, Sequence[Panel]]) -> bytes:
    figure, grid = figure_of(model, max(map(len, columns.values())), len(columns))
    for own, (name, panels) in zip(grid.T, columns.items(), strict=True):
        for axes, panel in zip(own, panels, strict=False):
            assert panel.moves is not None
            largest = panel.moves.flat[np.abs(panel.moves).argmax()]  # its sign is chance
            draw(axes, model, eyes_of(model)[0], panel.band, panel.moves / largest)
            axes.set_title(f"{name}: {panel.title}", fontsize=10)
    return png_of(figure)
