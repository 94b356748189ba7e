"""From a member and its cracks to an analysis and its files."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from schemas.analysis import Analysis, Cracked, Face
from schemas.arrays import Array
from schemas.errors import InputError
from schemas.inspection import Crack, Inspection
from schemas.notes import listed
from schemas.runner import Runner
from schemas.workspace import Workspace
from twin_plugin.fe.cracking.band import Band, bands_of
from twin_plugin.fe.cracking.cutting import cuts_of
from twin_plugin.fe.cracking.sheets import Sheet, outcrops_of
from twin_plugin.fe.cracking.steel import Steel
from twin_plugin.fe.files.bundle import beside_any_mesh, given_files, own_files
from twin_plugin.fe.files.deck import Deck
from twin_plugin.fe.files.words import assumptions, depth_notes, depth_words
from twin_plugin.fe.folder import Content, write_folder
from twin_plugin.fe.mesh.given import check_place, read_mesh
from twin_plugin.fe.mesh.sizing import mesh_error
from twin_plugin.fe.model import Model, model_of, sheets_in
from twin_plugin.fe.solving.calculix import Solver
from twin_plugin.fe.solving.cases import AXES, Case, preset
from twin_plugin.fe.solving.closing import rims_of, severing_words
from twin_plugin.fe.solving.loading import Loading, loading_of
from twin_plugin.fe.solving.responses import Solution, solutions
from twin_plugin.fe.study import Study


def face_of(model: Model, name: str, sides: Array) -> Face:
    areas = np.linalg.norm(vectors := model.mesh.areas_of(sides), axis=1)
    middle = np.average(model.mesh.points[model.mesh.nodes_of(sides)[:, :3]].mean(axis=1), axis=0, weights=areas)
    figures = np.round([middle + model.member.origin_m, vectors.sum(axis=0) / areas.sum()], 4) + 0.0
    return Face(name=name, area_m2=round(areas.sum(), 5), middle_m=figures[0].tolist(), normal=figures[1].tolist())


def with_solution(cracked: Cracked, band: Band, own: Solution, sound: Solution) -> Cracked:
    if own.response is None or sound.response is None:
        return cracked.but(mechanism=own.state.mechanism)
    share = own.response.stiffness_kn_per_mm / sound.response.stiffness_kn_per_mm
    closed = 1 - own.open_band.areas_m2.sum() / band.areas_m2.sum() if len(band.cells) else 0
    return cracked.but(response=own.response, stiffness_share=round(share, 5), closed_share=round(float(closed), 3))


@dataclass(frozen=True)
class Analyst:
    inspection: Inspection
    study: Study
    steel: Steel
    folder: Workspace
    runner: Runner

    def on_member(self, marks: Sequence[Crack]) -> list[Crack]:
        guids = {part.guid for part in self.steel.member.parts}
        return [mark for mark in marks if mark.stands and guids & set(mark.host_guids)]

    def outline(
        self, bands: Mapping[str, Band], sheets: Sequence[Sheet], front_m: float, sizes: tuple[int, int]
    ) -> Analysis:
        """All that does not depend on a load."""
        member, study, cracked = self.steel.member, self.study, []
        for name, band in bands.items():
            depth_m = study.depths_m[name]
            cracked.append(
                Cracked(
                    name=name,
                    depth_mm=None if math.isinf(depth_m) else round(1000 * depth_m, 3),
                    weakened=len(band.cells),
                    area_m2=round(band.areas_m2.sum(), 5),
                    mesh_error=mesh_error(sheets, depth_m, front_m),
                )
            )
        cracks = self.on_member(self.inspection.cracks)
        mapped = {outcrop.stroke.crack for outcrop in outcrops_of(sheets)}
        left_out = {
            "as they do not lie on its faces, or for less than 15 mm": [one for one in cracks if one.id not in mapped],
            "as only cracks are modelled": self.on_member(self.inspection.defects),
        }
        notes = [
            f"Left out, {cause}: {listed([mark.id for mark in marks])}." for cause, marks in left_out.items() if marks
        ]
        notes += ["No crack lies on it, so there is only the sound member."] * (not mapped)
        for one in cracked:
            notes += depth_notes(one, bands[one.name], sheets, study.depths_m[one.name], self.steel)
        return Analysis(
            name=member.name,
            guids=[part.guid for part in member.parts],
            date=self.inspection.date,
            folder=str(self.folder.root),
            origin_m=member.origin_m.tolist(),
            axes=dict(zip(AXES, member.axes.round(9).tolist(), strict=True)),
            nodes=sizes[0],
            elements=sizes[1],
            cracks=sorted(mapped),
            cracked=cracked,
            assumptions=[*assumptions(self.steel, study.depths_m, study.thickness_m)],
            notes=notes,
        )

    def loading(self, model: Model, case: Case | str | None) -> Loading:
        if isinstance(case, Case):
            return loading_of(case, model, str(self.study.case))
        name = case or ("cantilever" if model.member.stands else "simply-supported")
        strokes = [outcrop.stroke for outcrop in outcrops_of(model.sheets)]
        return loading_of(preset(name, model.member, strokes), model, f"The case '{name}'")

    def with_own_mesh(self, case: Case | str | None, program: str | None) -> Analysis:
        """`program` is the solver's, if it is to run."""
        study, cracks, solved = self.study, self.on_member(self.inspection.cracks), list[Solution]()
        with self.folder.scratch() as scratch:
            model = model_of(self.steel, cracks, study.depths_m, study.refine, scratch, self.runner)
        analysis = self.outline(
            model.bands, model.sheets, model.front_m, (len(model.mesh.points), len(model.mesh.cells))
        )
        notes, cracked, loading = [*analysis.notes], analysis.cracked, None
        try:
            loading = self.loading(model, case)
        except InputError as error:
            if program or case:
                raise
            notes.append(f"The decks have no supports, loads or steps. {error}")
        deck = Deck(model, loading)
        if loading and program:
            solved = solutions(Solver(program, deck, loading, self.folder), self.runner)
            cracked = [
                with_solution(*each, solved[0]) for each in zip(cracked, model.bands.values(), solved[1:], strict=True)
            ]
            unsettled = [one for one, own in zip(cracked, solved[1:], strict=True) if not own.state.is_settled]
            notes += [
                f"{depth_words(one)}, cracks were still opening at the last round: it is softer than shown."
                for one in unsettled
            ]
        elif loading:
            for one, band in zip(cracked, model.bands.values(), strict=True):
                for piece, rim in rims_of(model.mesh, band, loading)[:1]:
                    words = severing_words(model.mesh, band, piece, rim)
                    notes.append(
                        f"{depth_words(one)}, {words}. With all cracks open, as in its deck, that is a mechanism."
                    )
        analysis = analysis.but(
            faces=[face_of(model, *face) for face in model.faces.items()],
            case=loading and loading.case.words,
            sound=solved[0].response if solved else None,
            cracked=cracked,
            notes=notes,
        )
        with self.runner.step("Writing"):
            return write_folder(self.folder, analysis, own_files(deck, study.depths_m, analysis, solved), [])

    def with_given_mesh(self, path: Path) -> Analysis:
        member, study, mesh = self.steel.member, self.study, read_mesh(path)
        with self.runner.step("Mapping the cracks"):
            sheets = sheets_in(member, self.on_member(self.inspection.cracks))
            blocks = mesh.blocks(study.mesh_unit_m, member.origin_m)
            if not sheets:
                raise InputError(
                    f"No crack lies on {member.name}, so {path} has nothing to get. Name a cracked element."
                )
            notes = check_place(path, blocks, member)
            cuts, parts = [*cuts_of(sheets, blocks)], np.zeros(len(mesh.numbers), int)
            for block in blocks:
                parts[block.first : block.first + len(block.corners)] = member.parts_at(block.middles)
            bands = dict(
                zip(study.depths_m, bands_of(cuts, [*study.depths_m.values()], self.steel, parts), strict=True)
            )
        if not any(len(cut.rows(math.inf)) for cut in cuts):
            raise InputError(f"No crack of {member.name} passes through {path}. Give a mesh of the cracked part.")
        sides_m = [np.ptp(blocks[0].points[cut.nodes] @ cut.sheet.axes[1:].T, axis=1).max(axis=1) for cut in cuts]
        front_m = float(np.median(np.concatenate(sides_m)))
        analysis = self.outline(bands, sheets, front_m, (len(mesh.points), len(mesh.numbers)))
        analysis, files = analysis.but(notes=[*analysis.notes, *notes]), dict[str, Content]()
        with self.runner.step("Writing"):
            for name, band in bands.items():
                files |= given_files(member, mesh, study.mesh_unit_m, name, band, parts, analysis)
                files |= beside_any_mesh(member, sheets, name, study.depths_m[name], band, mesh.numbers, parts)
            return write_folder(self.folder, analysis, files, [path])
