"""What a drone would reconstruct of part of any model, without photos: a noisy, cluttered mesh in a GPS frame.

Whether a view has one answer is decided here, from the design alone and with none of the product's search.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from reconstruction.placement.upright import UP
from reconstruction.raycasting import Raycaster
from schemas.arrays import affine, dot, transformed, unit
from schemas.camera import Camera
from schemas.mesh import Mesh
from twin_plugin.alignment.guess import Guess
from twin_plugin.alignment.settling import Settling
from twin_plugin.alignment.stage import Fitter
from twin_plugin.coverage.standpoints import OUTWARDS

SHOTS, SIZE_PX, FOCAL_PX = 16, (240, 180), 170.0
GIMBAL_RAD, COMPASS_RAD, GPS_OFFSET_M = np.radians(1), np.radians(5), 3.0
GPS_NOISE_M = 0.57  # fixes that err by 1.4 m against each other, as six independent ones would
AS_BUILT_M = 0.1  # a place that differs by less than a building may is the same answer
SAME_SHARE = 0.98  # and so is one that leaves this much of what was seen on the model
NEAR_M, NEAR_RAD = 15.0, np.radians(40)  # with a map conversion, only these places are answers


@dataclass
class View:
    mesh: Mesh  # in the flight's frame, as are
    cameras: list
    model_from_flight: np.ndarray
    scale_sigma: float
    seen_m: np.ndarray  # points of the design that were photographed, with their
    normals: np.ndarray  # and
    eyes_m: np.ndarray
    on_map: bool = False  # whether a map conversion puts the flight near its place


def turn_of(yaw_rad, tilt_rad=(0, 0)):
    return (Rotation.from_euler("z", yaw_rad) * Rotation.from_rotvec((*tilt_rad, 0))).as_matrix()


def camera_towards(eye, target):
    forward = unit(target - eye)
    right = unit(np.cross(forward, (0, 0, 1)))
    matrix = affine(FOCAL_PX * np.eye(2), np.divide(SIZE_PX, 2))
    return Camera(SIZE_PX, 1, matrix, np.zeros(8), np.array([right, np.cross(forward, right), forward]), eye)


def flight_round(design, caster, ground_m, rng):
    """Along 4 to 16 m of an upright face that is open to the air, at two heights, turning by 120 to 220 degrees."""
    points, faces = trimesh.sample.sample_surface(design, 20_000, seed=int(rng.integers(2**31)))
    normals = design.face_normals[faces]
    is_open = np.isnan(caster.cast(points + 0.01 * normals, normals).distance)
    for at in np.flatnonzero(is_open & (np.abs(normals[:, 2]) < 0.5) & (points[:, 2] > ground_m + 0.5)):
        target, distance_m = points[at], rng.uniform(5, 11)
        angles = np.arctan2(normals[at, 1], normals[at, 0]) + rng.uniform(-0.6, 0.6)
        steps = np.linspace(-1, 1, SHOTS)
        angles = angles + np.radians(rng.uniform(60, 110)) * steps
        aims = target + rng.uniform(2, 8) * steps[:, None] * unit(np.cross((0, 0, 1), normals[at]))
        rise = np.where(np.arange(SHOTS) % 2, rng.uniform(0, 0.5), rng.uniform(-0.5, 0))
        eyes = aims + distance_m * np.column_stack([np.cos(angles), np.sin(angles), rise])
        eyes[:, 2] = np.maximum(eyes[:, 2], ground_m + 1.5)
        free = (caster.nearest(eyes).distance > 1.5) & np.isnan(caster.cast(eyes[:, None], OUTWARDS).distance).any(1)
        if free.sum() >= 0.6 * SHOTS:
            aims += distance_m * rng.normal(0, 0.1, (SHOTS, 3))
            return target, normals[at], distance_m, [*map(camera_towards, eyes[free], aims[free])]
    raise ValueError("no face of the model is open to the air")


def clutter_round(target, normal, ground_m, rng):
    """Rolling ground, bushes, a cabin, a pipe on the face and, half of the time, scaffolding in front of it."""
    along, foot = unit(np.cross(normal, (0, 0, 1))), np.array([*target[:2], ground_m])
    out = np.cross((0, 0, 1), along)
    x, y = np.meshgrid(*[np.linspace(-30, 30, 61)] * 2)
    z = cv2.resize(rng.normal(0, 0.12, (9, 9)), x.shape, interpolation=cv2.INTER_CUBIC)
    parts = [
        trimesh.Trimesh(np.column_stack([x.ravel(), y.ravel(), z.ravel()]) + foot, grid_triangles(*x.shape)[:, ::-1])
    ]
    for _ in range(rng.integers(3, 8)):
        bush = trimesh.creation.icosphere(3, radius := rng.uniform(0.5, 1.5))
        bush.vertices *= 1 + rng.normal(0, 0.09, (len(bush.vertices), 1))
        parts.append(
            bush.apply_translation(foot + along * rng.uniform(-9, 9) + out * rng.uniform(0.5, 4) + (0, 0, radius / 2))
        )
    place = foot + along * rng.choice((-1, 1)) * rng.uniform(3, 8) + out * rng.uniform(2, 4)
    parts.append(trimesh.creation.box(rng.uniform(1, 3, 3), affine(turn_of(rng.uniform(0, 3)), place + 0.5 * UP)))
    pipe = target + along * rng.uniform(-2, 2) + 0.12 * out
    tubes = [(0.07, [(*pipe[:2], ground_m), pipe + 2 * UP])]
    if rng.random() < 0.5:
        middle = target + along * rng.uniform(-3, 3) + out
        for aside, ahead in np.ndindex(3, 2):
            top = middle + 2.5 * (aside - 1) * along + 0.7 * (ahead - 0.5) * out + (0, 0, 2)
            tubes.append((0.03, [(*top[:2], ground_m), top]))
        for height_m in (-1, 1):
            axes = np.column_stack([along, out, (0, 0, 1)])
            parts.append(trimesh.creation.box((5, 0.6, 0.15), affine(axes, middle + height_m * UP)))
    return parts + [trimesh.creation.cylinder(radius, segment=ends, sections=12) for radius, ends in tubes]


def grid_triangles(rows, columns):
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1, 1)
    return (corner + np.array([(0, columns, 1), (1, columns, columns + 1)])).reshape(-1, 3)


def depth_mesh(camera, caster, reach_m, rng):
    """Noise grows with the distance. There are holes, and nothing is seen at a grazing angle."""
    shape = SIZE_PX[::-1]
    rays = camera.rays(np.indices(shape)[::-1].reshape(2, -1).T + 0.5)
    hits = caster.cast(camera.centre, rays)

    def blotches(size_px):
        coarse = rng.normal(size=(shape[0] // size_px, shape[1] // size_px))
        return cv2.resize(coarse, SIZE_PX, interpolation=cv2.INTER_CUBIC).ravel()

    depth = hits.distance * (1 + 0.0004 * blotches(1) + 0.0004 * blotches(12))
    depth[(blotches(15) > 1.2) | ~(depth < reach_m)] = np.nan
    points, triangles = camera.centre + depth[:, None] * rays, grid_triangles(*shape)
    corners = points[triangles]
    longest_m = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    triangles = triangles[longest_m < 4 * depth[triangles[:, 0]] / FOCAL_PX]
    used = np.unique(triangles)
    return np.nan_to_num(points), triangles, (hits.points[used], hits.triangles[used], depth[used])


def design_of(geometry):
    middle_m = np.median(geometry.vertices_m, axis=0)
    return trimesh.Trimesh(geometry.vertices_m - middle_m, geometry.triangles, process=False)


def view_of(geometry, rng, ground_below_m=0.0, on_map=False):
    """The model is taken less the median of its vertices. Each element is built 1 to 2 cm out of place."""
    design = design_of(geometry)
    ground_m = np.quantile(design.vertices[:, 2], 0.002) - ground_below_m + rng.uniform(0, 0.6)
    target, normal, distance_m, cameras = flight_round(design, Raycaster(design.vertices, design.faces), ground_m, rng)
    shifts_m = unit(rng.normal(size=(len(geometry.hosts), 3))) * rng.uniform(0.01, 0.02, (len(geometry.hosts), 1))
    built = design.copy()
    built.vertices[design.faces] = design.triangles + shifts_m[geometry.host_of, None]
    world = trimesh.util.concatenate([built, *clutter_round(target, normal, ground_m, rng)])
    caster = Raycaster(world.vertices, world.faces)
    points, triangles, seen = zip(*(depth_mesh(camera, caster, 2 * distance_m, rng) for camera in cameras), strict=True)
    eyes = np.repeat([camera.centre for camera in cameras], [len(own[0]) for own in seen], axis=0)
    on, faces, depths = map(np.concatenate, zip(*seen, strict=True))
    odds = (faces < len(design.faces)) * depths**2
    kept = rng.choice(len(on), 2000, p=odds / odds.sum())

    centres = np.array([camera.centre for camera in cameras])
    scale_sigma = GPS_NOISE_M / np.linalg.norm(centres.std(axis=0))
    yaw_rad = rng.normal(0, COMPASS_RAD) if on_map else rng.uniform(0, 2 * np.pi)
    linear = np.exp(rng.normal(0, scale_sigma)) * turn_of(yaw_rad, rng.normal(0, GIMBAL_RAD, 2))
    middle = centres.mean(axis=0)
    error = affine(linear, middle + rng.normal(0, (GPS_OFFSET_M, GPS_OFFSET_M, 15)) - linear @ middle)
    triangles = np.vstack([own + number * len(points[0]) for number, own in enumerate(triangles)])
    mesh = Mesh(np.vstack(points), triangles, np.zeros((0, 3), np.uint8), distance_m / FOCAL_PX / 2)
    design_m = on[kept] - shifts_m[geometry.host_of[faces[kept]]]
    flight = mesh.moved(error), [camera.moved(error) for camera in cameras], np.linalg.inv(error)
    return View(*flight, scale_sigma, design_m, design.face_normals[faces[kept]], eyes[kept], on_map)


def still_fits(caster, view, motions, count):
    """(k, n) flags for the first points that lie on a like face and in sight, after (k, 4, 4) motions."""
    linear, shift = motions[:, :3, :3].swapaxes(1, 2), motions[:, None, :3, 3]
    points, eyes = view.seen_m[:count] @ linear + shift, view.eyes_m[:count] @ linear + shift
    normals, nearest = unit(view.normals[:count] @ linear), caster.nearest(points)
    under = caster.cast(points + AS_BUILT_M * normals, -normals)
    on = (under.distance < 2 * AS_BUILT_M) & (dot(under.normals, normals) > 0.85)
    on |= (nearest.distance < 0.02) | ((nearest.distance < AS_BUILT_M) & (dot(nearest.normals, normals) > 0.85))
    hidden = caster.cast(eyes, unit(points - eyes)).distance < np.linalg.norm(points - eyes, axis=2) - 0.4
    return on & ~hidden


def slides(view):
    """Motions of 30 cm along the directions, of place, heading and scale, that the faces hold least."""
    middle = view.seen_m.mean(axis=0)
    arms = view.seen_m - middle
    radius_m = np.linalg.norm(arms.std(axis=0))
    rows = np.column_stack(
        [view.normals, np.cross(arms, view.normals)[:, 2] / radius_m, dot(arms, view.normals) / radius_m]
    )
    steps = 3 * AS_BUILT_M * np.linalg.eigh(rows.T @ rows)[1].T[:2]
    linears = [(np.exp(step[4] / radius_m) * turn_of(step[3] / radius_m), step[:3]) for step in (*steps, *-steps)]
    return np.array([affine(linear, middle + shift - linear @ middle) for linear, shift in linears])


def repeats(design, host_of, view):
    """Motions that take a corner that was seen to each corner of the design on a face of the same slope.

    Two corners of each of the elements that were seen most are tried.
    """
    corners, normals = design.triangles.reshape(-1, 3), design.face_normals.repeat(3, axis=0)
    kept = np.unique(np.hstack([corners.round(2), normals.round(2)]), axis=0, return_index=True)[1]
    kept = kept[np.abs(normals[kept, 2]) < 0.8]
    corners, normals, hosts = corners[kept], normals[kept], host_of[kept // 3]
    away = KDTree(np.hstack([view.seen_m, view.normals])).query(np.hstack([corners, normals]))[0]
    seen = np.bincount(host_of[Raycaster(design.vertices, design.faces).nearest(view.seen_m).triangles])
    order = np.argsort(away)
    for own in [own for host in np.argsort(-seen)[:5] for own in order[hosts[order] == host][:12:6]]:
        alike = np.abs(normals[:, 2] - normals[own, 2]) < 0.02
        yaws = np.angle((normals[alike, :2] @ (1, 1j)) / (normals[own, :2] @ (1, 1j)))
        motions = np.tile(np.eye(4), (len(yaws), 1, 1))
        motions[:, :3, :3] = Rotation.from_euler("z", yaws[:, None]).as_matrix()
        motions[:, :3, 3] = corners[alike] - motions[:, :3, :3] @ corners[own]
        yield motions


def settled(caster, view, motion):
    """A near repeat, as of a pier on a curve, after plain ICP."""
    for _ in range(8):
        points, normals = transformed(motion, view.seen_m[:600]), unit(view.normals[:600] @ motion[:3, :3].T)
        nearest, middle = caster.nearest(points), points.mean(axis=0)
        faces = nearest.normals * ((nearest.distance < 0.3) & (dot(nearest.normals, normals) > 0.85))[:, None]
        rows = np.column_stack([faces, np.cross(points - middle, faces), dot(points - middle, faces)])
        step = np.linalg.solve(rows.T @ rows + 0.1 * np.eye(7), rows.T @ dot(nearest.points - points, faces))
        linear = np.exp(step[6]) * Rotation.from_rotvec(step[3:6]).as_matrix()
        motion = affine(linear, middle + step[:3] - linear @ middle) @ motion
    return motion


def is_elsewhere(view, motions):
    """(k,) flags for the motions that lead to another place, and that a gimbal and a map conversion allow."""
    points = np.vstack([view.seen_m.mean(axis=0), view.seen_m[:20]])
    steps_m = points @ motions[:, :3, :3].swapaxes(1, 2) + motions[:, None, :3, 3] - points
    is_near = np.linalg.norm(steps_m[:, 0, :2], axis=1) < NEAR_M
    is_near &= np.abs(np.arctan2(motions[:, 1, 0], motions[:, 0, 0])) < NEAR_RAD
    is_level = unit(motions[:, :3, 2])[:, 2] > np.cos(3 * GIMBAL_RAD)
    return (np.linalg.norm(steps_m, axis=2).mean(axis=1) > 2 * AS_BUILT_M) & is_level & (is_near | (not view.on_map))


def has_one_answer(geometry, view):
    design = design_of(geometry)
    caster = Raycaster(design.vertices, design.faces)
    plain = still_fits(caster, view, np.eye(4)[None], None)[0]  # not what shows only through a gap as built
    view = replace(view, seen_m=view.seen_m[plain], normals=view.normals[plain], eyes_m=view.eyes_m[plain])
    motions = np.vstack([*repeats(design, geometry.host_of, view)])
    motions = motions[is_elsewhere(view, motions)]
    for count, most in ((8, 3000), (40, 300), (300, 40)):
        motions = motions[np.argsort(-still_fits(caster, view, motions, count).sum(axis=1), kind="stable")[:most]]
    motions = np.array([*motions, *(settled(caster, view, motion) for motion in motions), *slides(view)])
    fits = still_fits(caster, view, motions, None).mean(axis=1) >= SAME_SHARE
    return not (fits & is_elsewhere(view, motions)).any()


def decided(owner, view, runner):
    """The product's fitter and its decision, from what plain GPS and a gimbal say."""
    middle, source = affine(np.eye(3), np.median(owner.geometry.vertices_m, axis=0)), view.on_map and "map_conversion"
    guess = Guess(middle, source or None, GPS_OFFSET_M, COMPASS_RAD, GIMBAL_RAD, view.scale_sigma, False, False)
    fitter = Fitter.of(owner, guess, view.mesh, view.cameras, runner)
    return fitter, fitter.decision(Settling())


def error_m(view, model_from_flight):
    """The root mean square distance of what was seen from its true place."""
    found = transformed(model_from_flight @ np.linalg.inv(view.model_from_flight), view.seen_m)
    return float(np.sqrt(((found - view.seen_m) ** 2).sum(axis=1).mean()))
