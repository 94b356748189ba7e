"""Projection, votes and merging on a flat wall at y = 0, with exact lines in the place of the detector's."""

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from detection.drawing import crack_path
from reconstruction.raycasting import Raycaster
from schemas.detections import Branch2D, Crack2D
from schemas.mesh import Mesh
from schemas.polylines import length_of, resampled
from tests.helpers import camera_at
from twin_plugin.cracks.sightings import Shot
from twin_plugin.cracks.stage import fuse_cracks
from twin_plugin.cracks.viewing import Skin

WALL = trimesh.creation.box(bounds=((-4, 0, -2), (4, 1, 2)))
ROWS = [camera_at((x, -1.5, z), (x, 0, 0)) for x in (-0.6, -0.2, 0.2, 0.6) for z in (-0.3, 0.3)]
OVERVIEWS = [camera_at((x, -9, 1), (0, 0, 0)) for x in (-2, -1, 0, 1, 2)]


def crack(start, heading, length_m, seed=0):
    x, z = (
        start + crack_path(np.random.default_rng(seed), np.zeros(2), heading, int(1000 * length_m), 0.3, 6) / 1000
    ).T
    return np.column_stack([x, np.zeros_like(x), z])


def shot_of(camera, lines, width_px=1.0, sharp=True):
    found = []
    for line in lines:
        points_px = camera.project(line)
        if len(points_px := points_px[np.isfinite(points_px[:, 0])]) > 20:
            points_px = resampled(points_px, 2)
            widths = {"width_px": [width_px] * len(points_px), "width_sigma_px": [0.2] * len(points_px)}
            found.append(
                Crack2D(confidence=0.9, branches=[Branch2D(points_px=points_px.tolist(), width_below_px=0.6, **widths)])
            )
    return Shot(str(camera.centre), camera, found, sharp)


@pytest.fixture
def fuse(runner):
    def run(shots, mesh=WALL, scale_sigma=0.0, slack_m=0.005, element_at=None):
        return fuse_cracks(
            shots, Skin(Raycaster(mesh.vertices, mesh.faces), slack_m), scale_sigma, runner, element_at
        ).cracks

    return run


def test_a_crack_through_many_photos_is_one_line(fuse):
    true = crack((-1.2, 0), 0, 2.5)
    [found] = fuse([shot_of(camera, [true]) for camera in ROWS])
    [line] = found.lines
    assert (found.confirmed, len(found.photos)) == (True, 8)
    assert KDTree(true).query(line.points)[0].max() < 0.002
    assert length_of(line.points) == pytest.approx(2.5, rel=0.03)


def test_neighbours_stay_two_and_a_fork_stays_one(fuse):
    trunk = crack((0, -0.3), 1.5, 0.6)
    lines = [trunk, crack(trunk[300, [0, 2]], 0.4, 0.25, seed=1), trunk - (0.03, 0, 0)]
    assert [len(found.lines) for found in fuse([shot_of(camera, lines) for camera in ROWS])] == [3, 1]


def test_a_short_gap_is_bridged_and_a_long_one_is_not(fuse):
    true = crack((-0.3, 0), 0, 0.6)
    assert len(fuse([shot_of(camera, [true[:285], true[315:]]) for camera in ROWS])) == 1
    assert len(fuse([shot_of(camera, [true[:200], true[400:]]) for camera in ROWS])) == 2


def test_a_crack_that_ends_short_of_another_is_not_joined_to_it(fuse):
    lines = [np.linspace((0, 0, -0.3), (0, 0, 0.3), 600), crack((0.045, 0), 0, 0.3, seed=1)]
    assert len(fuse([shot_of(camera, lines) for camera in ROWS])) == 2


def test_a_line_that_other_views_deny_is_no_crack(fuse):
    assert fuse([shot_of(ROWS[2], [crack((0, -0.2), 1.5, 0.4)]), *(shot_of(camera, []) for camera in ROWS[3:])]) == []


def test_a_level_cable_is_no_crack_though_each_row_of_photos_agrees_on_it(fuse):
    cable = np.linspace((-0.5, -0.06, 0), (0.5, -0.06, 0), 500)
    assert fuse([shot_of(camera, [cable]) for camera in ROWS]) == []


def test_overviews_and_blurred_photos_do_not_veto_a_close_up(fuse):
    others = [*(shot_of(camera, []) for camera in OVERVIEWS), shot_of(ROWS[3], [], sharp=False)]
    [found] = fuse([shot_of(ROWS[2], [crack((0, -0.2), 1.5, 0.4)]), *others])
    assert not found.confirmed
    assert len(found.photos) == 1


def test_views_that_are_hidden_have_no_vote(fuse):
    screen = trimesh.creation.box(bounds=((0.15, -0.8, -1), (1, -0.79, 1)))
    shots = [shot_of(ROWS[2], [crack((0, -0.2), 1.5, 0.4)]), *(shot_of(camera, []) for camera in ROWS[6:])]
    assert fuse(shots) == []
    assert len(fuse(shots, WALL + screen)) == 1


