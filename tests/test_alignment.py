"""Placing a surface in the demo's model, from a stated place that is more or less wrong, or from none."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from schemas.arrays import affine, transformed
from schemas.errors import InputError
from schemas.frame import Frame
from schemas.mesh import Mesh
from tests import views
from tests.helpers import camera_at, line_between
from twin_plugin.alignment.guess import Guess
from twin_plugin.alignment.poses import changed, changes_from
from twin_plugin.alignment.settling import Settling, pair_of
from twin_plugin.alignment.stage import Fitter
from twin_plugin.demo_flight.structure import BOXES
from twin_plugin.model.geometry import LocalModel, tessellate
from twin_plugin.model.hosts import find_hosts
from twin_plugin.model.owner import Owner
from twin_plugin.model.reading import read_ifc

RTK = Guess(np.eye(4), "map_conversion", 0.07, 0.007, 0.007, 0.002, True, False)
GPS = Guess(np.eye(4), "map_conversion", 3.0, 0.1, 0.02, 0.1, False, False)
NO_CONVERSION, NO_SCALE = replace(GPS, source=None), replace(GPS, source=None, scale_sigma=np.inf)
CAMERAS = [camera_at((3 * np.sin(a), -3 * np.cos(a), 1.3), (0, 0, 0.9)) for a in np.arange(0, 6.2, 0.52)]
# The pier looks the same from behind, so the tests that need one answer give it a step on one side.
STEP = trimesh.creation.box(bounds=((0.9, -0.65, 0), (1.7, 0.2, 0.7)))
CORNERS_M = np.array([(-0.85, -0.35, 1.65), (0.85, -0.35, 1.65), (0.9, -0.65, 0.25)])


def photographed(*more, only_front=False, ground_m=2):
    """The outside of the pier and some ground, as specks."""
    bounds = [*((box.low, box.high) for box in BOXES), ((-ground_m, -ground_m, -0.01), (ground_m, ground_m, 0))]
    solids = trimesh.util.concatenate([*(trimesh.creation.box(bounds=each) for each in bounds), *more])
    points, faces = trimesh.sample.sample_surface(solids, 60_000, seed=0)
    outside = points + 0.005 * solids.face_normals[faces]
    kept = ~np.any([box.holds(outside) for box in BOXES], axis=0) & (outside[:, 2] > 0)
    if only_front:
        kept &= (np.abs(points[:, 0]) < 0.3) & (np.abs(points[:, 1] + 0.35) < 1e-6) & (np.abs(points[:, 2] - 0.8) < 0.3)
    shapes = (solids.triangles - solids.triangles_center[:, None]) / np.sqrt(solids.area_faces)[:, None, None]
    specks = points[kept, None] + 0.003 * shapes[faces[kept]]
    return Mesh(specks.reshape(-1, 3), np.arange(3 * kept.sum()).reshape(-1, 3), np.zeros((3 * kept.sum(), 3)), 0.01)


def with_solid(owner, vertices_m, triangles):
    one = owner.geometry
    geometry = replace(
        one,
        hosts=[*one.hosts, one.hosts[0]],
        vertices_m=np.vstack([one.vertices_m, vertices_m]),
        triangles=np.vstack([one.triangles, triangles + len(one.vertices_m)]),
        host_of=np.pad(one.host_of, (0, len(triangles)), constant_values=len(one.hosts)),
        two_sided=np.pad(one.two_sided, (0, len(triangles))),
    )
    return replace(owner, geometry=geometry)


@pytest.fixture(scope="module")
def stepped(owner):
    return with_solid(owner, STEP.vertices, STEP.faces)


@pytest.fixture(scope="module")
def twins(stepped):
    return with_solid(stepped, stepped.geometry.vertices_m + np.array([5, 0, 0]), stepped.geometry.triangles)


def off_by(guess, shift_m, turn_deg=0.0, scale=1.0):
    return replace(guess, level_from_solver=affine(scale * views.turn_of(np.radians(turn_deg)), np.array(shift_m)))


def placed(owner, guess, mesh, runner, settling=None):
    """The decision, and the alignment of its first candidate. The solver's frame is the true one."""
    fitter, settling = Fitter.of(owner, guess, mesh, CAMERAS, runner), settling or Settling()
    decision, frame = fitter.decision(settling), Frame(kind="local" if np.isfinite(guess.scale_sigma) else "unscaled")
    found = decision.candidates and fitter.alignment(decision.candidates[0], frame, settling, decision.is_as_stated)
    return decision, found


