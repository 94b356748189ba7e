"""The final bundle adjustment: tie points, and all else that is known, each with its own error.

COLMAP's residuals are in pixels, so every other one is scaled to the error of a tie point.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyceres
import pycolmap
from pycolmap import cost_functions
from scipy.spatial.transform import Rotation

from reconstruction.cameras.features import pixel_px
from reconstruction.cameras.lenses import as_opencv, lens_prior
from reconstruction.placement.satellites import fit_to_fixes
from reconstruction.placement.upright import GIMBALS_AGREE_RAD, displayed_axes, map_from_camera
from reconstruction.solution import Solution
from schemas.arrays import Array, transformed
from schemas.photos import Photo

OUTLIER_PX = 2.5  # at the size at which features were found
TIE_ERRORS, LEAST_TIE_PX = 1.5, 0.15  # a tie point errs by more than its residuals, which the fit has flattered
POSITION_WEIGHT = 2.0  # along a strip of parallel photos, the faults that all tie points share would outweigh them
LEAST_GIMBAL_SIGMA_RAD = np.radians(0.5)  # between the photos of one flight. What they are all off by does not count
MOST_BEND_RAD = np.radians(45)
ROBUST_SIGMAS = 3.0  # beyond this a pose pulls no harder, and a control point less and less
FEWEST_PRIORS = 4  # fewer positions say nothing of the flight's shape
UNBOUND = 1e6


@dataclass(frozen=True)
class Anchor:
    """A surveyed point in the solver's frame, and its marks on the photos' stored grids."""

    position: Array
    sigma: float
    start: Array
    marks_px: Sequence[tuple[str, Array]]
    mark_sigma_px: float


Term = tuple[pyceres.CostFunction, list[Array]]


def pose_of(image: pycolmap.Image) -> Array:
    assert image.frame is not None
    assert image.frame.rig_from_world is not None
    return image.frame.rig_from_world.params


def position_terms(solution: Solution, images: dict[str, pycolmap.Image], tie_px: float) -> Iterator[Term]:
    """They keep a long flight from bending."""
    fit = fit_to_fixes(solution.photos, solution.cameras)
    if fit and len(fit.names) >= FEWEST_PRIORS and fit.similarity.scale_sigma < 0.1:
        solver_from_map = np.linalg.inv(fit.similarity.matrix)
        for name, position_m, sigma_m in zip(fit.names, fit.positions_m, fit.sigmas_m, strict=True):
            root = solver_from_map[:3, :3] * sigma_m / tie_px
            cost = cost_functions.AbsolutePosePositionPriorCost(root @ root.T, transformed(solver_from_map, position_m))
            yield cost, [pose_of(images[name])]


def gimbal_terms(solution: Solution, images: dict[str, pycolmap.Image], tie_px: float) -> Iterator[Term]:
    """They keep a flat wall flat: a lens's distortion can pass for a dome only if the cameras turn along it."""
    stated = {name: map_from_camera(photo.gimbal) for name, photo in solution.photos.items() if photo.gimbal}
    stated = {name: turn @ displayed_axes(solution.cameras[name]) for name, turn in stated.items()}
    stated = {name: turn for name, turn in stated.items() if np.linalg.det(turn) > 0}  # not of a mirrored photo
    if len(stated) < FEWEST_PRIORS:
        return
    votes = Rotation.from_matrix(list(stated.values()))
    # Against the photo before and the one after: the model may still be so bent that its ends disagree.
    steps_agree = (votes[1:] * votes[:-1].inv()).magnitude() < GIMBALS_AGREE_RAD
    near_mean = (votes * votes.mean().inv()).magnitude() < MOST_BEND_RAD
    agree = (np.r_[steps_agree, False] | np.r_[False, steps_agree]) & near_mean
    if agree.mean() < 0.8:
        return
    map_from_solver = votes[agree].mean().as_matrix()
    steps_rad = np.diff((votes[agree] * votes[agree].mean().inv()).as_rotvec(), axis=0)
    sigmas_rad = np.maximum(steps_rad.std(axis=0) / np.sqrt(2), LEAST_GIMBAL_SIGMA_RAD)  # about east, north and up
    for name in np.array(list(stated))[agree].tolist():
        camera = solution.cameras[name]
        rotation = camera.rotation @ stated[name].T @ map_from_solver
        root = rotation @ map_from_solver.T * sigmas_rad / tie_px
        covariance = np.eye(6) * (UNBOUND * np.ptp(solution.centres)) ** 2
        covariance[:3, :3] = root @ root.T
        pose = pycolmap.Rigid3d(pycolmap.Rotation3d(rotation), -rotation @ camera.centre)
        yield cost_functions.AbsolutePosePriorCost(covariance, pose), [pose_of(images[name])]