def test_no_crack_lies_over_a_hole(fuse):
    halves = trimesh.creation.box(bounds=((-4, 0, -2), (-0.03, 1e-4, 2))) + trimesh.creation.box(
        bounds=((0.03, 0, -2), (4, 1e-4, 2))
    )
    found = fuse([shot_of(camera, [crack((-0.3, 0), 0, 0.6)]) for camera in ROWS], halves)
    assert len(found) == 2


def test_widths_allow_for_distance_slant_and_the_scale(fuse):
    upright, slanted = (
        np.linspace((0, 0, -0.1), (0, 0, 0.1), 200),
        camera_at((2 * np.sin(1), -2 * np.cos(1), 0), (0, 0, 0)),
    )
    [exact], [doubtful] = (fuse([shot_of(slanted, [upright], width_px=2)], scale_sigma=sigma) for sigma in (0, 0.3))
    assert exact.widest[0] == pytest.approx(2 * 2 / 1400 / np.cos(1), rel=0.02)
    assert doubtful.widest[1] == pytest.approx(np.hypot(exact.widest[1], 0.3 * exact.widest[0]), rel=0.01)


def test_too_fine_gives_a_bound_and_blurred_gives_nothing(fuse):
    lines = [crack((0, -0.2), 1.5, 0.4)]
    [fine] = fuse([shot_of(camera, lines, width_px=None) for camera in ROWS])
    [blurred] = fuse([shot_of(camera, lines, sharp=False) for camera in ROWS])
    assert (fine.widest, fine.width_below) == (None, pytest.approx(0.6 * 1.55 / 1400, rel=0.1))
    assert (blurred.widest, blurred.width_below) == (None, None)


def test_a_rough_mesh_does_not_move_a_crack(fuse):
    rough = WALL.subdivide_to_size(0.08)
    rough.vertices[:, 1] += 0.01 + 0.012 * np.sin(7 * rough.vertices[:, 0] + 5 * rough.vertices[:, 2])
    ties = np.random.default_rng(0).uniform(-1, 1, (500, 3)) * (1, 0, 1)
    slack_m = Skin.of(Mesh(rough.vertices, rough.faces, None, 0.005), ties).slack
    trunk = crack((0, -0.3), 1.5, 0.6)
    lines = [trunk, trunk - (0.04, 0, 0), crack((0.25, 0.1), 0, 0.5, seed=2)]
    found = fuse([shot_of(camera, lines) for camera in ROWS], rough, slack_m=slack_m)
    off_m = KDTree(np.vstack(lines)).query(np.vstack([line.points for one in found for line in one.lines]))[0]
    assert (len(found), slack_m) == (3, pytest.approx(0.02, abs=0.003))
    assert np.quantile(off_m, 0.95) < 0.001


def test_a_wire_just_off_the_wall_is_no_crack_though_all_views_agree_on_it(fuse):
    wavy = crack((0, -0.2), 1.5, 0.4)
    assert fuse([shot_of(camera, [wavy - (0, 0.011, 0)]) for camera in ROWS]) == []
    assert len(fuse([shot_of(camera, [wavy - (0, 0.002, 0)]) for camera in ROWS])) == 1


def test_a_straight_line_on_a_joint_or_a_step_is_no_crack_but_a_wandering_one_is(fuse):
    straight = np.linspace((0, 0, -0.3), (0, 0, 0.3), 600)
    wandering = straight + np.outer(np.sin(np.arange(600) / 6), (0.003, 0, 0))
    stepped = WALL + trimesh.creation.box(bounds=((0.004, -0.005, -2), (4, 0, 2)))

    def halves(points, normals):
        return (points[:, 0] > 0.01).astype(int)

    def count(line, **options):
        return len(fuse([shot_of(camera, [line]) for camera in ROWS], **options))

    assert [count(straight), count(straight, element_at=halves), count(straight, mesh=stepped)] == [1, 0, 0]
    assert [count(wandering, element_at=halves), count(wandering, mesh=stepped)] == [1, 1]


def test_one_views_rung_does_not_join_neighbours(fuse):
    trunk = crack((0, -0.3), 1.5, 0.6)
    twin = trunk - (0.025, 0, 0)
    hooked = np.vstack([trunk[:300], np.linspace(trunk[300], twin[300], 25), twin[300:]])
    assert len(fuse([shot_of(ROWS[2], [hooked]), *(shot_of(camera, [trunk, twin]) for camera in ROWS[3:])])) == 2


def test_near_views_set_the_width_and_more_of_them_narrow_its_sigma(fuse):
    lines = [crack((0, -0.2), 1.5, 0.4)]
    [one], [six] = (fuse([shot_of(camera, lines) for camera in ROWS[2:stop]]) for stop in (3, 8))
    [mixed] = fuse([shot_of(ROWS[2], lines), *(shot_of(camera, lines, width_px=0.5) for camera in OVERVIEWS[:2])])
    assert 0.7 < six.widest[1] / six.widest[0] / (one.widest[1] / one.widest[0]) < 0.85
    assert mixed.widest[0] == pytest.approx(one.widest[0], rel=0.12)