def error_m(found):
    return np.abs(transformed(found.model_from_solver, CORNERS_M) - CORNERS_M).max()


@pytest.mark.parametrize(
    ("guess", "placed_by"),
    [
        (off_by(RTK, (0.06, -0.04, 0.05)), "map_conversion"),
        (off_by(RTK, (0.02, 0, 47.3)), "map_conversion"),
        (off_by(RTK, (1.2, 0.4, 0)), "map_conversion"),
        (off_by(RTK, (0, 0, 0), 25), "map_conversion"),
        (off_by(RTK, (30_000, 0, 0), 140), "surfaces"),
        (off_by(replace(RTK, source="previous", is_surveyed=True), (100, 0, 0)), "surfaces"),
    ],
    ids=[
        "rtk",
        "another height datum",
        "a wrong map conversion",
        "a wrong rotation",
        "another site's conversion",
        "moved",
    ],
)
def test_the_surfaces_settle_the_place_and_leave_the_scale(stepped, runner, guess, placed_by):
    decision, found = placed(stepped, guess, photographed(STEP), runner)
    assert (decision.doubt, found.fit.placed_by, found.frame.kind) == (None, placed_by, "model")
    assert (error_m(found) < 0.01, np.linalg.det(found.model_from_solver)) == (True, pytest.approx(1, abs=1e-4))
    assert bool(found.notes) == (found.fit.moved_m > 0.2)


@pytest.mark.parametrize(("guess", "turn_deg", "scale"), [(GPS, 8, 0.85), (NO_CONVERSION, 200, 1.2), (NO_SCALE, 70, 9)])
def test_a_poor_scale_is_the_models(stepped, runner, guess, turn_deg, scale):
    decision, found = placed(stepped, off_by(guess, (2, -3, 14), turn_deg, scale), photographed(STEP), runner)
    assert (decision.doubt, error_m(found) < 0.01) == (None, True)
    assert (found.frame.scale_source, found.frame.scale_sigma < 0.02) == ("model", True)


def test_wide_ground_does_not_pull_an_rtk_flight_onto_a_deck(owner, runner):
    deck = trimesh.creation.box(bounds=((-9, -9, 3), (9, 9, 3.5)))
    bridge = with_solid(owner, deck.vertices, deck.faces)
    decision, found = placed(bridge, off_by(RTK, (0.03, 0, 0)), photographed(ground_m=5), runner)
    assert (decision.doubt, found.fit.moved_m) == (None, pytest.approx(0.03, abs=0.01))


def test_one_flat_wall_keeps_its_rtk_place_and_slides_with_plain_gps(owner, runner):
    wall = photographed(only_front=True)
    decision, found = placed(owner, off_by(RTK, (0.03, 0.04, 0)), wall, runner)
    moved_m = (transformed(found.model_from_solver, wall.vertices) - wall.vertices).mean(axis=0)
    assert (decision.doubt, moved_m) == (None, pytest.approx((0.03, 0, 0), abs=0.004))
    assert placed(owner, off_by(RTK, (0.03, 0.04, 0)), wall, runner, Settling(element="Pier"))[0].doubt is None
    assert placed(owner, off_by(GPS, (1, 1, 0)), wall, runner)[0].doubt == "slides"


def test_identical_piers_are_not_guessed_between_but_rtk_or_an_element_tells(twins, runner):
    mesh, between = photographed(STEP), off_by(GPS, (2.5, 0, 0))
    decision = placed(twins, between, mesh, runner)[0]
    assert (decision.doubt, len(decision.candidates)) == ("several", 2)
    for guess, settling in ((between, Settling(element="pier HEAD")), (off_by(RTK, (0.03, 0, 0)), None)):
        decision, found = placed(twins, guess, mesh, runner, settling)
        assert (decision.doubt, error_m(found) < 0.01) == (None, True)


