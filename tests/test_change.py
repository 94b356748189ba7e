"""Cracks followed from one inspection to the next, on a wall at y = 0 that is seen from x = -1 to 3."""

import datetime
import json
import uuid
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import twin_plugin
from reconstruction.landmarks import Landmarks, recognised
from schemas.arrays import affine, transformed
from schemas.assessment import Grading
from schemas.frame import Frame
from schemas.inspection import Inspection
from tests.helpers import crack_from, line_between
from twin_plugin.change.classing import Followed, Visits, follow
from twin_plugin.change.earlier import measured_of
from twin_plugin.change.registration import Registration, by_frame, by_texture
from twin_plugin.change.revisit import Revisit
from twin_plugin.change.widening import difference_of, widenings
from twin_plugin.coverage.mapping import CoverageMap, Sight
from twin_plugin.grading.assessing import Assessor
from twin_plugin.recording import Visit, cracks_of

NOWHERE = np.zeros((0, 3))


def seen(from_x=-1.0, to_x=3.0, pixel_mm=1.0):
    x, z = np.meshgrid(np.arange(from_x, to_x, 0.03), np.arange(-0.3, 1.3, 0.03))
    ones = np.ones(x.size)
    sight = Sight(ones * pixel_mm / 1000, ones * pixel_mm / 1000, ones.astype(int), np.zeros(x.size, int))
    return CoverageMap(
        np.column_stack([x.ravel(), 0 * ones, z.ravel()]), np.outer(ones, (0, -1, 0)), 0.034 * ones, sight
    )


def upright(x, top=0.5, width_mm=2.0, foot=0.0, **options):
    return crack_from(line_between((x, 0, foot), (x, 0, top), width_mm, **options))


def inspect(cracks, coverage=None, earlier=None, glimpses=NOWHERE):
    """The record and what is left for the next time, which is also what `earlier` takes."""
    left, followed = Revisit(Revisit.empty().landmarks, coverage or seen(), glimpses), [Followed(c) for c in cracks]
    if record := earlier and earlier[0]:
        old = Registration("frame", np.eye(4), 0).cracks([measured_of(c, record) for c in record.cracks], 0.001)
        followed = follow(record.cracks, old, cracks, Visits(earlier[1], left, 0.001, ["a.jpg"]))
        left = left.after(earlier[1])
    date = datetime.date(record.date.year + 1 if earlier else 2026, 6, 1)
    visit = Visit(uuid.UUID(int=1), str(date), date, 12.0, Frame(kind="local"), record)
    assessed = Assessor(None, Grading(), 0.005, True).all([c.measured for c in followed], [c.stands for c in followed])
    cracks = cracks_of(followed, assessed, [], visit)
    return Inspection(structure_id=visit.structure_id, date=date, frame=visit.frame, photos=[], cracks=cracks), left


def classes(inspected):
    return {crack.id: crack.change for crack in inspected[0].cracks}


def test_every_class_with_identity_and_history():
    first = inspect([upright(x) for x in (0, 0.2, 0.4, 0.6, 0.8, 1.0, -0.6)], seen(to_x=2))
    later = [upright(0.002), upright(0.2, 0.7), upright(0.4, 0.5, 3), upright(0.6, 0.7, 3), upright(0.8, 0.5, 1)]
    second = inspect([upright(1.4), upright(2.5), *later[::-1]], seen(from_x=-0.3), first)
    assert list(classes(second).values()) == [
        *("unchanged", "longer", "wider", "longer_and_wider", "narrower", "not_found", "not_seen", "new", "first_seen")
    ]
    assert [(c.id, c.ifc_guid) for c in second[0].cracks[:7]] == [(c.id, c.ifc_guid) for c in first[0].cracks]
    grown, gone = second[0].cracks[3], second[0].cracks[5]
    assert [(past.date.year, past.length_m, past.max_width_mm) for past in grown.history] == [
        (2026, 0.5, 2),
        (2027, 0.7, 3),
    ]
    assert (grown.width_change_mm, grown.new_length_m) == pytest.approx((1, 0.19), abs=0.01)
    assert (gone.branches[0].points_m, gone.history[-1].length_m) == (first[0].cracks[5].branches[0].points_m, None)


