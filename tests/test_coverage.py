"""The coverage of the demo's pier from its front alone, and the places to photograph again."""

import csv
import datetime
import uuid
from xml.etree import ElementTree

import numpy as np
import pytest

from reconstruction.raycasting import Raycaster
from schemas.assessment import Element
from schemas.frame import Frame, OnMap
from schemas.inspection import Inspection
from tests.helpers import camera_at
from twin_plugin.coverage.mapping import map_coverage
from twin_plugin.coverage.patches import model_patches
from twin_plugin.coverage.refly import Usual, Want, places_of, wanted_areas
from twin_plugin.cracks.sightings import Shot
from twin_plugin.cracks.viewing import Skin
from twin_plugin.demo_flight.rendering import scene_mesh
from twin_plugin.exporters.kml import refly_kml
from twin_plugin.exporters.tables import element_table, refly_table
from twin_plugin.grading.summaries import coverage_of
from twin_plugin.model.geometry import LocalModel

FRONT, USUAL = np.array([0, -1.0, 0]), Usual(0.0015, 0.0015, 1400)
OVERVIEWS = [Shot(f"far{x}", camera_at((x, -2.45, 1), (x, 0, 1)), [], sharp=x <= 0) for x in (-0.1, 0, 0.1)]
CLOSE_UP = Shot("near", camera_at((0.3, -0.7, 0.8), (0.3, 0, 0.8)), [], sharp=True)


@pytest.fixture(scope="module")
def skin():
    built = scene_mesh()[0]
    return Skin(Raycaster(built.vertices, built.faces), 0.005)


@pytest.fixture(scope="module")
def coverage(skin, runner):
    return map_coverage([*OVERVIEWS, CLOSE_UP], skin, lambda name: np.ones((1, 1)), runner)


@pytest.fixture(scope="module")
def patches(owner, skin, coverage):
    return model_patches(LocalModel(owner.geometry, np.zeros(3)), skin, 0.001, coverage)


def test_each_place_has_its_best_photo_and_the_back_has_none(coverage):
    points = np.array([(-0.3, -0.35, 0.8), (0.3, -0.35, 0.8), (0.6, -0.35, 0.8), (0, 0.35, 0.8), (0.6, 0, 0.8)])
    sight = coverage.at(points, np.array([FRONT, FRONT, FRONT, -FRONT, (1, 0, 0)]))
    assert 1000 * sight.finest == pytest.approx([1.5, 0.25, 1.5, np.inf, np.inf], rel=0.1)
    assert sight.views.tolist() == [2, 3, 2, 0, 0]


def test_only_open_faces_count_towards_an_elements_share(patches):
    pier = coverage_of(patches, np.flatnonzero(patches.element == 1), Frame(kind="model"))
    assert pier.area_m2 == pytest.approx(2 * (1.2 + 0.7), rel=0.02)  # not its top or its foot
    assert pier.share_inspected == pytest.approx(1.2 / 3.8, abs=0.02)
    assert pier.finest_width_mm == pytest.approx(1.55, rel=0.1)
    assert not (patches.normals[patches.element == 0, 2] < 0).any()  # nor the underside of the footing


def test_flying_to_the_listed_places_closes_the_gaps(owner, skin, patches, runner):
    wants = list(wanted_areas(patches, np.full(len(patches.areas), 0.002), ["a", "b", "c"], USUAL))
    places = places_of(wants, [skin.caster], 0, np.zeros(3), USUAL)
    assert "not_seen" in {place.reason for place in places}
    assert not any(place.element_guid == "b" and place.direction[1] > 0.5 for place in places)
    cameras = [camera_at(np.add(place.camera_m, 1e-4), place.target_m) for place in places if place.is_clear]
    more = map_coverage(
        [*OVERVIEWS, *(Shot("", c, [], True) for c in cameras)], skin, lambda _: np.ones((1, 1)), runner
    )
    again = model_patches(LocalModel(owner.geometry, np.zeros(3)), skin, 0.001, more)
    assert (patches.sight.finest < 0.002).mean() < 0.4 < 0.85 < (again.sight.finest < 0.002).mean()


def test_a_finer_aim_asks_for_nearer_photos(skin, patches):
    wants = wanted_areas(patches, np.full(len(patches.areas), 0.0005), ["a", "b", "c"], USUAL)
    coarse = [p for p in places_of(list(wants), [skin.caster], 0, np.zeros(3), USUAL) if p.reason == "too_coarse"]
    assert [place.distance_m for place in coarse] == pytest.approx([0.8 * 0.0005 * 1400] * len(coarse), abs=0.01)
    assert sum(place.area_m2 for place in coarse) > 1.5


def test_the_list_is_on_the_globe_and_names_stay_text():
    name, origin_m = '=1+1 <script>"桥"\x07', np.array([500_000.0, 5_000_000, 300])
    want = Want("not_seen", np.zeros(3), np.array([-1.0, 0, 0]), 0.002, "g", 4.0)
    figures = dict.fromkeys(Element.model_fields) | {"guid": "g", "name": name, "cracks": 0}
    inspection = Inspection(
        structure_id=uuid.UUID(int=1),
        date=datetime.date(2027, 1, 2),
        frame=Frame(kind="map", crs="EPSG:32633"),
        photos=[],
        cracks=[],
        elements=[Element(**figures)],
        refly=places_of([want], [Raycaster(np.eye(3) + 50, np.array([[0, 1, 2]]))], -1, origin_m, USUAL),
        on_map=OnMap(crs="EPSG:32633", matrix=np.eye(4).tolist()),
    )
    [row] = csv.DictReader(refly_table(inspection).csv().decode("utf-8-sig").splitlines())
    assert (row["element"], row["heading_deg"], row["pitch_deg"], row["distance_m"]) == (f"'{name}", "90", "0", "2.8")
    assert float(row["longitude"]) == pytest.approx(15 - 2.8 / 78_600, abs=1e-6)
    assert "'=1+1" in element_table(inspection).csv().decode()
    [mark] = ElementTree.fromstring(refly_kml(inspection, inspection.on_map)).findall(".//{*}Placemark")
    assert "&lt;script&gt;&quot;桥" in mark.findtext("{*}description")
    assert float(mark.findtext(".//{*}Point/{*}coordinates").split(",")[0]) == float(row["longitude"])
