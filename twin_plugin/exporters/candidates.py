"""A picture of one place where the flight may belong: a photo, the model from that camera, and the whole model."""

from dataclasses import dataclass

import cv2
import numpy as np

from schemas.arrays import Array, transformed, unit
from schemas.camera import Camera
from twin_plugin.alignment.evidence import Fit
from twin_plugin.model.geometry import LocalModel

PANEL_PX, MAP_PX, TITLE_PX = (720, 540), (1440, 560), 64
PAPER, INK, ON_COLOUR, CAMERA_COLOUR = (255, 255, 255), (30, 30, 30), (235, 100, 0), (0, 90, 200)
CONCRETE, HOST = (205, 208, 212), (255, 200, 150)
LIGHT = unit(np.array([0.35, -0.55, 0.76]))
OVERVIEW_RISE, NAMED, ONE_SIDED_SHARE = 0.7, 4, 0.8


def write(pixels: Array, text: str, at_px: tuple[int, int], scale: float = 0.6) -> None:
    """On a white label that stays inside the picture."""
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    x, y = np.clip(at_px, (4, height + 4), np.subtract(pixels.shape[1::-1], (width + 4, below + 4))).tolist()
    cv2.rectangle(pixels, (x - 4, y - height - 4), (x + width + 4, y + below + 2), PAPER, cv2.FILLED)
    cv2.putText(pixels, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, scale, INK, 1, cv2.LINE_AA)


def grid_px(size_px: tuple[int, int]) -> Array:
    return np.indices(size_px[::-1])[::-1].transpose(1, 2, 0) + 0.5


@dataclass(frozen=True)
class Picture:
    """The cameras are in the samples' frame."""

    model: LocalModel
    fit: Fit
    cameras: list[Camera]

    def name_of(self, host: int) -> str:
        return self.model.geometry.hosts[host].label[:40]

    def rendered(self, origins: Array, directions: Array) -> tuple[Array, Array]:
        """(h, w, 3) pixels with the edges drawn and the photographed elements tinted, and (h, w) hosts or -1."""
        hits = self.model.caster.cast(origins, directions)
        hosts = np.where(np.isnan(hits.distance), -1, self.model.geometry.host_of[hits.triangles].astype(int))
        colours = np.where(np.isin(hosts, self.fit.main_hosts)[..., None], HOST, CONCRETE)
        pixels = np.where(hosts[..., None] < 0, PAPER, colours * (0.72 + 0.28 * hits.normals @ LIGHT)[..., None])
        for axis in (0, 1):
            faces = np.dstack([hits.normals, hosts])
            pixels[(np.abs(np.diff(faces, axis=axis, prepend=faces.take([0], axis))) > 0.5).any(axis=2)] *= 0.55
        return pixels.astype(np.uint8), hosts

    def from_camera(self, camera: Camera, size_px: tuple[int, int]) -> Array:
        camera = camera.moved(self.fit.pose)
        rays = camera.rays((grid_px(size_px) * camera.size_px / size_px).reshape(-1, 2))
        pixels, hosts = self.rendered(camera.centre, rays.reshape(*size_px[::-1], 3))
        for host in self.fit.main_hosts[:NAMED]:
            inside = cv2.distanceTransform(np.pad(hosts == host, 1).astype(np.uint8), cv2.DIST_L2, 3)
            if inside.any():
                y, x = np.unravel_index(inside.argmax(), inside.shape)
                write(pixels, self.name_of(host), (int(x) - 40, int(y)), 0.5)
        return pixels

    def overview(self, photo_name: str, shown: Camera) -> Array:
        """From above and across the model's length, on the side of the cameras, with its axes to tell which."""
        corners_m = self.model.geometry.vertices_m - self.model.origin_m
        eyes_m = transformed(self.fit.pose, np.array([camera.centre for camera in self.cameras]))
        on_m = transformed(self.fit.pose, self.fit.samples.points_m[self.fit.is_on])
        across = np.linalg.eigh(np.cov(corners_m[:, :2].T))[1][:, 0]
        sides_m = (eyes_m - on_m.mean(axis=0))[:, :2] @ across
        across *= -1 if (sides_m < 0).mean() > ONE_SIDED_SHARE else 1
        forward = -unit(np.array([across[0] + 0.3 * across[1], across[1] - 0.3 * across[0], OVERVIEW_RISE]))
        right = unit(np.cross(forward, (0, 0, 1)))
        axes, shown_m = np.array([right, np.cross(forward, right)]), np.vstack([corners_m, eyes_m])
        low, high = (shown_m @ axes.T).min(axis=0), (shown_m @ axes.T).max(axis=0)
        pixel_m = 1.12 * ((high - low) / MAP_PX).max()
        corner = (low + high - pixel_m * np.array(MAP_PX)) / 2
        origins = (corner + pixel_m * grid_px(MAP_PX)) @ axes + ((shown_m @ forward).min() - 1) * forward
        pixels = self.rendered(origins, np.broadcast_to(forward, origins.shape))[0]
        for points_m, colour, radius_px in ((on_m, ON_COLOUR, 1), (eyes_m, CAMERA_COLOUR, 3)):
            for point_px in ((points_m @ axes.T - corner) / pixel_m).astype(int).tolist():
                cv2.circle(pixels, point_px, radius_px, colour, cv2.FILLED, cv2.LINE_AA)
        camera = shown.moved(self.fit.pose)
        look_m = camera.centre + np.outer(
            (0, 0.6 * np.linalg.norm(camera.centre - on_m.mean(axis=0))), camera.rotation[2]
        )
        start_px, end_px = ((look_m @ axes.T - corner) / pixel_m).astype(int).tolist()
        cv2.arrowedLine(pixels, start_px, end_px, CAMERA_COLOUR, 2, cv2.LINE_AA)
        write(pixels, photo_name, (start_px[0] + 12, start_px[1] - 12), 0.5)
        foot_px = np.array([70, MAP_PX[1] - 70])
        for name, step in zip("xyz", axes.T, strict=True):
            cv2.arrowedLine(pixels, foot_px.tolist(), (foot_px + 45 * step).astype(int).tolist(), INK, 1, cv2.LINE_AA)
            write(pixels, name, tuple((foot_px + 58 * step + (-4, 4)).astype(int).tolist()), 0.5)
        write(pixels, "Orange: the photographed surface. Blue: the cameras.", (0, 0), 0.5)
        return pixels

    def png(self, title: str, photo_name: str, photo: Array, camera: Camera) -> bytes:
        width, height = (camera.size_px * (PANEL_PX / camera.size_px).min()).round().astype(int).tolist()
        sheet = np.full((TITLE_PX + PANEL_PX[1] + MAP_PX[1], MAP_PX[0], 3), 255, np.uint8)
        panels = (
            cv2.resize(photo, (width, height), interpolation=cv2.INTER_AREA),
            self.from_camera(camera, (width, height)),
        )
        for number, (panel, label) in enumerate(zip(panels, (photo_name, "The model from there"), strict=True)):
            write(panel, label, (0, 0), 0.5)
            left = number * PANEL_PX[0] + (PANEL_PX[0] - width) // 2
            sheet[TITLE_PX : TITLE_PX + height, left : left + width] = panel
        sheet[-MAP_PX[1] :] = self.overview(photo_name, camera)
        write(sheet, title, (12, 40), 0.7)
        return cv2.imencode(".png", cv2.cvtColor(sheet, cv2.COLOR_RGB2BGR))[1].tobytes()
