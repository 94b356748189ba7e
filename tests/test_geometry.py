import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from schemas.arrays import affine, transformed
from schemas.branching import edges_of, networks, trace_branches, without_spurs
from schemas.polylines import length_of, resampled, smoothed
from tests.helpers import camera_at

seeds = st.integers(0, 10_000)


@given(seeds, st.sampled_from([1, 3, 6, 8]), st.floats(-0.15, 0.1))
def test_a_ray_projects_back_to_its_pixel(seed, orientation, k1):
    rng = np.random.default_rng(seed)
    camera = camera_at(rng.normal(0, 5, 3), rng.normal(0, 5, 3), orientation, (k1, 0.02, 0.001, -0.001))
    points_px = rng.uniform(0.01, 0.99, (20, 2)) * camera.size_px
    points = camera.centre + rng.uniform(1, 50, (20, 1)) * camera.rays(points_px)
    assert camera.project(points) == pytest.approx(points_px, abs=0.01)
    similarity = affine(3 * Rotation.random(rng=rng).as_matrix(), rng.normal(0, 1e5, 3))
    assert camera.moved(similarity).project(transformed(similarity, points)) == pytest.approx(points_px, abs=0.01)


def test_points_behind_or_far_beside_the_camera_are_in_no_photo():
    camera = camera_at((0, 0, 0), (0, 1, 0), distortion=(-0.1, 0, 0, 0))
    folded_back = (3.1, 1, 0)  # where this lens's polynomial returns to the middle of the photo
    assert np.isnan(camera.project(np.array([(0, -1, 0), folded_back]))).all()


@given(st.sets(st.tuples(st.integers(0, 12), st.integers(0, 12)).filter(lambda e: e[0] < e[1]), max_size=25))
def test_branches_hold_each_edge_once(edges):
    branches = trace_branches(np.array(sorted(edges), int).reshape(-1, 2))
    assert sorted(map(tuple, np.sort(edges_of(branches), axis=1).tolist())) == sorted(edges)


def test_a_short_spur_goes_and_a_real_branch_stays():
    points = np.array([(0, 0), (10, 0), (20, 0), (30, 0), (10, 1), (20, 9)], float)
    edges = without_spurs(points, np.array([(0, 1), (1, 2), (2, 3), (1, 4), (2, 5)]), np.full(6, 3))
    [branches] = networks(6, edges)
    assert sorted(length_of(points[branch]) for branch in branches) == [9, 10, 20]


@given(seeds, st.integers(2, 30))
def test_resampling_and_smoothing_keep_the_ends_and_never_lengthen(seed, count):
    points = np.random.default_rng(seed).normal(0, 5, (count, 3))
    for line in (resampled(points, 0.5), smoothed(points, 1.5)):
        assert line[[0, -1]] == pytest.approx(points[[0, -1]])
        assert length_of(line) <= length_of(points) + 1e-9
