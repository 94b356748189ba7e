"""Fitting a surface to the demo's model, from a stated place that is more or less wrong."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from reconstruction.placement.stage import Placement
from schemas.arrays import affine, transformed
from schemas.errors import InputError
from schemas.frame import CameraFit, Frame, Survey
from schemas.mesh import Mesh
from twin_plugin.cracks.lines import Line
from twin_plugin.demo_flight.design import CRS, MAP_FROM_MODEL
from twin_plugin.demo_flight.structure import BOXES
from twin_plugin.model.alignment import align
from twin_plugin.model.geometry import LocalModel
from twin_plugin.model.hosts import find_hosts


def photographed(only_front=False, ground_m=1.5):
    """The outside of the pier and some ground."""
    bounds = [*((box.low, box.high) for box in BOXES), ((-ground_m, -ground_m, -0.01), (ground_m, ground_m, 0))]
    solids = trimesh.util.concatenate([trimesh.creation.box(bounds=each) for each in bounds])
    points, faces = trimesh.sample.sample_surface(solids, 20_000, seed=0)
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
        vertices_m=np.vstack([one.vertices_m, vertices_m]),
        triangles=np.vstack([one.triangles, triangles + len(one.vertices_m)]),
        host_of=np.pad(one.host_of, (0, len(triangles))),
        two_sided=np.pad(one.two_sided, (0, len(triangles))),
    )
    return replace(owner, geometry=geometry)


def stated(shift_m, source="rtk", turn_deg=0.0, scale=1.0):
    error = affine(scale * Rotation.from_euler("z", turn_deg, degrees=True).as_matrix(), np.array(shift_m))
    sigma_m, turn_rad, scale_sigma = (0.05, 0.005, 0.002) if source == "rtk" else (3.0, 0.1, 0.1)
    frame = Frame(kind="map", crs=CRS, scale_source=source, scale_sigma=scale_sigma)
    fit = CameraFit(placed=9, reprojection_error_px=0.3, placement_sigma_m=sigma_m)
    return Placement(
        None, Survey(frame=frame, photos=[], camera_fit=fit), MAP_FROM_MODEL @ error, turn_rad, np.array([0, -1.0, 1])
    )


@pytest.mark.parametrize(
    "placement",
    [stated((0.06, -0.04, 0.05)), stated((0.02, 0, 47.3)), stated((1.2, 0.4, 0)), stated((0, 0, 0), turn_deg=25)],
    ids=["rtk", "another height datum", "a wrong map conversion", "a wrong rotation"],
)
def test_the_surfaces_settle_the_place(owner, placement):
    mesh = photographed()
    found = align(owner, placement, mesh)
    assert np.abs(transformed(found.model_from_solver, mesh.vertices) - mesh.vertices).max() < 0.01
    assert found.frame.kind == "model"
    assert bool(found.notes) == (found.fit.moved_m > 0.2)


@pytest.mark.parametrize("seed", range(6))
def test_plain_gps_is_settled_with_its_scale(owner, seed):
    rng, mesh = np.random.default_rng(seed), photographed()
    found = align(owner, stated(rng.normal(0, (2, 2, 15)), "gps", rng.normal(0, 6), rng.normal(1, 0.1)), mesh)
    assert np.abs(transformed(found.model_from_solver, mesh.vertices) - mesh.vertices).max() < 0.01
    assert (found.frame.scale_source, found.frame.scale_sigma < 0.02) == ("model", True)


def test_wide_ground_does_not_pull_an_rtk_flight_onto_a_deck(owner):
    deck = trimesh.creation.box(bounds=((-9, -9, 3), (9, 9, 3.5)))
    found = align(with_solid(owner, deck.vertices, deck.faces), stated((0.03, 0, 0)), photographed(ground_m=5))
    assert found.fit.moved_m == pytest.approx(0.03, abs=0.01)


def test_one_flat_wall_keeps_its_rtk_place_and_is_refused_with_plain_gps(owner):
    wall = photographed(only_front=True)
    found = align(owner, stated((0.03, 0.04, 0)), wall)
    assert (transformed(found.model_from_solver, wall.vertices) - wall.vertices).mean(axis=0) == pytest.approx(
        (0.03, 0, 0), abs=0.004
    )
    with pytest.raises(InputError, match=r"pier\.ifc.*plain GPS.*--control"):
        align(owner, stated((1, 1, 0), "gps"), wall)


def test_identical_piers_are_not_guessed_between(owner):
    one = owner.geometry
    twins = with_solid(owner, one.vertices_m + np.array([4, 0, 0]), one.triangles)
    with pytest.raises(InputError, match="more than one place"):
        align(twins, stated((2.5, 0, 0), "gps"), photographed())


def test_hosts_are_ranked_by_length_and_the_ground_has_none(owner):
    def hosting(start, end, normal):
        line = Line(np.linspace(start, end, 50), np.tile(normal, (50, 1)), *np.zeros((5, 50)))
        return find_hosts(LocalModel(owner.geometry, np.zeros(3)), [line], 0.005)

    sunk = hosting((0, -0.33, 1.1), (0, -0.33, 1.6), (0, -1, 0))
    assert [owner.geometry.hosts[host].name for host in sunk.hosts] == ["Pier head", "Pier"]
    assert sunk.offsets_m[0] == pytest.approx(-0.02, abs=1e-4)
    assert hosting((0, -0.65, 0), (0, -1.5, 0), (0, 0, 1)).hosts == []
