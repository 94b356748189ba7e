"""Directions, grades, the table of standards and the elements' summaries."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.assessment import Grading
from schemas.errors import InputError
from tests.helpers import crack_from, line_between
from twin_plugin.cracks.patterns import density, direction_of, spacings_m
from twin_plugin.demo_flight.structure import BOXES
from twin_plugin.grading.assessing import Assessor
from twin_plugin.grading.grades import grade_of
from twin_plugin.grading.rules import grading_of, read_rows
from twin_plugin.grading.standards import KNOWN, standard_named
from twin_plugin.model.geometry import LocalModel

FOOTING, PIER, HEAD = (box.guid for box in BOXES)


def read_overrides(path, owner):
    return grading_of(None, read_rows(path), owner, "").elements


def upright(width_mm, x=0.0, bound_mm=None):
    return crack_from(line_between((x, 0, 0), (x, 0, 1), width_mm, pixel_mm=0.1, bound_mm=bound_mm))


@pytest.mark.parametrize(
    ("name", "width_mm", "label", "straddles_mm"),
    [
        ("en1992:XC1", 0.35, "within 0.4 mm", 0.4),
        ("EN 1992 xc3", 0.35, "exceeds 0.3 mm", 0.3),
        ("en1992:XD1", 0.15, "within 0.3 mm", None),
        ("en1992-prestressed:XC4", 0.3, "exceeds 0.2 mm", None),
        ("en1992-prestressed:XS1", 0.05, "no crack is allowed", None),
        ("aci224:de-icing", 0.3, "exceeds 0.18 mm", None),
        ("aci224:dry", 0.3, "within 0.41 mm", None),
        ("aashto:1130", 0.7, "condition state 2", None),
        ("aashto:1110", 20, "condition state 3", None),
        ("bre251", 3, "category 2", None),
        ("bre251", 16, "category 4", 15),
        ("mm: 0,2 / 0.8", 0.5, "0.2 to 0.8 mm", None),
    ],
)
def test_a_width_is_graded_by_its_clause(name, width_mm, label, straddles_mm):
    grade = grade_of(standard_named(name), upright(width_mm).extent, None)
    assert (grade.label, grade.straddles_mm) == (label, straddles_mm)
    assert standard_named(grade.standard).clause == grade.clause


def test_without_a_width_only_a_certain_grade_is_given():
    def label(name, crack, **options):
        return grade_of(standard_named(name), crack.extent, None, **options).label

    assert label("en1992:XC3", upright(None, bound_mm=0.25)) == "within 0.3 mm"
    assert label("en1992:XC3", upright(None, bound_mm=0.35)) == label("bre251", upright(None)) == "not determined"
    assert label("en1992:XC3", upright(2.0), to_scale=False) == "not determined"
    assert label("en1992-prestressed:XD3", upright(None)) == "no crack is allowed"


def test_a_short_measured_stretch_does_not_speak_for_the_rest():
    crack = crack_from(
        line_between((0, 0, 0), (0, 0, 0.05), 0.15, 0.1), line_between((0, 0, 0.05), (0, 0, 1), None, bound_mm=1.5)
    )
    assert grade_of(standard_named("en1992:XC3"), crack.extent, None).straddles_mm == 0.3


def test_the_widest_stretch_counts_on_both_sides_of_a_joint(owner):
    line = line_between((0, -0.35, 0.6), (0, -0.35, 1.6), 0.2)
    line.width[np.abs(line.points[:, 2] - 1.25) < 0.033] = 0.0008
    assessor = Assessor(LocalModel(owner.geometry, np.zeros(3)), Grading(standard="en1992:XC3"), 0.005, True)
    assert [part.grade.label for part in assessor.one(crack_from(line), None, True).parts] == ["exceeds 0.3 mm"] * 2


def test_close_cracks_raise_the_aashto_state():
    cracks = [upright(0.1, x) for x in (0, 0.2, 0.8, 2.5)]
    assert (spacings := spacings_m(cracks)) == pytest.approx([0.2, 0.2, 0.6, None], abs=0.01)
    standard = standard_named("aashto:1130")
    assert [grade_of(standard, crack.extent, own).level for crack, own in zip(cracks, spacings, strict=True)] == [
        2,
        2,
        1,
        0,
    ]
    assert grade_of(standard, upright(None).extent, 0.6).label == "condition state 2 or worse"


@given(st.sampled_from(sorted(KNOWN)), st.floats(0.02, 40), st.floats(1, 3))
def test_a_wider_crack_never_has_a_milder_grade(name, width_mm, times):
    narrow, wide = (grade_of(KNOWN[name], upright(width).extent, None).level for width in (width_mm, times * width_mm))
    assert narrow <= wide


@given(st.text(alphabet="mM:/.,0123 -e", max_size=12))
def test_any_name_is_a_standard_or_a_clear_refusal(name):
    try:
        limits_mm = standard_named(f"mm:{name}").limits_mm
    except InputError as error:
        limits_mm = [1] if "--standard" in str(error) else []
    assert limits_mm[0] > 0
    assert list(limits_mm) == sorted(set(limits_mm))


def test_directions_follow_the_host_or_the_plumb_line():
    cracks = [crack_from(line_between((0, 0, 0), end)) for end in ((1, 0, 0.2), (1, 0, 1), (0.1, 0, -1))]
    assert [direction_of(crack, np.eye(3)) for crack in cracks] == ["longitudinal", "diagonal", "transverse"]
    assert [direction_of(crack, None) for crack in cracks] == ["horizontal", "diagonal", "vertical"]
    assert direction_of(cracks[2], np.eye(3)[[1, 2, 0]]) == "longitudinal"  # on an end face, by the next axis
    assert direction_of(crack_from(line_between((0, 0, 0), (1, 0, 0), normal=(0, 0, 1))), None) is None


def test_a_net_is_a_map_with_its_density():
    corners = [(0.2 * x, 0, 0.2 * z) for x in range(6) for z in range(6)]
    net = crack_from(
        *(line_between(a, b) for a in corners for b in corners if a < b and np.linalg.norm(np.subtract(a, b)) < 0.21)
    )
    assert (direction_of(net, np.eye(3)), density(net)) == ("map", pytest.approx(12, rel=0.01))


def test_each_host_grades_its_own_part_and_the_ground_is_not_graded(owner):
    grading = Grading(standard="en1992:XC1", elements={HEAD: "en1992-prestressed:XC1"})
    crossing = crack_from(line_between((0, -0.35, 0.6), (0, -0.35, 1.45), 0.28, pixel_mm=0.1))
    in_ground = crack_from(line_between((2, 2, 0), (3, 2, 0), 5, normal=(0, 0, 1)))
    assessor = Assessor(LocalModel(owner.geometry, np.zeros(3)), grading, 0.005, True)
    on_both, loose, repaired = assessor.all([crossing, in_ground, crossing], [True, True, False])
    assert [part.grade.label for part in on_both.parts] == ["within 0.4 mm", "exceeds 0.2 mm"]
    assert [part.extent.length for part in on_both.parts] == pytest.approx([0.65, 0.2], abs=0.005)
    assert (on_both.grade.label, on_both.direction) == ("exceeds 0.2 mm", "transverse")  # the pier is wider than high
    assert (loose.grade, repaired.grade) == (None, None)


@pytest.mark.parametrize(
    "content",
    [
        f"element,standard\nIfcElement,bre251\npier*,aci224:dry\n{HEAD},none\n".encode(),
        f'Limits\r\n\r\nStandard;Note;ELEMENT\r\nNone;;{HEAD}\r\n;;\r\nACI224:Dry;x;"PIER"\r\nbre251;;ifcelement'.encode(
            "utf-16"
        ),
        b"element\tstandard\nPier head \tnone\n# a note\tof\tmine\nIfcColumn\taci224:dry\nIfcElement\tbre251\n",
    ],
)
def test_the_most_exact_row_sets_an_elements_standard(owner, tmp_path, content):
    (tmp_path / "rules.csv").write_bytes(content)
    assert read_overrides(tmp_path / "rules.csv", owner) == {FOOTING: "bre251", PIER: "aci224:dry", HEAD: "none"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Pier,bre251", "no header row"),
        ("element,standard\nPeer,bre251", "line 2: pier.ifc has no element"),
        ("element,standard\n,bre251", "line 2: pier.ifc has no element"),
        ("element,standard\nPier,en1992", "line 2: 'en1992' is no known standard"),
        ("element,standard\nPier,mm:0,2", "line 2, has too many cells"),
        ("element,standard\nPier,bre251\npier,none", "line 3, and .*line 2, give"),
    ],
)
def test_a_doubtful_table_is_refused(owner, tmp_path, text, cause):
    (tmp_path / "rules.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_overrides(tmp_path / "rules.csv", owner)
