"""The files of an analysis, for a mesh of ours and for the engineer's own."""

from collections.abc import Mapping, Sequence
from functools import partial

import meshio
import numpy as np

from schemas.analysis import Analysis
from schemas.arrays import Array
from twin_plugin.fe.cracking.band import NO_BAND, Band
from twin_plugin.fe.cracking.sheets import Sheet
from twin_plugin.fe.files.deck import Deck
from twin_plugin.fe.files.exchange import surfaces_stl, weakened_table, write_vtu
from twin_plugin.fe.files.materials import band_cards, comment
from twin_plugin.fe.files.pictures import Panel, deflection_picture, mesh_picture, modes_picture
from twin_plugin.fe.files.report import report_page
from twin_plugin.fe.files.words import depth_words, figure
from twin_plugin.fe.folder import Content
from twin_plugin.fe.mesh.given import GivenMesh
from twin_plugin.fe.model import Model
from twin_plugin.fe.solid.member import Member
from twin_plugin.fe.solving.responses import Solution


def beside_any_mesh(
    member: Member, sheets: Sequence[Sheet], name: str, depth_m: float, band: Band, numbers: Array, parts: Array
) -> dict[str, Content]:
    moduli = np.array([part.concrete.modulus for part in member.parts])[parts]
    return {
        f"cracks-{name}.stl": surfaces_stl(sheets, depth_m),
        f"weakened-{name}.csv": weakened_table(band, numbers, moduli),
    }


def moves_of(solution: Solution | None) -> dict[str, Array]:
    if solution is None or solution.state.movements is None:
        return {}
    modes = {f"mode_{number}": shape for number, shape in enumerate(solution.shapes, start=1)}
    return {"displacement_m": solution.state.movements, **modes}


def pictures_of(model: Model, analysis: Analysis, solutions: Sequence[Solution]) -> dict[str, bytes]:
    pictures = {"mesh.png": mesh_picture(model)}
    if solutions:
        titled = dict(zip(["Sound", *map(depth_words, analysis.cracked)], solutions, strict=True))
        bent = [
            Panel(title + ": a mechanism" * (not own.response), own.open_band, own.state.movements)
            for title, own in titled.items()
        ]
        modes = {
            title: [
                Panel(f"{figure(hz)} Hz", own.open_band, shape)
                for hz, shape in zip(own.response.frequencies_hz, own.shapes, strict=True)
            ]
            for title, own in titled.items()
            if own.response
        }
        pictures |= {"deflection.png": deflection_picture(model, bent), "modes.png": modes_picture(model, modes)}
    return pictures


def own_files(
    deck: Deck, depths_m: Mapping[str, float], analysis: Analysis, solutions: Sequence[Solution]
) -> dict[str, Content]:
    """`solutions` are none, or the sound member's and one for each band."""
    model, mesh, remarks = deck.model, deck.model.mesh, [*analysis.assumptions, analysis.case or ""]
    numbers, solved = np.arange(1, len(mesh.cells) + 1), dict(zip(["", *model.bands], solutions, strict=False))
    vtu = partial(
        write_vtu,
        points=mesh.points + model.member.origin_m,
        cells=[meshio.CellBlock("tetra10", mesh.cells)],
        numbers=numbers,
    )
    files: dict[str, Content] = {"sound.inp": deck.for_users(NO_BAND, remarks)}
    files["sound.vtu"] = partial(vtu, band=NO_BAND, **moves_of(solved.get("")))
    for (name, band), cracked in zip(model.bands.items(), analysis.cracked, strict=True):
        all_open = f"{depth_words(cracked)}. Every crack is open here, even where the load would press it shut."
        loose = [f"It is a mechanism, so its results mean nothing: {cracked.mechanism}."] * bool(cracked.mechanism)
        files[f"cracked-{name}.inp"] = deck.for_users(band, [all_open, *loose, *remarks])
        files[f"cracked-{name}.vtu"] = partial(vtu, band=band, **moves_of(solved.get(name)))
        files |= beside_any_mesh(model.member, model.sheets, name, depths_m[name], band, numbers, mesh.parts)
        if cracked.response:
            shut = f"{depth_words(cracked)}. Where this load presses a crack shut, the elements are sound."
            files[f"solved-{name}.inp"] = deck.for_users(solved[name].open_band, [shut, *remarks])
    pictures = pictures_of(model, analysis, solutions)
    return files | pictures | {"report.html": report_page(analysis, pictures)}


def given_files(
    member: Member, mesh: GivenMesh, unit_m: float, name: str, band: Band, parts: Array, analysis: Analysis
) -> dict[str, Content]:
    units = "m, N, Pa, kg" if unit_m == 1 else "mm, N, MPa, tonnes"
    remarks = (analysis.name, f"Units: {units}. Include this after the mesh and its sections.", *analysis.assumptions)
    cards = band_cards(band, mesh.numbers, parts, [part.concrete for part in member.parts], unit_m)
    return {
        f"weakened-{name}.inp": "".join([*map(comment, remarks), *cards]).encode(),
        f"cracked-{name}.vtu": partial(
            write_vtu, points=mesh.points, cells=mesh.cells, numbers=mesh.numbers, band=band
        ),
    }