def test_a_closer_flight_makes_nothing_grow():
    far = inspect([upright(0, pixel_mm=3)], seen(pixel_mm=3))
    trunk, tip = line_between((0, 0, 0), (0, 0, 0.5), 2.2), line_between((0, 0, 0.5), (0, 0, 0.9), 0.7)
    near = inspect([crack_from(trunk, tip), upright(1, width_mm=0.7)], earlier=far)
    assert classes(near) == {"C-0001": "unchanged", "C-0002": "first_seen"}
    far_again = inspect([upright(0, pixel_mm=3)], seen(pixel_mm=3), near)
    assert classes(far_again) == {"C-0001": "unchanged", "C-0002": "not_seen"}
    assert far_again[0].cracks[0].length_m == pytest.approx(0.9, abs=0.03)  # the tip is carried over
    assert [branch.carried_from for branch in far_again[0].cracks[0].branches] == [None, near[0].date]


def test_what_was_glimpsed_or_is_fitful_is_not_new():
    first = inspect([], glimpses=upright(0).lines[0].points)
    second = inspect([upright(0), upright(1, agreement=0.4), upright(2)], earlier=first)
    assert list(classes(second).values()) == ["first_seen", "first_seen", "new"]


def test_identity_survives_splitting_merging_and_coming_back():
    first = inspect([upright(0, 1.0), upright(1, 0.3), upright(1, 1.0, foot=0.45), upright(2)])
    second = inspect([upright(0, 0.45), upright(0, 1.0, foot=0.55), upright(1, 1.0)], earlier=first)
    assert classes(second) == {"C-0001": "unchanged", "C-0003": "longer", "C-0004": "not_found"}
    assert second[0].cracks[1].merged_ids == ["C-0002"]
    third = inspect([], seen(to_x=-0.5), second)
    assert [(crack.change, crack.stands) for crack in third[0].cracks] == [("not_seen", True)] * 2 + [
        ("not_seen", False)
    ]
    fourth = inspect([upright(2), upright(2.5), upright(0, 1.0), upright(1, 1.0)], earlier=third)
    assert classes(fourth) == {"C-0001": "longer", "C-0003": "unchanged", "C-0004": "new", "C-0005": "new"}


def test_a_crack_that_crosses_another_or_runs_beside_it_is_not_it():
    crossing = crack_from(line_between((-0.3, 0, 0.2), (0.3, 0, 0.2), 2))
    second = inspect([crossing, upright(0.03)], earlier=inspect([upright(0)]))
    assert list(classes(second).values()) == ["not_found", "new", "new"]


def test_a_hairline_that_opens_is_wider():
    first = inspect([upright(0, width_mm=None, bound_mm=0.5), upright(1, width_mm=None, bound_mm=0.5)])
    second = inspect([upright(0, width_mm=1.3), upright(1, width_mm=0.4)], earlier=first)
    assert list(classes(second).values()) == ["wider", "unchanged"]


def test_a_bound_is_no_width():
    first = inspect([upright(0, width_mm=0.5), upright(1, width_mm=None, bound_mm=1.3), upright(2)])
    second = inspect(
        [upright(0, width_mm=None, bound_mm=3), upright(1, width_mm=1.2), upright(2, width_mm=None)], earlier=first
    )
    assert [(crack.change, crack.max_width_mm) for crack in second[0].cracks] == [
        ("unchanged", w) for w in (0.5, 1.2, 2)
    ]
    assert [crack.length_m for crack in second[0].cracks] == pytest.approx([0.5] * 3, abs=0.01)
    assert classes(inspect([upright(2, width_mm=5)], earlier=second))["C-0003"] == "wider"


def test_a_part_that_opens_counts_whatever_the_rest_does():
    def two_parts(x, lower_mm, upper_mm, **options):
        return crack_from(
            line_between((x, 0, 0), (x, 0, 0.25), lower_mm), line_between((x, 0, 0.25), (x, 0, 1), upper_mm, **options)
        )

    first = inspect([two_parts(0, 0.5, None, bound_mm=0.6), two_parts(1, 3, 2), upright(2, 1.0)])
    second = inspect([two_parts(0, 0.5, 3), two_parts(1, 4.5, 0.5), upright(2, 0.4)], earlier=first)
    assert list(classes(second).values()) == ["wider", "wider", "unchanged"]
    assert second[0].cracks[2].lost_length_m == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize("between", [{"to_x": -0.5}, {"pixel_mm": 8}])
