"""The reconstruction of an inspection, placed in the best frame that there is."""

from dataclasses import dataclass
from pathlib import Path

from reconstruction.landmarks import Landmarks, landmarks_of
from reconstruction.placement.quality import ON_SCALE
from reconstruction.placement.stage import framed, solve_flight
from reconstruction.publishing import less_origin
from reconstruction.solution import Solution
from reconstruction.surface.stage import Surface
from schemas.arrays import Array
from schemas.frame import Survey
from schemas.inspection import ModelFit
from schemas.photos import Flight
from schemas.review import Chosen
from schemas.runner import Runner
from schemas.workspace import Workspace
from twin_plugin.alignment.remembering import chosen_of
from twin_plugin.alignment.settling import Settling
from twin_plugin.change.earlier import Earlier
from twin_plugin.change.returning import Return
from twin_plugin.jobs.placing import place
from twin_plugin.jobs.reconstructing import Known
from twin_plugin.model.caching import geometry_of
from twin_plugin.model.georeference import georeference_of
from twin_plugin.model.held import read_held
from twin_plugin.model.owner import Owner
from twin_plugin.model.reading import read_ifc


@dataclass(frozen=True)
class Scene:
    """All is in the solver's frame, from which `local_from_solver` leads to the record's less its origin."""

    solution: Solution
    surface: Surface
    landmarks: Landmarks
    recognised: tuple[Array, Array] | None  # places in the earlier inspection, and the same here
    survey: Survey
    local_from_solver: Array
    model_fit: ModelFit | None
    chosen: Chosen | None  # if this run's options settled the place


def open_model(path: Path, earlier: Earlier | None, workspace: Workspace, runner: Runner) -> Owner:
    with runner.step("Reading the model"):
        source = read_ifc(path)
        held = read_held(source)
        geometry = geometry_of(source, workspace, Workspace(earlier.folder) if earlier else None, runner.workers)
        return Owner(source, geometry, georeference_of(source), held)


def build_scene(
    flight: Flight,
    known: Known,
    owner: Owner | None,
    settling: Settling,
    back: Return | None,
    workspace: Workspace,
    runner: Runner,
) -> Scene:
    whole = solve_flight(flight, known.control, known.cameras, workspace, runner, for_model=owner is not None)
    placement, solution = framed(flight, whole, known.control, known.cameras), whole.solution
    picked_from_solver = less_origin(placement.survey.frame, placement.frame_from_solver)
    landmarks, pairs = landmarks_of(solution, workspace, runner), None
    if back:
        with runner.step("Recognising the surface"):
            pairs = back.recognise(landmarks)
    if back and pairs and (lent := back.offer(placement, pairs)):
        placement = framed(flight, whole, known.control, known.cameras, lent)
    surface = known.surface(flight, placement, workspace, runner)
    survey, frame_from_solver, fit = placement.survey.noting(*surface.notes), placement.frame_from_solver, None
    if owner:
        with runner.step("Fitting to the model"):
            found = place(owner, placement, picked_from_solver, surface.photographed, settling, workspace, runner)
        is_rescaled = found.frame.scale_sigma != survey.frame.scale_sigma
        advice = [words for words in survey.advice if not (is_rescaled and words.startswith(ON_SCALE))]
        survey = survey.model_copy(update={"frame": found.frame, "advice": advice}).noting(*found.notes, *owner.notes())
        frame_from_solver, fit = found.model_from_solver, found.fit
    chosen = chosen_of(solution, frame_from_solver, fit) if fit and settling.kind else None
    return Scene(solution, surface, landmarks, pairs, survey, less_origin(survey.frame, frame_from_solver), fit, chosen)