def anchor_terms(anchor: Anchor, images: dict[str, pycolmap.Image], tie_px: float) -> Iterator[Term]:
    point = anchor.start.copy()
    yield pyceres.factors.NormalPrior(anchor.position, np.eye(3) * (anchor.sigma / tie_px) ** 2), [point]
    for name, mark_px in anchor.marks_px:
        lens = images[name].camera
        assert lens is not None
        cost = cost_functions.ReprojErrorCost(lens.model, np.eye(2) * (anchor.mark_sigma_px / tie_px) ** 2, mark_px)
        yield cost, [point, pose_of(images[name]), lens.params]


def lens_term(lens: pycolmap.Camera, photo: Photo, tie_px: float) -> Term:
    expected, covariance = lens_prior(photo)
    return pyceres.factors.NormalPrior(expected, covariance / tie_px**2), [lens.params]


def solved(solution: Solution, anchors: Sequence[Anchor]) -> Solution:
    model, feature_px = pycolmap.Reconstruction(solution.model), pixel_px(solution.photos.values())
    model.update_point_3d_errors()
    tie_px = float(np.clip(TIE_ERRORS * model.compute_mean_reprojection_error(), LEAST_TIE_PX * feature_px, feature_px))
    images = {image.name: image for image in model.images.values() if image.has_pose}
    options, config = pycolmap.BundleAdjustmentOptions(print_summary=False), pycolmap.BundleAdjustmentConfig()
    options.refine_principal_point = True
    options.ceres.solver_options.num_threads = 1  # as in the mapper, so that every run gives the same
    options.ceres.loss_function_type, options.ceres.loss_function_scale = pycolmap.LossFunctionType.CAUCHY, feature_px
    options.ceres.solver_options.max_num_iterations, options.ceres.solver_options.function_tolerance = 40, 2e-5
    options.ceres.solver_options.initial_trust_region_radius = 1e7  # it starts near the end, along flat valleys
    for image in images.values():
        config.add_image(image.image_id)
    examples = {image.camera_id: solution.photos[name] for name, image in images.items()}
    for camera_id in examples:
        as_opencv(model.camera(camera_id))
    adjuster = pycolmap.create_default_ceres_bundle_adjuster(options, config, model)

    terms = [*position_terms(solution, images, POSITION_WEIGHT * tie_px), *gimbal_terms(solution, images, tie_px)]
    terms = [(cost, blocks) for cost, blocks in terms if adjuster.problem.has_parameter_block(blocks[0])]
    marks = [term for anchor in anchors for term in anchor_terms(anchor, images, feature_px)]
    lenses = [lens_term(model.camera(camera_id), photo, tie_px) for camera_id, photo in examples.items()]
    losses = (pyceres.HuberLoss(ROBUST_SIGMAS * tie_px), pyceres.CauchyLoss(ROBUST_SIGMAS * feature_px), None)
    # Ceres only borrows the terms and losses, so they are held until it is done.
    for own, robust in zip((terms, marks, lenses), losses, strict=True):
        for cost, blocks in own:
            adjuster.problem.add_residual_block(cost, robust, blocks)
    adjuster.solve()
    pycolmap.ObservationManager(model).filter_all_points3D(OUTLIER_PX * feature_px, 1.0)
    model.update_point_3d_errors()
    return Solution.of(model, solution.photos.values())


def adjusted(solution: Solution, anchors: Sequence[Anchor] = ()) -> Solution:
    """To convergence, in about the same frame, and without the observations that still miss.

    Only afterwards does it show whether positions that disagreed were wrong, or the model was bent.
    """
    result = solved(solution, anchors)
    if (fit := fit_to_fixes(result.photos, result.cameras)) and not fit.sound:
        unplaced = {name: replace(photo, fix=None) for name, photo in solution.photos.items()}
        return replace(solved(replace(solution, photos=unplaced), anchors), photos=solution.photos)
    return result
