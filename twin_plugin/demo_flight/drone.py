"""The drone: where it flies, and the EXIF and XMP that it writes."""

import io
from datetime import datetime, timedelta

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from reconstruction.placement.upright import map_from_camera
from schemas.arrays import Array, affine, transformed
from schemas.camera import Camera
from schemas.geodesy import WGS84, reproject
from schemas.photos import Gimbal
from twin_plugin.demo_flight.design import CRS, MAP_FROM_MODEL

PHOTOS = 20
SIZE_PX, FOCAL_PX = (1440, 1080), 1290.0
DISTORTION = np.array([-0.06, 0.02, 0, 0, 0, 0, 0, 0])
RTK_SIGMA_M = 0.012
BASE_STATION_ERROR_M = np.array([0.03, -0.035, 0.03])
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/" {}/></rdf:RDF></x:xmpmeta>'
)


def shot_of(centre: Array, target: Array) -> tuple[Camera, Gimbal]:
    east, north, up = MAP_FROM_MODEL[:3, :3] @ (target - centre)
    gimbal = Gimbal(np.degrees(np.arctan2(east, north)), np.degrees(np.arctan2(up, np.hypot(east, north))), 0.0)
    matrix = affine(FOCAL_PX * np.eye(2), np.divide(SIZE_PX, 2))
    return Camera(SIZE_PX, 1, matrix, DISTORTION, map_from_camera(gimbal).T @ MAP_FROM_MODEL[:3, :3], centre), gimbal


def orbit(rng: np.random.Generator) -> list[tuple[Camera, Gimbal]]:
    """Once round the pier, bobbing up and down as a good pilot does, so that no cable hides its distance."""
    shots = []
    for step, angle in enumerate(np.linspace(0, 2 * np.pi, PHOTOS, endpoint=False)):
        centre = np.array([2.35 * np.sin(angle), -2.15 * np.cos(angle), 0.95 + 0.4 * (step % 2)]) + rng.normal(
            0, 0.03, 3
        )
        shots.append(shot_of(centre, np.array([0, 0, 0.9]) + rng.normal(0, 0.03, 3)))
    return shots


def as_jpeg(
    pixels: Array, camera: Camera, gimbal: Gimbal, number: int, rng: np.random.Generator, year: int = 2026
) -> bytes:
    position_m = transformed(MAP_FROM_MODEL, camera.centre) + BASE_STATION_ERROR_M + rng.normal(0, RTK_SIGMA_M, 3)
    longitude, latitude, height_m = reproject(position_m[None], CRS, WGS84)[0]
    values = {"GpsLongitude": longitude, "GpsLatitude": latitude, "AbsoluteAltitude": height_m, "RtkFlag": 50}
    values |= {f"RtkStd{axis}": RTK_SIGMA_M for axis in ("Lon", "Lat", "Hgt")}
    values |= {
        "GimbalYawDegree": gimbal.yaw_deg + rng.normal(2, 1),
        "GimbalPitchDegree": gimbal.pitch_deg,
        "GimbalRollDegree": 0,
    }
    exif = Image.Exif()
    exif.update({Base.Make: "CrackTwin", Base.Model: "Demo drone"})
    exif.get_ifd(IFD.Exif).update(
        {
            Base.FocalLengthIn35mmFilm: 31,
            Base.DateTimeOriginal: f"{datetime(year, 6, 15, 10) + timedelta(seconds=5 * number):%Y:%m:%d %H:%M:%S}",
        }
    )
    xmp = XMP.format(" ".join(f'drone-dji:{name}="{value:.12g}"' for name, value in values.items()))
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=92, exif=exif, xmp=xmp.encode())
    return file.getvalue()
