"""`evidence/`: crops of the photos that show each crack best, so that the folder stands without them."""

import datetime
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from schemas.arrays import Array, dot, unit
from schemas.camera import Camera
from schemas.frame import Frame
from schemas.inspection import Crack, Inspection, Picture
from twin_plugin.cracks.viewing import Skin
from twin_plugin.exporters.overlays import jpeg_of, lines_in
from twin_plugin.maps.choosing import points_of
from twin_plugin.maps.drawings import simplified

PICTURES, CONSIDERED, JUDGED_POINTS, JPEG_QUALITY = 3, 6, 60, 82
LEAST_PX, MARGIN_PX, MOST_ASPECT = np.array([480, 360]), 40, np.array([1.0, 2.2])
FLATTEST_COSINE = 0.2


def mm_per_px_of(points: Array, normals: Array, camera: Camera, frame: Frame) -> float | None:
    """From left to right, at the middle one of the (n, 3) points that the photo holds."""
    points_px = camera.project(points)
    if frame.kind == "unscaled" or not len(shown := np.flatnonzero(np.isfinite(points_px[:, 0]))):
        return None
    middle = shown[len(shown) // 2]
    normal = normals[shown[np.abs(shown - middle) < 10]].mean(axis=0)
    rays = camera.rays(points_px[middle] + np.array([(-0.5, 0), (0.5, 0)]))
    if (slopes := -dot(rays, normal)).min() < FLATTEST_COSINE * np.linalg.norm(normal):
        return None
    ends = rays * ((camera.centre - points[middle]) @ normal / slopes)[:, None]
    return float(f"{1000 * np.linalg.norm(ends[1] - ends[0]):.4g}")


def facing(camera: Camera, points: Array, normals: Array) -> Array:
    """(n,) cosines of the angles at which it looks at points, and zero for those outside the photo."""
    return dot(unit(camera.centre - points), normals).clip(0) * np.isfinite(camera.project(points)[:, 0])


def framed(lines_px: Sequence[Array], photo_px: Array, file: str, photo: str, date: datetime.date) -> Picture:
    points_px = np.vstack(lines_px)
    size_px = np.maximum(np.ptp(points_px, axis=0) + 2 * MARGIN_PX, LEAST_PX)
    size_px = np.minimum(np.maximum(size_px, size_px[::-1] / MOST_ASPECT), photo_px).astype(int)
    corner = np.clip((points_px.min(axis=0) + points_px.max(axis=0) - size_px) / 2, 0, photo_px - size_px).astype(int)
    lines = [simplified(line - corner, 1).round().astype(int).tolist() for line in lines_px]
    return Picture(
        file=file,
        photo=photo,
        date=date,
        corner_px=corner.tolist(),
        size_px=size_px.tolist(),
        mm_per_px=None,
        lines_px=lines,
    )


def pictures_of(
    crack: Crack, photos: Sequence[str], stem: str, record: Inspection, cameras: Mapping[str, Camera], skin: Skin
) -> Iterator[Picture]:
    points, normals = points_of([crack], record.frame.origin_m)

    def clarity(photo: str) -> float:
        camera, kept = cameras[photo], np.s_[:: len(points) // JUDGED_POINTS + 1]
        return float(
            facing(camera, points[kept], normals[kept])
            @ (camera.focal_px / np.linalg.norm(points[kept] - camera.centre, axis=1)) ** 0.5
        )

    for number, photo in enumerate(sorted(photos[:CONSIDERED], key=clarity, reverse=True)[:PICTURES], start=1):
        if lines_px := lines_in(crack, record.frame.origin_m, camera := cameras[photo], skin):
            picture = framed(lines_px, camera.size_px, f"evidence/{stem}-{number}.jpg", photo, record.date)
            yield picture.but(mm_per_px=mm_per_px_of(points, normals, camera, record.frame))


def crop_jpeg(photo: Array, picture: Picture) -> bytes:
    (left, top), (width, height) = picture.corner_px, picture.size_px
    return jpeg_of(photo[top : top + height, left : left + width], JPEG_QUALITY)
