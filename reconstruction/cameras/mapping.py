"""COLMAP's incremental mapper, set for speed."""

from itertools import count
from pathlib import Path

import pycolmap

from reconstruction.cameras.features import pixel_px
from reconstruction.cameras.linking import Graph
from schemas.runner import Runner

FEWEST_POINTS = 50
MOST_PARTS = 500

Models = list[pycolmap.Reconstruction]


def mapper_options(graph: Graph) -> pycolmap.IncrementalPipelineOptions:
    """A factory's calibration stays as it is until the final adjustment."""
    options = pycolmap.IncrementalPipelineOptions(
        min_model_size=2,
        max_num_models=MOST_PARTS,
        max_model_overlap=8,
        structure_less_registration_fallback=False,  # on a few chance matches it gives a wrong scale
        extract_colors=False,
        random_seed=0,
        num_threads=1,  # more would add up in an order of their own, and no two runs would agree
        constant_cameras={s.lens.camera_id for p, s in zip(graph.photos, graph.sides, strict=True) if p.calibration},
        # The final adjustment converges, so those on the way need only keep the model in shape.
        ba_local_max_num_iterations=3,
        ba_local_max_refinements=1,
        ba_global_max_num_iterations=8,
        ba_global_max_refinements=1,
        ba_global_frames_ratio=1.5,
        ba_global_points_ratio=1.8,
        ba_global_function_tolerance=1e-3,
    )
    options.mapper.ba_local_num_images = 4
    options.mapper.filter_max_reproj_error *= max(1.0, pixel_px(graph.photos) / 2)
    options.triangulation.ignore_two_view_tracks = len(graph.photos) > 3
    return options


def map_photos(database: Path, options: pycolmap.IncrementalPipelineOptions, total: int, runner: Runner) -> Models:
    """The groups of photos that hang together. They may share some."""
    placed = count(3)
    runner.progress("Placing cameras", 0, total)
    models = pycolmap.incremental_mapping(
        database,
        database.parent,
        database.parent / "models",
        options,
        next_image_callback=lambda: runner.progress("Placing cameras", min(next(placed), total - 1), total),
    )
    runner.progress("Placing cameras", total, total)
    return [model for model in models.values() if model.num_points3D() >= FEWEST_POINTS]
