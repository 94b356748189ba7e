"""Where else the photographed surface fits the model, and whether the best such place can be trusted."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

from schemas.arrays import Array
from twin_plugin.model.fitting import Fit, Samples, fit_surfaces, moved
from twin_plugin.model.geometry import LocalModel

SEARCH_SAMPLES, STARTS, FINALISTS = 300, 512, 8
WRONG_TURN_RAD = np.radians(40)  # half of the starts are turned by up to this, as a map conversion may be
FREE_HEIGHT_M = 100.0  # height datums differ by tens of metres
LEAST_SHARE = 0.05
CLEARLY_BETTER = 1.25  # a fit must put this many times more surface on the model than a rival, to beat it
SAME_PLACE_M = 0.25
SLIDE_M = 0.2


@dataclass(frozen=True)
class Found:
    best: Fit
    fault: str | None  # why it cannot be trusted
    sigmas: Array  # (7,) of its pose


def apart_m(first: Array, second: Array, samples: Samples) -> float:
    """The mean distance between the surface in two poses."""
    one, other = moved(np.array([first, second]), samples.first(SEARCH_SAMPLES).points_m)
    return float(np.linalg.norm(one - other, axis=1).mean())


def starting_poses(model: LocalModel, samples: Samples, sigmas: Array) -> Array:
    """(k, 7) poses within two sigmas across, at every height of the model."""
    heights_m = model.geometry.vertices_m[:, 2] - model.origin_m[2]
    low, high = np.quantile(samples.points_m[:, 2], (0.1, 0.9))
    lowest, highest = sorted((heights_m.min() - low, heights_m.max() - high))
    box = qmc.Sobol(7, rng=0).random(STARTS)
    starts = (2 * box - 1) * sigmas * (2, 2, 0, 0, 0, 1, 1)
    starts[:, 2] = np.interp(box[:, 2], (0, 1), (lowest - 1, highest + 1))
    starts[STARTS // 2 :, 5] = (2 * box[STARTS // 2 :, 5] - 1) * WRONG_TURN_RAD
    return starts


def search(model: LocalModel, samples: Samples, stated_sigmas: Array, on_model_m: float) -> Found:
    """The best fit round no motion, whose (7,) pose has these sigmas."""
    sigmas = np.maximum(stated_sigmas, (0, 0, FREE_HEIGHT_M, 0, 0, WRONG_TURN_RAD / 2, 0))
    reaches_m = np.geomspace(max(2.0, sigmas[0]), 2 * on_model_m, 14)
    starts = starting_poses(model, samples, stated_sigmas)
    poses: list[Array] = []
    for fit in fit_surfaces(model, samples.first(SEARCH_SAMPLES), starts, sigmas, reaches_m):
        if len(poses) < FINALISTS and all(apart_m(fit.pose, pose, samples) > SAME_PLACE_M for pose in poses):
            poses.append(fit.pose)
    best, *others = fit_surfaces(model, samples, np.array(poses), sigmas, np.geomspace(8 * on_model_m, on_model_m, 10))

    rivals = [fit for fit in others if apart_m(fit.pose, best.pose, samples) > SAME_PLACE_M]
    covariance = np.linalg.inv(best.information + np.diag(sigmas**-2.0))
    variances, axes = np.linalg.eigh(covariance)
    slides_m = [apart_m(best.pose + axis, best.pose, samples) for axis in (axes * np.sqrt(variances.clip(0))).T]
    fault = None
    if best.share < LEAST_SHARE:
        fault = "no part of the photographed surface matches it"
    elif any(rival.share * CLEARLY_BETTER > best.share for rival in rivals):
        fault = "the photographed surface fits it in more than one place"
    elif np.linalg.norm(slides_m) > SLIDE_M:
        fault = "the photographed surface could slide along it"
    return Found(best, fault, np.sqrt(np.diag(covariance)))
