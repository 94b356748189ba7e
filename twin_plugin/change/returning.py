"""A flight's way back to the earlier inspection: the frame that it may borrow, and how the two are laid together."""

from dataclasses import dataclass, field

import numpy as np

from reconstruction.landmarks import Landmarks, recognised
from reconstruction.placement.frames import LEAST_SCALE_SIGMA, Framing
from reconstruction.placement.similarity import fit_similarity, robust_similarity
from reconstruction.placement.stage import Placement
from schemas.arrays import Array, affine, scale_of, transformed
from schemas.errors import InputError
from schemas.frame import CameraFit, Frame
from schemas.inspection import ModelFit
from twin_plugin.alignment.guess import PRECISE_M
from twin_plugin.change.earlier import Earlier
from twin_plugin.change.registration import Registration, by_frame, by_texture, stated_motion
from twin_plugin.cracks.lines import Measured, all_points
from twin_plugin.model.owner import Owner
from twin_plugin.recording import structure_id_of

ROUGH_SOURCES = (None, "gps", "cameras")
POORER_AT_MOST = 1.5  # one scale for a whole history is worth more than a slightly better one
INDEPENDENT_LANDMARKS = 8  # a reconstruction bends as a whole
MODEL_ERROR_M, MAP_SIGMAS = 0.03, 2
LOOK_ALIKE_M = 2.0  # across: heights may differ by a datum
SAME_SITE_M = 2000


@dataclass(frozen=True)
class Return:
    earlier: Earlier
    owner: Owner | None
    notes: list[str] = field(default_factory=list)

    @property
    def is_in_this_model(self) -> bool:
        before = self.earlier.inspection
        if before.frame.kind != "model" or self.owner is None:
            return False
        guid = self.owner.source.project.GlobalId
        is_fitted = before.model_fit is not None and before.model_fit.project_guid == guid
        return self.earlier.is_held or is_fitted or before.structure_id == structure_id_of(guid)

    def recognise(self, landmarks: Landmarks) -> tuple[Array, Array] | None:
        return recognised(self.earlier.left.landmarks, landmarks)

    def should_lend(self, own: Frame, lent: Framing, reach_m: float) -> bool:
        """Whether the earlier frame is the better one, for a flight that reaches so far from what was recognised."""
        before, is_rough = self.earlier.inspection.frame, own.scale_source in ROUGH_SOURCES
        fits_by_map = own.kind == "map" and not is_rough and self.owner and self.owner.georeference
        if self.is_in_this_model and own.kind != "model" and not fits_by_map:
            return True
        serves = self.is_in_this_model or before.kind == "map" or (is_rough and not self.owner)
        if not serves or before.kind == "unscaled" or own.scale_source == "control":
            return False
        is_as_good = (before.scale_sigma or 0) <= POORER_AT_MOST * (own.scale_sigma or 1)
        return is_as_good and (is_rough or lent.turn_sigma_rad * reach_m < MODEL_ERROR_M)

    def lent(self, pairs: tuple[Array, Array]) -> Framing:
        """The earlier frame, from places that were recognised in the solver's."""
        (before, now), inspection = pairs, self.earlier.inspection
        similarity, off = robust_similarity(now, before)
        sigma = np.full(len(now), np.median(off) * np.sqrt(len(now) / INDEPENDENT_LANDMARKS) + 1e-9)
        known = fit_similarity(now, before, sigma)
        scale_sigma = np.hypot(inspection.frame.scale_sigma or LEAST_SCALE_SIGMA, known.scale_sigma)
        frame = inspection.frame.model_copy(update={"scale_source": "previous", "scale_sigma": round(scale_sigma, 4)})
        sigma_m = inspection.camera_fit.placement_sigma_m if inspection.camera_fit else None
        return Framing(
            frame, affine(np.eye(3), np.array(frame.origin_m)) @ similarity.matrix, known.turn_sigma_rad, sigma_m
        )

    def offer(self, placement: Placement, pairs: tuple[Array, Array]) -> Framing | None:
        """The earlier frame, if this flight should take it."""
        lent, reach = self.lent(pairs), np.linalg.norm(placement.solution.centres - pairs[1].mean(axis=0), axis=1).max()
        return lent if self.should_lend(placement.survey.frame, lent, reach * scale_of(lent.matrix)) else None

    def frames_error_m(self, frame: Frame, fit: CameraFit, model_fit: ModelFit | None) -> float | None:
        """How well the two frames agree, if they are the same and precise."""
        before = self.earlier.inspection
        if self.is_in_this_model and frame.kind == "model":
            is_loose = any((own.sigma_m or 0) > PRECISE_M for own in (before.model_fit, model_fit) if own)
            has_moved = frame.scale_source == "previous" and model_fit and (model_fit.moved_m or 0) > PRECISE_M
            return None if is_loose or has_moved else MODEL_ERROR_M
        sigmas_m = np.array([own and own.placement_sigma_m for own in (before.camera_fit, fit)], float)
        if before.frame.kind == frame.kind == "map" and sigmas_m.max() < PRECISE_M:
            return max(MODEL_ERROR_M, MAP_SIGMAS * float(np.hypot(*sigmas_m)))
        return None

    def register(
        self,
        pairs: tuple[Array, Array] | None,
        frame: Frame,
        fit: CameraFit,
        model_fit: ModelFit | None,
        cracks: list[Measured],
        middle: Array,
        pixel: float,
    ) -> Registration:
        """`pairs` and `middle` are in this frame, less its origin."""
        earlier, error_m = self.earlier, self.frames_error_m(frame, fit, model_fit)
        before, now = all_points(earlier.cracks), all_points(cracks)
        near = np.median(pairs[0] if pairs else before if len(before) else earlier.left.coverage.points, axis=0)
        stated = stated_motion(earlier.inspection.frame, frame, near)
        if pairs:
            apart_m = np.median(np.linalg.norm((transformed(stated, pairs[0]) - pairs[1])[:, :2], axis=1))
            if error_m is None or apart_m < LOOK_ALIKE_M:
                return by_texture(*pairs, pixel)
            self.notes.append(
                f"The surface looks like one in {earlier.folder}, but lies {apart_m:.1f} m from it, and was taken for "
                "another. If it is the same, one of the two flights is in the wrong place: check their positions."
            )
        elif error_m is None or (frame.crs and np.linalg.norm(transformed(stated, near) - middle) > SAME_SITE_M):
            cause, remedy = "no surface of it is recognised", "give both inspections control points"
            if not earlier.has_revisit:
                cause, remedy = "it has no revisit.npz", "run its command again"
            if earlier.is_held and error_m is None:
                raise InputError(
                    f"This flight or the last is placed too loosely in {earlier.folder} to compare their cracks. "
                    "Place it with --pair, or give --previous the last inspection's folder. The finished work is kept."
                )
            raise InputError(
                f"This flight cannot be laid onto {earlier.folder}: {cause}, and the two are not placed in one "
                f"model or, by RTK or control points, on one site. Check --previous. If it is right, {remedy}, "
                "or leave it out. The finished work is kept."
            )
        elif earlier.has_revisit:
            self.notes.append(
                f"No surface of {earlier.folder} was recognised, so the two were laid together by their coordinates."
            )
        return by_frame(stated, error_m, before, now, pixel)
