"""Finite-element models against beam theory and the handbooks, on real IFC solids, and against the clock.

python benchmarks/finite_elements.py SHARED OUT [theory|edge|reinforced|direction|abutment|solids|speed ...]
"""

import shutil
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import twin_plugin
from schemas.analysis import Analysis
from schemas.workspace import Workspace
from tests import members
from tests.bricks import ccx, tip_compliance, write_bricks
from tests.members import BOTTOM, FRONT, TOP, Specimen, added_compliance
from twin_plugin.fe.mesh.meshing import mesh_member
from twin_plugin.fe.mesh.sizing import sizes_for
from twin_plugin.fe.solid.choosing import member_of
from twin_plugin.model.reading import read_ifc

SHARED, OUT = map(Path, sys.argv[1:3])
BEAM, SECTION = (2.4, 0.2, 0.4), 0.9
COPIES = 4  # of one shape that are meshed. The rest count as those fared


def solved(specimen: Specimen, **options: object) -> Analysis:
    return twin_plugin.analyse(specimen.saved(OUT / "specimen"), element="Member", solve=True, **options)


def member(sides: tuple[float, ...], ifc_class: str = "IfcBeam") -> Specimen:
    (specimen := Specimen()).box(sides, ifc_class)
    return specimen


def theory() -> None:
    for sides in ((4.0, 0.2, 0.3), (8.0, 0.4, 0.6)):
        sound, (deflection_mm, hertz) = (
            solved(member(sides), case="cantilever").sound,
            members.cantilever_theory(*sides),
        )
        print(
            f"{sides}: deflection {sound.deflection_mm / deflection_mm - 1:+.1%}, "
            f"frequency {sound.frequencies_hz[0] / hertz - 1:+.1%}"
        )


def edge() -> None:
    (length, breadth, depth), specimen, mesh = BEAM, member(BEAM), OUT / "bricks.inp"
    specimen.crack((TOP, (SECTION, 0, depth), (SECTION, breadth, depth)))
    for share in (0.2, 0.4, 0.6):
        handbook, mm = (
            (length - SECTION) ** 2 * members.edge_crack_rotation(share, breadth, depth),
            1000 * share * depth,
        )
        for refine in (0.25, 0.5, 1, 2):
            analysis = solved(specimen, case="cantilever", depth=mm, refine=refine)
            error, stated = added_compliance(analysis) / handbook - 1, analysis.cracked[0].mesh_error
            print(
                f"{share} tetrahedra, refine {refine}: {error:+.1%}, stated {stated:.0%}, {analysis.elements} elements"
            )
        for name, lean in (("aligned", 0.0), ("at 27 degrees", 0.5)):
            for layers in (10, 20, 40, 80):
                write_bricks(mesh, BEAM, SECTION, layers, lean)
                analysis = twin_plugin.analyse(OUT / "specimen", element="Member", depth=mm, mesh=mesh)
                added = tip_compliance(mesh, Path(analysis.folder) / f"weakened-{mm:g}mm.inp") - tip_compliance(mesh)
                print(
                    f"{share} bricks {name}, {layers} layers: {added / handbook - 1:+.1%}, "
                    f"stated {analysis.cracked[0].mesh_error:.0%}"
                )


def reinforced() -> None:
    length, breadth, depth = sides = (3.0, 0.2, 0.4)
    for ratio, width_mm, as_bars in (
        (0.005, 1.0, False),
        (0.01, 1.0, False),
        (0.02, 1.0, False),
        (0.01, 1.0, True),
        (0.01, 0.05, False),
    ):
        specimen, steel_m2 = member(sides), ratio * breadth * depth
        for x in np.arange(0.075, length, 0.15):
            specimen.crack((BOTTOM, (x, 0, 0), (x, breadth, 0)), width_mm=width_mm)
        for y in (0.05, 0.15) if as_bars else ():
            specimen.bar([(0.02, y, 0.048), (length - 0.02, y, 0.048)], np.sqrt(2 * steel_m2 / np.pi))
        analysis = solved(specimen, depth="through", reinforcement=None if as_bars else ratio)
        share, section = (
            analysis.cracked[0].stiffness_share,
            members.cracked_section_share(breadth, depth, steel_m2, 0.048),
        )
        print(
            f"{ratio:.1%} {'in bars' if as_bars else 'as a ratio'}, {width_mm} mm: {share} of sound, "
            f"cracked section {section:.3f}, {share / section - 1:+.0%}"
        )
    column = member((0.4, 0.4, 3.0), "IfcColumn")
    for low, high in ((0.5, 0.5), (1.0, 1.4), (1.9, 2.7)):
        column.crack((FRONT, (0, 0, low), (0.4, 0, high)))
    print("column in compression:", [one.stiffness_share for one in solved(column, case="compression").cracked])


