"""Three structures full of cracks, each flown in two years, with the truth that the public scorer reads.

Each is a section drawn out along an axis. Its cracks are laid out on the unrolled face, in (round, along) metres, so
they turn its corners and cross the joints between its elements.
"""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import cv2
import ifcopenshell.api.context
import ifcopenshell.api.geometry
import ifcopenshell.api.profile
import ifcopenshell.api.root
import ifcopenshell.api.spatial
import numpy as np
import trimesh
from scipy.ndimage import gaussian_filter1d

from detection.drawing import crack_path, draw_line, smooth_noise
from schemas.arrays import affine, unit
from schemas.polylines import arc_lengths, resampled
from twin_plugin.demo_flight import drone, textures
from twin_plugin.demo_flight.design import CRS, MAP_FROM_MODEL
from twin_plugin.demo_flight.rendering import Renderer
from twin_plugin.demo_flight.truth import seen_by
from twin_plugin.exporters.ifc.additions import guid_of
from twin_plugin.exporters.ifc.blank import blank_project, put_on_map

TEXEL_M, CELL_M = 0.0006, 0.3
CHANGES = {"unchanged": 0.66, "wider": 0.12, "longer": 0.06, "longer_and_wider": 0.03, "narrower": 0.03}
CHANGES |= {"new": 0.05, "not_found": 0.05}
UNKNOWABLE = (("new", "not_seen"), ("not_found", "first_seen"))  # no flight saw it while it was there


@dataclass(frozen=True)
class Structure:
    name: str
    ifc_class: str
    face: np.ndarray  # (n, 2), the photographed part of the section, with the outside on its right
    back: tuple  # the corners that close the section
    joints_m: tuple  # along the axis, both ends included
    axes: np.ndarray  # (3, 3), whose columns are the section's two axes and the long one

    @property
    def size_m(self):
        return np.array([arc_lengths(self.face)[-1], self.joints_m[-1]])

    @property
    def guids(self):
        return [guid_of(uuid.NAMESPACE_OID, f"{self.name} {number}") for number in range(len(self.joints_m) - 1)]

    def lift(self, places):
        across = [np.interp(places[:, 0], arc_lengths(self.face), column) for column in self.face.T]
        return np.column_stack([*across, places[:, 1]]) @ self.axes.T

    def normals(self, places):
        return unit(
            np.cross(self.lift(places + np.array([1e-4, 0])) - self.lift(places - np.array([1e-4, 0])), self.axes[:, 2])
        )

    def mesh(self):
        """The face, and each triangle's mapping to texels."""
        starts = arc_lengths(self.face)
        corners = self.lift(np.array([(start, end) for start in starts for end in (0, self.size_m[1])]))
        triangles = (2 * np.arange(len(starts) - 1)[:, None, None] + np.array([(0, 2, 1), (1, 2, 3)])).reshape(-1, 3)
        mappings = [
            [(*ahead, start - ahead @ corner), (*self.axes[:, 2], 0)]
            for ahead, start, corner in zip(unit(np.diff(corners[::2], axis=0)), starts, corners[::2], strict=False)
        ]
        return trimesh.Trimesh(corners, triangles), np.repeat(np.float32(mappings), 2, axis=0) / np.float32(TEXEL_M)

    def ifc(self):
        api, model = ifcopenshell.api, blank_project(self.name, uuid.uuid5(uuid.NAMESPACE_OID, self.name))
        put_on_map(model, CRS, tuple(MAP_FROM_MODEL[:3, 3].tolist()), tuple(MAP_FROM_MODEL[:2, 0]))
        parent = model.by_type("IfcGeometricRepresentationContext")[0]
        body = api.context.add_context(model, "Model", "Body", "MODEL_VIEW", parent=parent)
        profile = api.profile.add_arbitrary_profile(model, [*self.face.tolist(), *self.back, self.face[0].tolist()])
        for number, guid in enumerate(self.guids):
            element = api.root.create_entity(model, self.ifc_class, name=f"{self.name} {number + 1}")
            element.GlobalId, (start_m, end_m) = guid, self.joints_m[number : number + 2]
            shape = api.geometry.add_profile_representation(
                model, body, profile, depth=end_m - start_m, cardinal_point=None
            )
            api.geometry.assign_representation(model, element, shape)
            api.geometry.edit_object_placement(model, element, affine(self.axes, start_m * self.axes[:, 2]))
            api.spatial.assign_container(model, [element], model.by_type("IfcSite")[0])
        return model.to_string().encode()


