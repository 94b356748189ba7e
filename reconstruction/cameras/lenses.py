"""Between photos' metadata, COLMAP's cameras and ours."""

import numpy as np
import pycolmap

from schemas.camera import Camera
from schemas.photos import FactoryCalibration, Photo

GUESSED_FOCAL_SIDES = 1.0  # in long sides of the photo: between a phone's lens and a standard one


def four_coefficients(known: FactoryCalibration, corner_px: float) -> tuple[float, ...]:
    """k1, k2, p1 and p2, with k3 folded in. COLMAP has k3 only in a rational model, whose terms run away."""
    k1, k2, p1, p2, k3 = known.distortion
    radius = np.linspace(0, corner_px / known.focal_px[0], 50)
    more = np.linalg.lstsq(np.column_stack([radius**3, radius**5]), k3 * radius**7)[0]
    return k1 + more[0], k2 + more[1], p1, p2


def first_lens(photo: Photo) -> pycolmap.Camera:
    """The calibration to start from: the factory's where the photo states it."""
    width, height = photo.stored_size_px
    if known := photo.calibration:
        model, parameters = (
            "OPENCV",
            [*known.focal_px, *known.centre_px, *four_coefficients(known, np.hypot(width, height) / 2)],
        )
    else:
        model, parameters = (
            "RADIAL",
            [photo.focal_px or GUESSED_FOCAL_SIDES * max(width, height), width / 2, height / 2, 0, 0],
        )
    stated = bool(known or photo.focal_px)
    return pycolmap.Camera(model=model, width=width, height=height, params=parameters, has_prior_focal_length=stated)


def camera_of(image: pycolmap.Image, photo: Photo) -> Camera:
    lens = image.camera
    assert lens is not None
    distortion = lens.params[lens.extra_params_idxs()]
    return Camera(
        stored_size_px=photo.stored_size_px,
        orientation=photo.orientation,
        matrix=lens.calibration_matrix(),
        distortion=np.pad(distortion, (0, 8 - len(distortion))),  # both of our models start as OpenCV's does
        rotation=image.cam_from_world().rotation.matrix(),
        centre=np.array(image.projection_center()),
    )