def direction() -> None:
    tie = member(BEAM)
    tie.crack((FRONT, (0.05, 0, 0.17), (2.35, 0, 0.17)))
    print("along the tension:", [one.stiffness_share for one in solved(tie, case="tension").cracked])
    for width_mm in (0.01, 0.03, 0.1, 0.3, 1.0):
        (beam := member(BEAM)).crack((BOTTOM, (1.2, 0, 0), (1.2, 0.2, 0)), width_mm=width_mm)
        analysis = solved(beam, depth=[40, 100, 200, "through"], reinforcement=0.01, refine=0.5)
        print(f"{width_mm} mm, 40, 100, 200 mm deep and through:", [one.stiffness_share for one in analysis.cracked])


def abutment() -> None:
    scene = SHARED / "data/scenes/abutment"
    if not (folder := OUT / "abutment").exists():
        twin_plugin.inspect(scene / "photos", ifc=scene / "model.ifc", out=folder)
    for host in twin_plugin.load(folder).hosts:
        started = time.perf_counter()
        analysis = twin_plugin.analyse(folder, element=host.guid, reinforcement=0.005, solve=True)
        seconds, shares = time.perf_counter() - started, [one.stiffness_share for one in analysis.cracked]
        print(f"{host.name}: {analysis.elements} elements, {shares}, solved in {seconds:.0f} s")
        for deck in Path(analysis.folder).glob("cracked-*.inp"):
            print(f"  ccx solves {deck.name}:", "E I G E N V A L U E" in ccx(Path(shutil.copy(deck, OUT))))


def solids() -> None:
    inspection, meshed, count = twin_plugin.load(member(BEAM).saved(OUT / "specimen")), 0.0, 0
    for path in sorted((SHARED / "data/ifc").iterdir()):
        source, alike, causes = read_ifc(path), defaultdict(list), Counter()
        is_norwegian = path.name.startswith(("tekla-concrete-bridge", "autocad-flyplass"))
        for kind in ("IfcWall", "IfcBeam", "IfcColumn", "IfcSlab", *["IfcBuildingElementProxy"] * is_norwegian):
            for element in source.parsed.by_type(kind):
                one = member_of(source, inspection, [element.GlobalId], None, None)
                alike[len(one.surface.faces), f"{one.surface.area:.3g}", f"{one.thickness_m:.3g}"].append(one)
        for copies in alike.values():
            for one in (tried := copies[:: -(-len(copies) // COPIES)]):
                try:
                    with Workspace(OUT).scratch() as folder:
                        mesh_member(one, sizes_for(one, [], [np.inf], 1)[0], folder)
                except twin_plugin.InputError as error:
                    causes[str(error).partition(". ")[0]] += len(copies) / len(tried)
        own = sum(map(len, alike.values()))
        meshed, count = meshed + own - causes.total(), count + own
        print(f"{path.name}: {own - causes.total():.0f} of {own}", dict(causes), flush=True)
    print(f"{meshed:.0f} of {count} mesh: {meshed / count:.1%}")


def speed() -> None:
    wall, rng = member((8.0, 0.5, 3.0), "IfcWall"), np.random.default_rng(0)
    for x in np.linspace(0.6, 7.4, 12):
        heights = np.linspace(rng.uniform(0.1, 1), rng.uniform(1.8, 2.9), 30)
        wall.crack((FRONT, *zip(x + rng.normal(0, 0.015, 30).cumsum(), np.zeros(30), heights, strict=True)))
    for refine in (1, 2):
        clock, started = defaultdict(list), time.perf_counter()
        analysis = twin_plugin.analyse(
            wall.saved(OUT / "wall"),
            element="Member",
            reinforcement=0.005,
            refine=refine,
            progress=lambda step, *_, clock=clock: clock[step].append(time.perf_counter()),
        )
        steps = ", ".join(f"{step.lower()} {times[-1] - times[0]:.1f} s" for step, times in clock.items())
        print(f"{analysis.elements} elements in {time.perf_counter() - started:.1f} s: {steps}", flush=True)


if __name__ == "__main__":
    OUT.mkdir(exist_ok=True)
    for part in (theory, edge, reinforced, direction, abutment, solids, speed):
        if part.__name__ in (sys.argv[3:] or [part.__name__]):
            part()