def test_another_structures_model_is_not_accepted(owner, runner):
    tower = trimesh.creation.cylinder(1.0, segment=((9, 0, 0), (9, 0, 5)))
    each = np.zeros(len(tower.faces), int)
    other = replace(owner.geometry, vertices_m=tower.vertices, triangles=tower.faces, host_of=each, two_sided=each > 0)
    assert placed(replace(owner, geometry=other), NO_CONVERSION, photographed(), runner)[0].doubt in ("nowhere", "poor")


def test_three_careless_pairs_settle_it_and_wrong_ones_are_named(twins, runner):
    fitter = Fitter.of(twins, off_by(NO_CONVERSION, (2, 1, 9), 100, 1.1), photographed(STEP), CAMERAS, runner)

    def by_pairs(targets_m):
        settling = Settling(pairs=np.stack([CORNERS_M, targets_m], axis=1).tolist())
        return fitter.alignment(fitter.by_pairs(settling, np.eye(4)), Frame(kind="local"), settling, False)

    found = by_pairs(CORNERS_M + np.random.default_rng(0).normal(0, 0.03, (3, 3)))
    assert (found.fit.placed_by, error_m(found) < 0.01) == ("pairs", True)
    faults = {"times as far apart": 1000 * CORNERS_M, "tip the flight": CORNERS_M[:, [0, 2, 1]], "none": CORNERS_M + 40}
    faults["number . by"] = CORNERS_M - np.outer((0, 0.5, 0), (0, 0, 1))
    for cause, targets_m in faults.items():
        with pytest.raises(InputError, match=cause):
            by_pairs(targets_m)


@pytest.mark.parametrize("text", ["1,2,3=4,5,6", " (1, 2, 3) = (4, 5.0, +6) ", "1 2 3=4;5;.6e1"])
def test_a_pair_as_people_type_it(text):
    assert pair_of(text).ravel().tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pairs": ["1,5,2,5,3,5=4,5,6"] * 3}, "with decimal points"),
        ({"pairs": ["1,2,3=4,5,6"]}, "three points or more"),
        ({"pairs": ["1,2,3=4,5,6"] * 3, "candidate": 1}, "Leave out --candidate"),
        ({"candidate": 0}, "numbered from 1"),
    ],
)
def test_faulty_choices(options, cause):
    with pytest.raises(InputError, match=cause):
        Settling(**options)


@given(st.lists(st.floats(-1, 1), min_size=14, max_size=14))
def test_a_change_of_pose_is_found_again(values):
    first, second = np.reshape(values, (2, 1, 7))
    start = changed(np.eye(4)[None], first)
    assert changes_from(start, changed(start, second)) == pytest.approx(second, abs=1e-9)


def test_cluttered_views_of_a_real_bridge_are_placed_or_asked_about(shared, runner):
    source = read_ifc(shared / "data/ifc/tekla-concrete-bridge.ifc")
    owner, errors_m = Owner(source, tessellate(source, 2), None), []
    for seed in range(3):
        view = views.view_of(owner.geometry, np.random.default_rng(seed))
        fitter, decision = views.decided(owner, view, runner)
        if not decision.doubt:
            errors_m.append(views.error_m(view, decision.candidates[0].pose @ fitter.samples_from_solver))
    assert (len(errors_m) >= 2, max(errors_m) < 0.03) == (True, True)


def test_hosts_are_ranked_by_length_and_the_ground_has_none(owner):
    def hosting(start, end, normal):
        return find_hosts(LocalModel(owner.geometry, np.zeros(3)), [line_between(start, end, normal=normal)], 0.005)

    sunk = hosting((0, -0.33, 1.1), (0, -0.33, 1.6), (0, -1, 0))
    assert [owner.geometry.hosts[host].name for host in sunk.hosts] == ["Pier head", "Pier"]
    assert sunk.offsets_m[0] == pytest.approx(-0.02, abs=1e-4)
    assert hosting((0, -0.65, 0), (0, -1.5, 0), (0, 0, 1)).hosts == []
