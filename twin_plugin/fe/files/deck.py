"""A whole input deck for CalculiX and Abaqus, in metres, newtons and kilograms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twin_plugin.fe.cracking.band import Band
from twin_plugin.fe.files.materials import band_cards, comment, mass_shares, material, numbered_set, rows, set_name
from twin_plugin.fe.model import Model
from twin_plugin.fe.solid.concrete import DENSITY_KG_M3
from twin_plugin.fe.solving.loading import GRAVITY, Loading

MODES = 3
FOR_VIEWING = "*NODE FILE\nU\n"
FOR_READING = "*NODE PRINT, NSET=NALL, GLOBAL=YES\nU\n"


@dataclass(frozen=True)
class Deck:
    model: Model
    loading: Loading | None

    @cached_property
    def mesh_cards(self) -> str:
        mesh = self.model.mesh
        nodes, cells = np.arange(1, len(mesh.points) + 1), np.arange(1, len(mesh.cells) + 1)
        cards = ["*NODE, NSET=NALL\n", rows("%d, %.9g, %.9g, %.9g\n", np.column_stack([nodes, mesh.points]))]
        cards += [
            "*ELEMENT, TYPE=C3D10, ELSET=EALL\n",
            rows("%d" + ", %d" * 10 + "\n", np.column_stack([cells, mesh.cells + 1])),
        ]
        for name, sides in self.model.faces.items():
            cards += [numbered_set("NSET", set_name(name), np.unique(mesh.nodes_of(sides)) + 1)]
            cards += [
                f"*SURFACE, NAME={set_name(name)}, TYPE=ELEMENT\n",
                rows("%d, S%d\n", np.column_stack(np.divmod(sides, 4)) + 1),
            ]
        return "".join(cards)

    def material_cards(self, band: Band) -> Iterator[str]:
        mesh, parts = self.model.mesh, self.model.member.parts
        is_sound = ~band.spread(np.ones(len(band.cells), bool), len(mesh.cells))
        # What the weakened elements lack of their mass is shared out.
        density = DENSITY_KG_M3 * (
            1 + mesh.volumes[band.cells] @ (1 - mass_shares(band)) / mesh.volumes[is_sound].sum()
        )
        for number, part in enumerate(parts, start=1):
            if len(cells := np.flatnonzero(is_sound & (mesh.parts == number - 1))):
                yield comment(f"{part.name}, {part.guid}") + numbered_set("ELSET", f"SOUND_{number}", cells + 1)
                yield material(f"CONCRETE_{number}", part.concrete.modulus, density)
                yield f"*SOLID SECTION, ELSET=SOUND_{number}, MATERIAL=CONCRETE_{number}\n"
        yield from band_cards(band, np.arange(1, len(mesh.cells) + 1), mesh.parts, [part.concrete for part in parts])

    def support_cards(self, loading: Loading) -> Iterator[str]:
        yield comment("At the supports, directions 1 to 3 are the member's along, across and up.")
        yield numbered_set("NSET", "SUPPORTED", np.flatnonzero(loading.is_supported) + 1)
        yield "*TRANSFORM, NSET=SUPPORTED\n" + rows("%.9g, " * 5 + "%.9g\n", loading.axes[None, :2])
        yield "*BOUNDARY\n" + rows("%d, %d\n", np.argwhere(loading.held) + 1)
        for mean in loading.means:
            terms = np.column_stack([mean.nodes + 1, np.full(len(mean.nodes), mean.axis + 1), mean.shares])
            yield f"*EQUATION\n{len(terms)}\n" + rows("%d, %d, %.9g\n", terms[np.argsort(-mean.shares)])

    def static_step(self, loading: Loading, output: str) -> str:
        forces = np.where(loading.is_supported[:, None], loading.forces @ loading.axes.T, loading.forces)
        is_loaded = np.abs(forces) > 1e-12 * loading.whole_n
        loads = rows("%d, %d, %.9g\n", np.column_stack([np.argwhere(is_loaded) + 1, forces[is_loaded]]))
        weight = f"*DLOAD\nEALL, GRAV, {GRAVITY}, 0, 0, -1\n" * loading.case.self_weight
        return "".join(["*STEP\n*STATIC\n", "*CLOAD\n" * bool(loads), loads, weight, output, "*END STEP\n"])

    def frequency_step(self, output: str) -> str:
        return f"*STEP\n*FREQUENCY\n{MODES}\n{output}*END STEP\n"

    def without_steps(self, band: Band) -> str:
        supports = self.support_cards(self.loading) if self.loading else ()
        return "".join([self.mesh_cards, *self.material_cards(band), *supports])

    def for_users(self, band: Band, remarks: Sequence[str]) -> bytes:
        origin = ", ".join(f"{metres:.0f}" for metres in self.model.member.origin_m)
        units = f"Units: m, N, Pa, kg. Coordinates are the inspection's less ({origin})."
        steps = []
        if self.loading:
            steps = [self.static_step(self.loading, f"{FOR_VIEWING}*EL FILE\nS\n"), self.frequency_step(FOR_VIEWING)]
        heading = [*map(comment, (self.model.member.name, units, *remarks)), "*HEADING\nCrackTwin\n"]
        return "".join([*heading, self.without_steps(band), *steps]).encode()
