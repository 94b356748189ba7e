"""Rendered flights round whole structures: an abutment of a real bridge model, and a facade taken with a phone.

A scene is any mesh near the origin. Six pictures, one for each direction, are projected onto it.
"""

import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import ifcopenshell.api.pset
import numpy as np
import trimesh
from PIL import Image
from PIL.ExifTags import IFD, Base
from scipy.signal import lfilter

from detection.drawing import draw_line, smooth_noise
from reconstruction.raycasting import Raycaster
from schemas.arrays import affine, transformed, unit
from schemas.polylines import length_of
from tests.scenes import fly, rewritten
from tests.structures import noise, path_between
from tests.views import turn_of
from twin_plugin.demo_flight import drone, textures
from twin_plugin.demo_flight.design import CRS, MAP_FROM_MODEL
from twin_plugin.demo_flight.rendering import Renderer
from twin_plugin.demo_flight.structure import Side, Stroke
from twin_plugin.demo_flight.truth import seen_by, true_branch
from twin_plugin.model.geometry import tessellate
from twin_plugin.model.reading import read_ifc

SIDES = [Side(axis, sign) for axis in range(3) for sign in (-1, 1)]
GROUND_M, LONGEST_EDGE_M = 70.0, 1.5
METRES_A_DEGREE = 111_200
TAPE_M = np.array([(1.2, 0, 1.1), (4.4, 0, 1.1)])  # from one window's sill to the other's