def arc(radius_m, start, end):
    angles = np.radians(np.linspace(start, end, 60))
    return radius_m * np.column_stack([np.cos(angles), np.sin(angles)])


WALL = Structure(
    "Wall",
    "IfcWall",
    np.array([(0, 0), (1.5, 0), (1.5, -0.03), (3.0, -0.03), (4.0, 0.97), (5.3, 0.97)]),
    ((5.3, 1.5), (0.0, 1.5)),
    (0, 1.0, 2.1),
    np.eye(3),
)
PIER = Structure("Pier", "IfcColumn", arc(1.1, 150, 390), ((0.0, 0.9),), (0, 1.5, 2.7), np.eye(3))
GIRDER = Structure(
    "Girder",
    "IfcBeam",
    np.array([(0, 3.3), (0, 2.4), (0.3, 2.1), (1.2, 2.1)]),
    ((1.2, 3.3),),
    (0, 1.8, 3.6, 5.4),
    np.array([(0, 0, 1), (1, 0, 0), (0, 1, 0.0)]),
)
STRUCTURES = (WALL, PIER, GIRDER)


@dataclass(frozen=True)
class Crack:
    """At its longest and finest."""

    branches: list  # of (n, 2) places, a millimetre apart
    widths_m: list
    darkness: float
    change: str

    def in_year(self, later, widening_m):
        if self.change == ("not_found" if later else "new"):
            return []
        more_m = widening_m * ("wider" in self.change if later else self.change == "narrower")
        kept = np.s_[: int(len(self.branches[0]) * (0.65 if "longer" in self.change and not later else 1))]
        parts = [kept] + [np.s_[:]] * (len(self.branches) - 1)
        return [(b[part], w[part] + more_m) for b, w, part in zip(self.branches, self.widths_m, parts, strict=True)]


def path_between(rng, start, end):
    steps = int(1100 * np.linalg.norm(end - start))
    path = crack_path(rng, np.zeros(2), 0, steps, rng.uniform(0.3, 0.45), rng.uniform(2.5, 5)) @ (1, 1j)
    path = (path - path[0]) * complex(*(end - start)) / (path[-1] - path[0])
    return start + np.column_stack([path.real, path.imag])


