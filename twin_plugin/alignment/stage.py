"""Placing the reconstruction in the model: by what the input states, by its surfaces, or by the user's choice."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from schemas.arrays import Array, affine, scale_of, transformed
from schemas.camera import Camera
from schemas.errors import InputError
from schemas.frame import Frame
from schemas.inspection import ModelFit
from schemas.mesh import Mesh
from schemas.runner import Runner
from twin_plugin.alignment.deciding import FIXED, Decision, Finalists, decide
from twin_plugin.alignment.evidence import LEAST_SHARE, Fit
from twin_plugin.alignment.fitting import Prior
from twin_plugin.alignment.guess import Guess
from twin_plugin.alignment.poses import apart_m, levelled, turns_of
from twin_plugin.alignment.samples import samples_of
from twin_plugin.alignment.search import Search
from twin_plugin.alignment.settling import PAIR_FORM, Settling, by_pairs, region_of
from twin_plugin.model.geometry import LocalModel
from twin_plugin.model.owner import Owner

ON_MODEL_M = 0.04
NOTED_MOVE_M = 0.2
UNSOUND_SHARE = 0.25  # with this much on the model, the user's pairs are believed however the rest fits
WORST_MODEL_SCALE_SIGMA, LEAST_MODEL_SCALE_SIGMA = 0.05, 0.001
ELEMENT_RADII = 2.0  # a flight round an element has its middle no further from it than so many of its own radii


@dataclass(frozen=True)
class Alignment:
    frame: Frame
    model_from_solver: Array
    fit: ModelFit
    notes: list[str]


@dataclass(frozen=True)
class Fitter:
    """Poses lead from the samples' frame to the model's, less the origin of `search.model`."""

    owner: Owner
    guess: Guess
    search: Search
    middle_m: Array  # the samples' origin in the guess's level frame

    @classmethod
    def of(cls, owner: Owner, guess: Guess, mesh: Mesh, cameras: list[Camera], runner: Runner) -> "Fitter":
        """The mesh and the cameras are in the solver's frame."""
        pivot_m = transformed(guess.level_from_solver, np.mean([camera.centre for camera in cameras], axis=0))
        near_zero = affine(np.eye(3), -pivot_m) @ guess.level_from_solver
        mesh = mesh.moved(near_zero)
        samples = samples_of(mesh, [camera.moved(near_zero) for camera in cameras])
        middle_m = np.median(samples.standing_m, axis=0)
        model = LocalModel(owner.geometry, np.median(owner.geometry.vertices_m, axis=0))
        on_model_m = float(np.hypot(ON_MODEL_M, mesh.spacing / 2 if np.isfinite(guess.scale_sigma) else 0))
        search = Search(model, samples.less(middle_m), guess.tilt_sigma_rad, guess.scale_sigma, on_model_m, runner)
        return cls(owner, guess, search, pivot_m + middle_m)

    @cached_property
    def samples_from_solver(self) -> Array:
        return affine(np.eye(3), -self.middle_m) @ self.guess.level_from_solver

    @cached_property
    def stated(self) -> Array:
        return affine(np.eye(3), self.middle_m - self.search.model.origin_m)

    def decision(self, settling: Settling, finalists: Finalists = Search.finalists) -> Decision:
        search = self.search
        if hosts := settling.hosts_in(self.owner):
            slack_m = ELEMENT_RADII * search.samples.radius_m * search.scale_groups()[-1][-1]
            search = replace(search, hosts=hosts, region=region_of(search.model, hosts, slack_m))
        return decide(search, self.guess, self.stated, finalists)

    def by_pairs(self, settling: Settling, solver_from_picked: Array) -> Fit:
        """The pairs say roughly where, and hold the directions that the surfaces leave free."""
        search, points_m = self.search, settling.points_m
        source_m = transformed(self.samples_from_solver @ solver_from_picked, points_m[:, 0])
        target_m = points_m[:, 1] - search.model.origin_m
        similarity, sigma_m = by_pairs(source_m, target_m, self.guess)
        pose, scale_sigma = similarity.matrix, np.hypot(similarity.scale_sigma, LEAST_MODEL_SCALE_SIGMA)
        if self.guess.has_firm_scale:
            turn, scale_sigma = pose[:3, :3] / scale_of(pose), FIXED
            pose = affine(turn, target_m.mean(axis=0) - turn @ source_m.mean(axis=0))
        tilt_rad = min(similarity.turn_sigma_rad, self.guess.tilt_sigma_rad)
        sigmas = np.array([*[sigma_m] * 3, *[tilt_rad] * 2, similarity.turn_sigma_rad, scale_sigma])
        [fit] = search.refined(pose[None], 6 * sigma_m, prior=Prior(pose[None], sigmas))
        if fit.share < (LEAST_SHARE if fit.is_sound else UNSOUND_SHARE):
            raise InputError(
                f"--pair puts the photographed surface where {self.owner.source.path} has none like it. "
                "Check the points, and give the model's in its world coordinates, in metres."
            )
        return fit

    def at_own_scale(self, fit: Fit) -> Fit:
        """The search lets even a firm scale give a little, so that its error hides no place. The result must not."""
        if not self.guess.has_firm_scale or abs(scale_of(fit.pose) - 1) < FIXED:
            return fit
        prior = self.search.prior_round(fit.pose[None])
        start = affine(fit.pose[:3, :3] / scale_of(fit.pose), fit.pose[:3, 3])
        prior = Prior(levelled(start[None]), np.r_[prior.sigmas[:6], FIXED])
        return self.search.refined(start[None], 3 * self.search.on_model_m, prior=prior)[0]

    def frame_of(self, fit: Fit, frame: Frame) -> Frame:
        placed, sigma = frame.model_copy(update={"kind": "model", "crs": None}), float(np.sqrt(fit.covariance[6, 6]))
        if frame.kind == "unscaled" and sigma > WORST_MODEL_SCALE_SIGMA:
            raise InputError(
                f"The photos have no scale, and this place in {self.owner.source.path} gives none. "
                f"Give three points as {PAIR_FORM} instead."
            )
        if not self.guess.has_firm_scale and sigma < self.guess.scale_sigma / 2:
            sigma = round(float(np.hypot(sigma, max(LEAST_MODEL_SCALE_SIGMA, self.owner.scale_sigma))), 4)
            placed = placed.model_copy(update={"scale_source": "model", "scale_sigma": sigma})
        return placed.around(self.search.model.origin_m + fit.pose[:3, 3])

    def notes_on(self, fit: Fit, moved_m: float | None, is_chosen: bool) -> Iterator[str]:
        shift_m, turn_deg = (fit.pose - self.stated)[:3, 3], np.degrees(turns_of(fit.pose[None])[0])
        if moved_m is not None and moved_m > NOTED_MOVE_M:
            yield (
                f"The flight lies {np.linalg.norm(shift_m[:2]):,.2f} m across, {shift_m[2]:+.2f} m in height and "
                f"{turn_deg:+.1f} degrees round from its stated place in the model."
            )
        if not fit.is_sound:
            yield "Little of the photographed surface fits the model. Check the model, and the cracks' hosts."
        if is_chosen and fit.sigma_m > NOTED_MOVE_M:
            yield f"The surface can slide along the model, so the cracks may be metres off. Use {PAIR_FORM}."

    def alignment(self, fit: Fit, frame: Frame, settling: Settling, is_as_stated: bool) -> Alignment:
        fit, source = self.at_own_scale(fit), self.guess.source
        moved_m = round(apart_m(fit.pose, self.stated, fit.samples.standing_m), 4) if source else None
        is_overruled = self.guess.is_surveyed and (moved_m or 0) > NOTED_MOVE_M
        placed_by = (source if is_as_stated and not is_overruled else None) or "surfaces"
        model_fit = ModelFit(
            placed_by=settling.kind or placed_by,
            moved_m=moved_m,
            sigma_m=round(max(fit.sigma_m, self.guess.sigma_m if self.guess.is_surveyed else 0), 4),
            rms_m=round(fit.rms_m, 4),
            share_on_model=round(fit.share, 3),
            project_guid=self.owner.source.project.GlobalId,
        )
        model_from_solver = affine(np.eye(3), self.search.model.origin_m) @ fit.pose @ self.samples_from_solver
        notes = list(self.notes_on(fit, moved_m, settling.candidate is not None))
        return Alignment(self.frame_of(fit, frame), model_from_solver, model_fit, notes)