def test_a_partial_or_coarse_flight_in_between_hides_no_growth(between):
    second = inspect([], seen(**between), inspect([upright(0)]))
    assert list(classes(inspect([upright(0, 1.0), upright(1)], earlier=second)).values()) == ["longer", "new"]


def test_neighbours_that_blur_into_one_line_are_not_gone():
    second = inspect(
        [upright(0.004, pixel_mm=2)], seen(pixel_mm=2), inspect([upright(0, 0.5, 3), upright(0.012, 0.5, 3)])
    )
    assert "not_found" not in classes(second).values()


def test_many_widenings_do_not_hide_each_other():
    more_px = np.linspace(0, 3, 20)
    found = widenings(
        [difference_of(np.array([[1.5], [1.5 + more]]) * np.ones(60), np.ones((2, 60))) for more in more_px]
    )
    assert all(one.is_real for one, more in zip(found, more_px, strict=True) if more >= 1)


@pytest.mark.parametrize(
    "damage",
    [
        {"branches": []},
        {"id": "C-0002"},
        {"branches": [{"points_m": [(0, 0, 0)] * 2, "width_mm": [1], "width_sigma_mm": [1]}]},
    ],
)
def test_a_damaged_record_is_refused(tmp_path, damage):
    record = inspect([upright(0), upright(1)])[0].model_dump(mode="json")
    record["cracks"][0] |= damage
    (tmp_path / "inspection.json").write_text(json.dumps(record))
    with pytest.raises(twin_plugin.InputError, match="is damaged"):
        twin_plugin.load(tmp_path)


@pytest.mark.parametrize("noise_px", [0.12, 0.3])  # as expected, and far more than the sigmas know of
def test_few_of_many_unchanged_cracks_are_called_wider(noise_px):
    rng, more = np.random.default_rng(0), np.r_[np.full(30, max(1, 6 * noise_px)), np.zeros(470)]
    widths = 1.5 + rng.normal(0, 0.15, (500, 2, 60))
    widths[:, 1] += (more + rng.normal(0, noise_px, 500))[:, None]
    wider = np.array(
        [one.is_real and one.by > 0 for one in widenings([difference_of(w, np.ones((2, 60))) for w in widths])]
    )
    assert wider[:30].mean() >= 0.9
    assert wider[30:].mean() <= 0.01


def test_one_stretch_that_opens_is_found():
    widths = np.ones((2, 600))
    widths[1, 100:140] = 2.2
    [found] = widenings([difference_of(widths, np.ones((2, 600)))])
    assert (found.is_real, found.by) == (True, pytest.approx(1.2, abs=0.1))


@settings(max_examples=6)
@given(st.integers(0, 1000), st.floats(0.2, 5))
def test_a_bent_wall_is_recognised_in_any_frame(seed, scale):
    rng = np.random.default_rng(seed)
    wall, looks = rng.uniform(0, 4, (1500, 3)) * (1, 0.001, 0.5), rng.integers(0, 90, (1500, 128)).astype(np.uint8)
    motion = affine(scale * Rotation.random(rng=rng).as_matrix(), rng.normal(0, 20, 3))

    def later(points):
        return transformed(motion, points + 0.008 * np.outer(np.sin(points[:, 0]), (1, 0, 1)))

    before, now = Landmarks(wall, looks, 0.001), Landmarks(later(wall), looks, scale * 0.001)
    laid, tried = by_texture(*recognised(before, now), now.pixel), rng.uniform(0.2, 3.8, (50, 3)) * (1, 0, 0.5)
    assert np.linalg.norm(laid.points(tried) - later(tried), axis=1).max() < scale * 0.0015
    assert recognised(before, replace(now, points=rng.permutation(now.points))) is None


def test_frames_are_corrected_by_the_cracks_only_where_those_agree():
    along = np.linspace(0, 1, 300)
    before = np.vstack([np.column_stack([x + 0.05 * np.sin(9 * along + x), 0 * along, along]) for x in (0, 1, 2)])
    laid = by_frame(np.eye(4), 0.03, before, before + np.array([0.02, 0.01, -0.015]), 0.001)
    assert np.median(KDTree(before + np.array([0.02, 0.01, -0.015])).query(laid.points(before))[0]) < laid.error < 0.005
    assert by_frame(np.eye(4), 0.03, before, before + np.array([0.5, 0, 0]), 0.001).error == 0.03
    assert by_frame(np.eye(4), 0.03, NOWHERE, NOWHERE, 0.001).error == 0.03
