"""COLMAP's database and incremental mapper, set for speed, and the final adjustment."""

from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

import numpy as np
import pycolmap

from reconstruction.cameras.features import Features
from reconstruction.cameras.matching import Side
from reconstruction.cameras.pairs import Pair
from schemas.arrays import Array
from schemas.photos import Photo
from schemas.runner import Runner

CENTRE_NEEDS_PHOTOS = 6  # with fewer, a free principal point only soaks up other errors
OUTLIER_PX = 2.5  # at the size at which features were found


def write_database(
    path: Path, photos: Sequence[Photo], sides: Sequence[Side], geometries: Mapping[Pair, pycolmap.TwoViewGeometry]
) -> None:
    """Image ids count the photos from one."""
    with pycolmap.Database.open(path) as database, pycolmap.DatabaseTransaction(database):
        for lens in {side.lens.camera_id: side.lens for side in sides}.values():
            database.write_camera(lens, use_camera_id=True)
        for image_id, (photo, side) in enumerate(zip(photos, sides, strict=True), start=1):
            image = pycolmap.Image(name=photo.name, camera_id=side.lens.camera_id, image_id=image_id)
            database.write_image(image, use_image_id=True)
            database.write_keypoints(image_id, Features.read(side.features).points_px.astype(np.float32))
        for (first, second), geometry in geometries.items():
            database.write_two_view_geometry(first + 1, second + 1, geometry)


def map_photos(
    database: Path, photos: Sequence[Photo], calibrated: set[int], runner: Runner
) -> list[pycolmap.Reconstruction]:
    """The groups of photos that hang together, largest first. The `calibrated` lenses stay as they are."""
    options = pycolmap.IncrementalPipelineOptions(
        min_model_size=2,
        extract_colors=False,
        random_seed=0,
        num_threads=runner.workers,
        constant_cameras=calibrated,
        # The final adjustment converges, so those on the way need only keep the model in shape.
        ba_local_max_num_iterations=4,
        ba_local_max_refinements=1,
        ba_global_max_num_iterations=12,
        ba_global_max_refinements=1,
        ba_global_frames_ratio=1.5,
        ba_global_points_ratio=1.8,
        ba_global_function_tolerance=1e-4,
    )
    options.mapper.ba_local_num_images = 4
    options.triangulation.ignore_two_view_tracks = len(photos) > 3
    placed = count(3)
    runner.progress("Placing cameras", 0, len(photos))
    models = pycolmap.incremental_mapping(
        database,
        database.parent,
        database.parent / "models",
        options,
        next_image_callback=lambda: runner.progress("Placing cameras", min(next(placed), len(photos) - 1), len(photos)),
    )
    runner.progress("Placing cameras", len(photos), len(photos))
    return sorted(models.values(), key=lambda model: -model.num_reg_images())


def position_prior(image: pycolmap.Image, position_m: Array, sigma_m: Array) -> pycolmap.PosePrior:
    prior = pycolmap.PosePrior(position=position_m, position_covariance=np.diag(sigma_m**2))
    prior.corr_data_id, prior.coordinate_system = image.data_id, pycolmap.PosePriorCoordinateSystem.CARTESIAN
    return prior


def adjust(
    model: pycolmap.Reconstruction, calibrated: set[int], priors: Sequence[pycolmap.PosePrior], pixel_px: float
) -> None:
    """Bundle adjustment to convergence. `pixel_px` is the size of a pixel at which features were found.

    A factory's focal length stays: where all cameras lie in one plane, the photos cannot tell it from depth.
    """
    options, config = pycolmap.BundleAdjustmentOptions(print_summary=False), pycolmap.BundleAdjustmentConfig()
    options.refine_focal_length = not calibrated
    options.refine_principal_point = model.num_reg_images() >= CENTRE_NEEDS_PHOTOS * model.num_cameras()
    options.ceres.loss_function_type, options.ceres.loss_function_scale = pycolmap.LossFunctionType.CAUCHY, pixel_px
    options.ceres.solver_options.max_num_iterations, options.ceres.solver_options.function_tolerance = 30, 1e-5
    for image_id in model.reg_image_ids():
        config.add_image(image_id)
    if priors:
        prior_options = pycolmap.PosePriorBundleAdjustmentOptions()
        prior_options.alignment_ransac.random_seed = 0
        prior_options.alignment_ransac.max_error = 1.0  # metres. Wild fixes are gone, and the model may still be bent
        prior_options.ceres.prior_position_loss_function_type = pycolmap.LossFunctionType.SOFT_L1
        pycolmap.create_pose_prior_bundle_adjuster(options, prior_options, config, priors, model).solve()
    else:
        config.fix_gauge(pycolmap.BundleAdjustmentGauge.TWO_CAMS_FROM_WORLD)
        pycolmap.create_default_bundle_adjuster(options, config, model).solve()
    pycolmap.ObservationManager(model).filter_all_points3D(OUTLIER_PX * pixel_px, 1.0)
    model.update_point_3d_errors()