@dataclass
class Building:
    solid: trimesh.Trimesh
    box_m: np.ndarray  # (2, 3), within which it is painted finely
    texel_m: float
    ground_m: float
    cracks: list  # of strokes

    @cached_property
    def caster(self):
        return Raycaster(self.solid.vertices, self.solid.faces)

    def add_crack(self, side, start, end, width_m, rng):
        """Between two (across, height) places, on the first face that is met from that side."""
        places = path_between(rng, np.array(start), np.array(end))
        outside = np.insert(places, side.axis, self.box_m[(side.sign + 1) // 2, side.axis], axis=1)
        hits = self.caster.cast(outside, np.broadcast_to(-side.normal, outside.shape))
        assert np.ptp(hits.distance) < 0.05, "it leaves its face"
        self.cracks.append(Stroke(side, hits.points, width_m * np.exp(0.15 * smooth_noise(rng, len(places), 30))))

    def picture(self, side, rng):
        """(h, w) brightness, and the (2, 4) mapping to it. What is level is coarser, and None is the far ground."""
        axes = [axis for axis in range(3) if axis != (side.axis if side else 2)]
        low, high = self.box_m[:, axes] if side else GROUND_M / 2 * np.array([(-1, -1), (1, 1)])
        texel_m = self.texel_m * (8 if side is None else 2 if side.axis == 2 else 1)
        shape = tuple(((high - low) / texel_m).astype(int)[::-1] + 1)
        grey = 1 + sum(c * noise(rng, shape, size) for size, c in {2: 0.05, 5: 0.04, 14: 0.035, 90: 0.04}.items())
        for x, y in rng.integers(shape[::-1], size=(grey.size // 2500, 2)).tolist():
            cv2.circle(grey, (x, y), int(rng.geometric(0.6)), rng.uniform(0.5, 0.85), cv2.FILLED)
        cover = np.zeros_like(grey)
        for crack in (crack for crack in self.cracks if crack.side == side):
            draw_line(cover, (crack.points[:, axes] - low) / texel_m, crack.width_m / texel_m)
        light = textures.LIGHT[side] if side else 0.7
        return light * grey * (1 - 0.88 * cover), np.column_stack([np.eye(3)[axes], -low]) / texel_m

    def renderer(self, lens):
        half, rng = GROUND_M / 2, np.random.default_rng(0)
        ground = trimesh.creation.box(bounds=((-half, -half, self.ground_m - 1), (half, half, self.ground_m)))
        whole = trimesh.util.concatenate([self.solid, ground.submesh([ground.face_normals[:, 2] > 0])[0]])
        mesh = whole.subdivide_to_size(LONGEST_EDGE_M)
        greys, mappings = zip(*(self.picture(side, rng) for side in (*SIDES, None)), strict=True)
        mappings, widest = np.array(mappings, np.float32), max(grey.shape[1] for grey in greys)
        mappings[1:, 1, 3] += np.cumsum([len(grey) for grey in greys])[:-1]
        image = np.vstack([np.pad(grey, ((0, 0), (0, widest - grey.shape[1]))) for grey in greys])
        is_inside = (mesh.triangles == mesh.triangles.clip(*self.box_m)).all(axis=(1, 2))
        facing = (mesh.face_normals @ np.array([side.normal for side in SIDES]).T).argmax(axis=1)
        atlas = textures.Atlas(textures.coloured(image, textures.CONCRETE))
        return Renderer(mesh, mappings[np.where(is_inside, facing, len(SIDES))], atlas, lens)

    def true_cracks(self, cameras):
        return [{"change": None, "branches": [true_branch(crack, cameras, self.caster)]} for crack in self.cracks]


def consumer_grade(photos, folder, seed):
    """Copies with no RTK. The fixes are 3 m off together, 15 m in height, wander by 1.4 m and jitter by 0.3 m."""
    rng, files = np.random.default_rng(seed), sorted(photos.iterdir())
    wander_m = lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], rng.normal(0, (1, 1, 2), (50 + len(files), 3)), axis=0)[50:]
    errors_m = rng.normal(0, (3, 3, 15)) + wander_m + rng.normal(0, 0.3, wander_m.shape)
    folder.mkdir(parents=True)
    for file, error_m in zip(files, errors_m, strict=True):

        def change(exif, xmp, error_m=error_m):
            exif.pop(IFD.GPSInfo, None)
            latitude = float(re.search(rb'GpsLatitude="(.*?)"', xmp)[1])
            steps = error_m / (METRES_A_DEGREE * np.cos(np.radians(latitude)), METRES_A_DEGREE, 1)
            for name, step in zip((b'GpsLongitude="', b'GpsLatitude="', b'AbsoluteAltitude="'), steps, strict=True):
                value = re.search(name + rb'(.*?)"', xmp)[1]
                xmp = xmp.replace(name + value, name + b"%.10f" % (float(value) + step))
            return xmp.replace(b"Rtk", b"No")

        (folder / file.name).write_bytes(rewritten(file.read_bytes(), change))


def with_map_conversion(model, map_from_model):
    """The text of an IFC2X3 model in millimetres, with the property sets that put it on the map."""
    east, north, height = (1000 * map_from_model[:3, 3]).tolist()
    conversion = {"Eastings": east, "Northings": north, "OrthogonalHeight": height, "Scale": 1.0}
    conversion |= dict(zip(("XAxisAbscissa", "XAxisOrdinate"), map_from_model[:2, 0].tolist(), strict=True))
    for name, values in (("ePSet_MapConversion", conversion), ("ePSet_ProjectedCRS", {"Name": CRS})):
        own = ifcopenshell.api.pset.add_pset(model, model.by_type("IfcProject")[0], name)
        ifcopenshell.api.pset.edit_pset(model, own, properties=values)
    return model.to_string()


def write_bridge(scene, path, seed):
    """Round the west abutment of `tekla-concrete-bridge.ifc`, whose elements are built up to a centimetre off."""
    rng, source = np.random.default_rng(seed), read_ifc(path)
    geometry, model_from_scene = tessellate(source, 2), affine(turn_of(-0.4228), np.array([33.3, 129.7, 0]))
    solid = trimesh.Trimesh(geometry.vertices_m, geometry.triangles, process=False)
    solid.apply_transform(np.linalg.inv(model_from_scene))
    shifts_m = unit(rng.normal(size=(len(geometry.hosts), 3))) * rng.uniform(0, 0.01, (len(geometry.hosts), 1))
    solid.vertices[solid.faces] = solid.triangles + shifts_m[geometry.host_of, None]
    bridge = Building(solid, np.array([(-6, -7.5, 1.5), (8, 7.5, 8.5)]), 0.003, 2.6, [])
    places = [(Side(0, 1), y, (3.0, 4.9)) for y in (-3.6, -2.1, -0.6, 1.0, 2.4, 3.7)]
    for side, across, (low, high) in places + [(Side(1, sign), -1.6, (4.6, 6.0)) for sign in (-1, 1)]:
        bridge.add_crack(side, (across, low), (across + rng.uniform(-0.4, 0.4), high), rng.uniform(0.003, 0.006), rng)
    angles = np.linspace(-0.62 * np.pi, 0.62 * np.pi, 26)
    across, ahead = np.sign(angles) * np.abs(np.sin(angles)) ** 0.9, np.cos(angles)
    shots = [
        drone.shot_of(
            np.array([5.2 * x - 0.5, 9.0 * y, height_m]) + rng.normal(0, 0.1, 3),
            np.array([min(0, 4 * x) - 0.3, 4.6 * y, aim_m]) + rng.normal(0, 0.1, 3),
        )
        for step, height_m, aim_m in ((1, 3.5, 4.1), (-1, 4.7, 4.9))
        for x, y in zip(ahead[::step], across[::step], strict=True)
    ]
    cracks = bridge.true_cracks(fly(scene / "photos", bridge, shots))
    for crack, stroke in zip(cracks, bridge.cracks, strict=True):
        hosts = np.bincount(geometry.host_of[bridge.caster.nearest(stroke.points).triangles])
        crack["host_guids"] = [geometry.hosts[hosts.argmax()].guid]
        crack["branches"][0]["points_m"] = transformed(model_from_scene, stroke.points).round(5).tolist()
    (scene / "truth.json").write_text(json.dumps({"cracks": cracks, "look_alikes": []}))
    on_map = with_map_conversion(source.parsed, MAP_FROM_MODEL @ np.linalg.inv(model_from_scene))
    (scene / "model.ifc").write_text(on_map)


def write_facade(scene, seed):
    """A corner of a house with two windows, from the pavement."""
    rng = np.random.default_rng(seed)
    piers = [(a, b, 0, 3.6) for a, b in ((0, 1.2), (2.1, 3.5), (4.4, 5.6))]
    spandrels = [(a, b, c, d) for a, b in ((1.2, 2.1), (3.5, 4.4)) for c, d in ((0, 1.1), (2.4, 3.6))]
    boxes = [((a, 0, c), (b, 0.2, d)) for a, b, c, d in piers + spandrels] + [((0, 0.2, 0), (5.6, 3, 3.6))]
    solid = trimesh.util.concatenate([trimesh.creation.box(bounds=bounds) for bounds in boxes])
    house = Building(solid, np.array([(-3, -4, -0.1), (9, 4, 3.7)]), 0.002, 0, [])
    front = [((0.4, 0.7), (0.9, 1.9)), ((2.15, 2.45), (2.9, 3.0)), ((2.5, 0.6), (3.4, 1.05)), ((4.6, 1.2), (5.2, 2.4))]
    for side, ends in [*((Side(1, -1), ends) for ends in front), (Side(0, 1), ((0.7, 0.9), (1.3, 2.2)))]:
        house.add_crack(side, *ends, rng.uniform(0.002, 0.004), rng)
    walk = [((x, -3.2), (x + 0.1 * (x - 3), 0)) for x in np.arange(0.3, 5.4, 0.55)]
    walk += [((5.4 + 3.2 * np.sin(a), 0.1 - 3.3 * np.cos(a)), (5.5, 0.6 * a)) for a in np.linspace(0.15, 1.75, 9)]
    cameras, size_px = {}, drone.SIZE_PX[::-1]
    for number, (eye, aim) in enumerate(walk):
        camera = drone.shot_of(np.r_[eye, 1.55] + rng.normal(0, 0.08, 3), np.r_[aim, 1.7] + rng.normal(0, 0.08, 3))[0]
        matrix = affine(drone.FOCAL_PX * np.eye(2), np.divide(size_px, 2))
        cameras[f"IMG_{number + 1:04d}.JPG"] = replace(camera, stored_size_px=size_px, matrix=matrix)
    renderer = house.renderer(cameras["IMG_0001.JPG"])

    def shoot(number, name):
        exif, file = Image.Exif(), io.BytesIO()
        exif.update({Base.Make: "Phone", Base.Model: "Phone", Base.Orientation: 6})
        exif.get_ifd(IFD.Exif)[Base.FocalLengthIn35mmFilm] = 31
        pixels = np.rot90(renderer.photo(cameras[name], np.random.default_rng(number)))
        Image.fromarray(pixels).save(file, "JPEG", quality=90, exif=exif)
        (scene / "photos" / name).write_bytes(file.getvalue())

    (scene / "photos").mkdir(parents=True)
    with ThreadPoolExecutor(2) as executor:
        list(executor.map(shoot, range(len(cameras)), cameras))
    rows = ["local"]
    for point, along_m in zip(TAPE_M[:, None], (TAPE_M - TAPE_M[0])[:, 0], strict=True):
        marked = [name for name, c in cameras.items() if seen_by(c, house.caster, Side(1, -1).normal, point)[0]]
        for name in marked[:3]:
            x, y = cameras[name].project(point)[0] + rng.normal(0, 1, 2)
            rows.append(f"{along_m:.3f} 0 0 {y - 0.5:.1f} {size_px[0] - x - 0.5:.1f} {name}")
    (scene / "tape.txt").write_text("\n".join(rows))
    (scene / "truth.json").write_text(json.dumps({"cracks": house.true_cracks(cameras)}))


def with_true_lengths(inspection, scene):
    """Each crack of the facade, with the length of the true one that lies as far from the two ends of the tape."""
    true = [np.array(c["branches"][0]["points_m"]) for c in json.loads((scene / "truth.json").read_text())["cracks"]]

    def from_ends(points_m, ends_m):
        return np.linalg.norm(points_m.mean(axis=0) - ends_m, axis=1)

    places = np.array([from_ends(points_m, TAPE_M) for points_m in true])
    for crack in inspection.cracks:
        own = from_ends(np.vstack([branch.points_m for branch in crack.branches]), TAPE_M - TAPE_M[0])
        yield crack, length_of(true[np.linalg.norm(places - own, axis=1).argmin()])