def cracks_on(structure, rng):
    """One in each cell of a grid. Some fork, some have a twin 3 cm away, and some fill three cells."""
    counts, cracks, taken = (structure.size_m // CELL_M).astype(int), [], set()
    for cell in (cell for cell in np.ndindex(*counts) if cell not in taken):
        middle, kind = (structure.size_m - CELL_M * counts) / 2 + CELL_M * np.add(cell, 0.5), rng.random()
        heading = unit(rng.normal(size=2))
        start, end = middle - 0.11 * heading, middle + 0.11 * heading
        if kind < 0.08 and cell[1] + 2 < counts[1]:
            taken |= {(cell[0], cell[1] + 1), (cell[0], cell[1] + 2)}
            start, end = middle - (0, 0.1), middle + np.array([rng.uniform(-0.03, 0.03), 2 * CELL_M + 0.1])
        trunk, aside = path_between(rng, start, end), heading[::-1] * (1, -1)
        shapes = [[trunk]]
        if kind > 0.9:
            shapes = [[trunk, path_between(rng, trunk[80], trunk[80] + 0.05 * heading + 0.08 * aside)]]
        elif kind > 0.82:
            shapes = [[trunk - 0.015 * aside], [trunk + 0.015 * aside]]
        for branches in shapes:
            change = rng.choice(list(CHANGES), p=list(CHANGES.values()))
            # What comes, goes or grows is wide enough for either flight, so that its class is not in doubt.
            least_m = 0.0012 if change in ("new", "not_found", "longer", "longer_and_wider") else 0.0004
            width_m = least_m * (0.004 / least_m) ** rng.random()
            tapers = [np.interp(np.linspace(0, 1, len(b)), (0, 0.3, 0.7, 1), (0.7, 1, 1, 0.6)) for b in branches]
            widths_m = [width_m * taper * np.exp(0.15 * smooth_noise(rng, len(taper), 12)) for taper in tapers]
            cracks.append(Crack(branches, widths_m, rng.uniform(0.78, 0.93), str(change)))
    return cracks


@dataclass(frozen=True)
class Visit:
    year: int
    distance_m: float
    span: tuple[float, float]  # the part of the longer side that is flown
    tilt: float  # how far the camera looks ahead, as a tangent
    blur_px: float
    sharpening: float
    gamma: float

    @property
    def pixel_m(self):
        return self.distance_m / drone.FOCAL_PX


FAR = Visit(2026, 1.7, (0.0, 0.85), 0.0, 0.55, 0.2, 1.0)
NEAR = Visit(2027, 1.2, (0.18, 1.0), 0.2, 0.45, 0.6, 0.92)


def noise(rng, shape, size):
    coarse = rng.standard_normal((shape[0] // size + 2, shape[1] // size + 2), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def texture(structure, lines, visit, seed):
    """The same concrete each year, in that year's light and with some of its own dirt."""
    shape = tuple(int(side) for side in structure.size_m[::-1] / TEXEL_M)
    lasting, weather = np.random.default_rng(seed), np.random.default_rng([seed, visit.year])
    grey = 1 + sum(c * noise(lasting, shape, size) for size, c in {3: 0.05, 7: 0.035, 20: 0.03, 70: 0.03}.items())
    for x, y, radius in zip(*(lasting.random((2, 6000)).T * shape[::-1]).T, lasting.geometric(0.45, 6000), strict=True):
        cv2.circle(grey, (int(x), int(y)), int(radius), lasting.uniform(0.45, 0.85), cv2.FILLED)
    for joint_m in structure.joints_m[1:-1]:
        grey[round(joint_m / TEXEL_M) + np.arange(-2, 2)] *= 0.35
    for (places, width_m), darkness in lines:
        corner = np.maximum((places.min(axis=0) / TEXEL_M).astype(int) - 20, 0)
        window = grey[tuple(map(slice, corner[::-1], (places.max(axis=0)[::-1] / TEXEL_M).astype(int) + 20))]
        core, lips = np.zeros((2, *window.shape), np.float32)
        chips = 1.3 + 0.4 * np.abs(smooth_noise(weather, len(places), 3))
        draw_line(core, places / TEXEL_M - corner, width_m / TEXEL_M)
        draw_line(lips, places / TEXEL_M - corner, chips * width_m / TEXEL_M)
        window *= 1 - (darkness + weather.normal(0, 0.02)) * core - 0.12 * (lips - core)
    shadow = np.clip(12 * noise(weather, shape, 1500) - 4, 0, 1)
    grey *= (1 + 0.02 * noise(weather, shape, 9) + 0.07 * noise(weather, shape, 500)) * (1 - 0.35 * shadow)
    grey = cv2.GaussianBlur(grey, (0, 0), 0.4 * visit.pixel_m / TEXEL_M)
    return textures.Atlas(textures.coloured(grey, np.multiply(textures.CONCRETE, weather.uniform(0.8, 1.1)).tolist()))


def shots_of(structure, visit, rng):
    """Rows along the longer side, off a smoothed face, so that the camera turns slowly round corners."""
    size_m, long, shots = structure.size_m, structure.size_m.argmax(), []
    round_m = np.arange(0, size_m[0], 0.01)
    places = np.column_stack([round_m, 0 * round_m])
    normals = unit(gaussian_filter1d(structure.normals(places), 45, axis=0, mode="nearest"))
    walked_m = np.maximum(arc_lengths(structure.lift(places) + 0.5 * visit.distance_m * normals), 0)
    spans = [
        np.array(visit.span if axis == long else (0, 1)) * size_m[axis] + np.array([0.2, -0.2]) * visit.distance_m
        for axis in (0, 1)
    ]
    spans[0] = np.interp(spans[0], round_m, walked_m)
    steps = [
        resampled(span[:, None], visit.distance_m * (0.33 if axis == long else 0.5))[:, 0]
        for axis, span in enumerate(spans)
    ]
    steps[0] = np.interp(steps[0], walked_m, round_m)
    for row, across in enumerate(steps[1 - long]):
        for along in steps[long][:: (-1) ** row]:
            place = np.array([along, across] if long == 0 else [across, along])
            target, normal = structure.lift(place[None])[0], normals[min(int(100 * place[0]), len(normals) - 1)]
            ahead = structure.axes[:, 2] if long else np.cross(structure.axes[:, 2], normal)
            centre = target + visit.distance_m * unit(normal + (-1) ** row * visit.tilt * ahead)
            shots.append(drone.shot_of(centre + rng.normal(0, 0.06, 3), target + rng.normal(0, 0.03, 3)))
    return shots


def developed(pixels, visit):
    """The camera's own softness, tone curve and sharpening."""
    soft = 255 * (cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), visit.blur_px) / 255) ** visit.gamma
    return (soft + visit.sharpening * (soft - cv2.GaussianBlur(soft, (0, 0), 1.0))).clip(0, 255).astype(np.uint8)


def views_of(structure, places, cameras, caster):
    """(cameras, n) flags."""
    points, normals = structure.lift(places), structure.normals(places)
    return np.array([seen_by(camera, caster, normals, points) for camera in cameras])


def true_crack(structure, lines, cameras, caster):
    branches = []
    for places, width_m in lines:
        points, seen = structure.lift(places), views_of(structure, places, cameras, caster)
        pixel_m = np.array([camera.local(points)[:, 2] / camera.focal_px for camera in cameras])
        figures = {"points_m": points, "width_mm": 1000 * gaussian_filter1d(width_m, 3), "views": seen.sum(axis=0)}
        figures["mm_per_px"] = 1000 * pixel_m.min(axis=0, where=seen, initial=1)
        branches.append({name: values.round(5).tolist() for name, values in figures.items()})
    hosts = np.bincount(np.searchsorted(structure.joints_m[1:-1], np.vstack([line[0] for line in lines])[:, 1]))
    return {"host_guids": [structure.guids[n] for n in np.argsort(-hosts) if hosts[n]], "branches": branches}


def control_of(structure, cameras, caster, rng):
    places = structure.size_m * np.array([(a, b) for a in (0.25, 0.5, 0.75) for b in (0.25, 0.75)])
    rows = ["model"]
    for number, (point, seen) in enumerate(
        zip(structure.lift(places), views_of(structure, places, cameras.values(), caster).T, strict=True)
    ):
        surveyed = point + rng.normal(0, 0.001, 3)
        for name in np.array(list(cameras))[seen][:5]:
            values = [*surveyed, *(cameras[name].project(point) - 0.5 + rng.normal(0, 0.5, 2))]
            rows.append(f"{' '.join(f'{value:.4f}' for value in values)} {name} point{number}")
    return "\n".join(rows)


def photograph(scene, structure, cracks, visit, shots, seed, first=0):
    """`cracks` are pairs of a line and its darkness. The cameras by name, and a caster for the face."""
    renderer = Renderer(*structure.mesh(), texture(structure, cracks, visit, seed), shots[0][0])
    (scene / "photos").mkdir(parents=True, exist_ok=True)

    def shoot(number, shot):
        grain, name = np.random.default_rng([seed, visit.year, number]), f"DJI_{number + 1:04d}.JPG"
        pixels = developed(renderer.photo(shot[0], grain), visit)
        (scene / "photos" / name).write_bytes(drone.as_jpeg(pixels, *shot, number, grain, visit.year))
        return name, shot[0]

    with ThreadPoolExecutor(2) as executor:
        return dict(executor.map(shoot, range(first, first + len(shots)), shots)), renderer.caster


def write_side_files(scene, structure, truth, cameras, caster, rng):
    (scene / "truth.json").write_text(json.dumps({"cracks": truth, "look_alikes": []}))
    (scene / "model.ifc").write_bytes(structure.ifc())
    (scene / "gcp_list.txt").write_text(control_of(structure, cameras, caster, rng))


def write_pair(folder, structure, seed, visits=(FAR, NEAR)):
    """A scene folder for each year, laid out as the public one. Cracks widen by a pixel of the further flight."""
    rng, cameras_before = np.random.default_rng(seed), {}
    cracks, widening_m = cracks_on(structure, rng), max(visit.pixel_m for visit in visits)
    for later, visit in enumerate([replace(visit, year=2026 + number) for number, visit in enumerate(visits)]):
        scene, shots, truth = folder / str(visit.year), shots_of(structure, visit, rng), []
        lines = [(line, crack.darkness) for crack in cracks for line in crack.in_year(later, widening_m)]
        cameras, caster = photograph(scene, structure, lines, visit, shots, seed)
        for crack in cracks:
            if own := crack.in_year(later, widening_m) or (later and crack.in_year(0, widening_m)):
                seen = [
                    (views_of(structure, own[0][0], group.values(), caster).sum(axis=0) >= 2).mean() > 0.25
                    for group in (cameras_before or cameras, cameras)
                ]
                change = crack.change if all(seen) else "not_seen" if seen[0] else "first_seen"
                is_judged = later and any(seen) and (crack.change, change) not in UNKNOWABLE
                if is_judged or crack.in_year(later, widening_m):
                    truth.append(true_crack(structure, own, cameras.values(), caster))
                    truth[-1]["change"] = change if is_judged else None
        write_side_files(scene, structure, truth, cameras, caster, rng)
        cameras_before = cameras


def write_close_up(scene, seed):
    """Three hairlines of 0.4 mm, overviews at 3.3 mm a pixel, and one photo at 1 mm a pixel."""
    rng, far = np.random.default_rng(seed), replace(FAR, distance_m=4.2, span=(0, 1))
    lines = [path_between(rng, np.array([x, 0.35]), np.array([x + 0.1, 0.85])) for x in (1.85, 2.2, 2.55)]
    cracks = [((line, np.full(len(line), 0.0004)), 0.85) for line in lines]
    overviews = [
        drone.shot_of(np.array([x, -4.2, z]), np.array([2.3, 0, 1]))
        for x in np.arange(0.5, 4.5, 0.7)
        for z in (0.6, 1.6)
    ]
    cameras, caster = photograph(scene, WALL, cracks, far, overviews, seed)
    near = [drone.shot_of(np.array([2.25, -1.33, 0.6]), np.array([2.25, 0, 0.6]))]
    cameras |= photograph(scene, WALL, cracks, replace(far, distance_m=1.3), near, seed, len(cameras))[0]
    truth = [true_crack(WALL, [line], cameras.values(), caster) | {"change": None} for line, _ in cracks]
    write_side_files(scene, WALL, truth, cameras, caster, rng)
