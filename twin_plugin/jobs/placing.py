"""The flight's place in the owner's model or, where that is in doubt, what the user needs in order to choose."""

import hashlib
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reconstruction.placement.stage import Placement
from reconstruction.placement.upright import up_direction
from schemas.arrays import Array, transformed
from schemas.errors import ChoiceNeeded, InputError
from schemas.mesh import Mesh
from schemas.photos import read_pixels
from schemas.runner import Runner
from schemas.workspace import Workspace, key_of, read_array
from twin_plugin.alignment.deciding import Decision
from twin_plugin.alignment.evidence import Fit
from twin_plugin.alignment.guess import guess_of
from twin_plugin.alignment.poses import turns_of
from twin_plugin.alignment.remembering import as_chosen
from twin_plugin.alignment.search import Search
from twin_plugin.alignment.settling import PAIR_FORM, Settling
from twin_plugin.alignment.stage import Alignment, Fitter
from twin_plugin.exporters.candidates import Picture
from twin_plugin.model.owner import Owner
from twin_plugin.review.storing import read_review
from twin_plugin.viewer.choice import CHOICE, choice_data

VERSION = 1
SURFACE = "surface.ply"
DOUBTS = {
    "nowhere": "No part of the photographed surface was found in {model}. Check that it is the right model.",
    "poor": "The photographed surface fits {model} poorly everywhere. Check that it is the right model.",
    "several": "The photographed surface fits {model} in more than one place.",
    "slides": "The photographed surface can slide along {model}: it shows no corner or end that would hold it.",
    "contradicted": "The photographed surface fits {model} at its stated place, which is 1, but better at another.",
}


@dataclass(frozen=True)
class Placing:
    fitter: Fitter
    placement: Placement
    settling: Settling
    workspace: Workspace
    picked_from_solver: Array  # to the frame in which points are picked, which is that of `cracktwin reconstruct`

    def finalists(self, search: Search) -> Array:
        """Kept, so that the run that settles a choice does not search again."""
        samples, region = hashlib.sha256(search.samples.points_m.tobytes()).hexdigest(), search.region
        limits = region and (region.middle_m.tolist(), region.radius_m), search.turn_rad, search.hosts
        key = key_of(
            VERSION, self.fitter.owner.source.digest, samples, search.tilt_sigma_rad, search.scale_sigma, limits
        )
        if not (path := self.workspace.result("places", key, ".npz")).exists():
            self.workspace.write_arrays(path, poses=search.finalists())
        return read_array(path, "poses")

    def words_on(self, fit: Fit) -> str:
        model = self.fitter.search.model
        (x, y, z), loose = fit.pose[:3, 3] + model.origin_m, ", free to slide" * fit.slides
        hosts = [model.geometry.hosts[host] for host in fit.main_hosts[:1]]
        on = "".join(f"on {own.label[:40]} ({own.guid}) " for own in hosts)
        turn_deg = np.degrees(turns_of(fit.pose[None])[0])
        is_map = self.placement.survey.frame.kind == "map" and not self.fitter.guess.source
        turn = f"north {turn_deg:+z.0f} degrees from y" if is_map else f"turned {turn_deg:+z.0f} degrees"
        return f"{on}at {x:z.1f}, {y:z.1f}, {z:z.1f}, {turn}; {fit.share:.0%} fits{loose}"

    def write_candidates(self, decision: Decision, mesh: Mesh) -> None:
        candidates = decision.candidates
        solution, to_samples = self.placement.solution, self.fitter.samples_from_solver
        cameras = {name: camera.moved(to_samples) for name, camera in solution.cameras.items()}
        with self.workspace.writing(self.workspace.candidates) as draft:
            draft.mkdir()
            (draft / SURFACE).write_bytes((picked := mesh.moved(self.picked_from_solver)).as_ply())
            eyes = transformed(self.picked_from_solver, solution.centres)
            doubt, captions = next(self.options(decision)), [*map(self.words_on, candidates)]
            (draft / CHOICE).write_bytes(choice_data(doubt, captions, picked, eyes, self.fitter.search.model))
            if not candidates:
                return
            on_m = candidates[0].samples.points_m[candidates[0].is_on]
            name = max(cameras, key=lambda name: np.isfinite(cameras[name].project(on_m)).sum())
            photo = read_pixels(solution.photos[name].path)
            for number, fit in enumerate(candidates, start=1):
                picture = Picture(self.fitter.search.model, fit, list(cameras.values()))
                title = f"--candidate {number}: {self.words_on(fit)}"
                (draft / f"{number}.png").write_bytes(picture.png(title, name, photo, cameras[name]))

    def options(self, decision: Decision) -> Iterator[str]:
        folder, element = self.workspace.candidates, self.settling.element
        yield DOUBTS[decision.doubt or "several"].format(model=self.fitter.owner.source.path)
        if self.fitter.guess.source == "map_conversion" and not decision.is_as_stated:
            yield "It does not fit where the model's map conversion puts it."
        look = f"Look at the pictures in {folder}, then run" if decision.candidates else "Run"
        kept = f", keeping --element {shlex.quote(element)}" if element and decision.candidates else ""
        yield f"All work is kept. {look} the same command again with one of these{kept}:"
        for number, fit in enumerate(decision.candidates, start=1):
            yield f"  --candidate {number}    {self.words_on(fit)}"
        if not element:
            yield "  --element GUID   the GlobalId or the name of the element that was photographed"
        times = "three times, in place of --element" if element else "three times"
        yield f"  {PAIR_FORM}   {times}: a point of {folder / SURFACE}, and the same in the model in metres"
        yield f"Or settle it in the browser: cracktwin view {shlex.quote(str(self.workspace.root))}"

    def settled(self, mesh: Mesh) -> Alignment:
        fitter, settling, frame = self.fitter, self.settling, self.placement.survey.frame
        if len(settling.pairs):
            fit = fitter.by_pairs(settling, np.linalg.inv(self.picked_from_solver))
            return fitter.alignment(fit, frame, settling, False)
        chosen = None if settling.kind or fitter.guess.is_surveyed else read_review(self.workspace).place
        if chosen and (alignment := as_chosen(chosen, fitter, self.placement)):
            return alignment
        decision = fitter.decision(settling, self.finalists)
        if (number := settling.candidate or 0) > len(decision.candidates):
            offer = f"there are {len(decision.candidates)}" if decision.doubt else "the place is not in doubt"
            raise InputError(f"--candidate {number}: in {fitter.owner.source.path} {offer}. Run without it.")
        if number or not decision.doubt:
            return fitter.alignment(decision.candidates[max(number, 1) - 1], frame, settling, decision.is_as_stated)
        if fitter.guess.source == "control" and decision.doubt != "contradicted":
            raise InputError(
                f"The surfaces of {fitter.owner.source.path} contradict the control points. "
                "Give the points in that model's world coordinates, in metres, or leave --control out."
            )
        self.write_candidates(decision, mesh)
        raise ChoiceNeeded("\n".join(self.options(decision)), [*map(self.words_on, decision.candidates)])


def place(
    owner: Owner,
    placement: Placement,
    picked_from_solver: Array,
    mesh: Mesh,
    settling: Settling,
    workspace: Workspace,
    runner: Runner,
) -> Alignment:
    """`mesh` is in the solver's frame."""
    solution = placement.solution
    guess = guess_of(placement, up_direction(solution), solution.centres.mean(axis=0), owner.georeference)
    fitter = Fitter.of(owner, guess, mesh, list(solution.cameras.values()), runner)
    return Placing(fitter, placement, settling, workspace, picked_from_solver).settled(mesh)
