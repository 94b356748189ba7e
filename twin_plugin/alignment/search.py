"""The places where the photographed surface fits the model: a sweep, then ever closer fits of ever fewer poses."""

from dataclasses import dataclass, replace

import numpy as np

from schemas.arrays import Array
from schemas.runner import Runner
from twin_plugin.alignment.evidence import Fit, judged
from twin_plugin.alignment.fitting import Prior, fit_closely, fit_roughly
from twin_plugin.alignment.outside import Region, outside_of
from twin_plugin.alignment.poses import changed, levelled, scales_of, turns_of
from twin_plugin.alignment.samples import Samples
from twin_plugin.alignment.sweep import Sweep, distinct
from twin_plugin.model.geometry import LocalModel

CELLS_A_RADIUS, FINEST_CELL_M = 20, 0.05
SCALE_SIGMAS, SCALES_A_GRID = 3.5, 1.7  # one grid serves the scales within that factor
UNLIKELY_SIGMAS = 7.0  # a pose that tips or stretches the surface by more is no answer
SMALLEST_RADIUS_M = 0.7  # of a surface with no scale at all. A smaller one would fit any corner
STARTS, HOPEFULS, FINALISTS = 240, 48, 10
ROUGH_SAMPLES, HOPEFUL_SAMPLES = 300, 800
SHAKEN, SHAKES_M = (4, 1), np.geomspace(0.1, 0.8, 16)  # how many of the best, in each round, and how far
SAME_PLACE_M = 0.15
FREE_M, FREE_RAD = 2.0, 0.2  # these only damp the steps
LEAST_ON_HOSTS = 0.005


@dataclass(frozen=True)
class Search:
    model: LocalModel
    samples: Samples
    tilt_sigma_rad: float
    scale_sigma: float  # of its log, and infinite without a scale
    on_model_m: float
    runner: Runner
    region: Region | None = None  # in which the samples' origin must lie
    turn_rad: float = np.pi  # by how much they may be turned
    hosts: tuple[int, ...] = ()  # the elements that some must lie on, if any are named

    def allows(self, poses: Array) -> Array:
        """(k,) flags."""
        is_inside = self.region.holds(poses[:, :3, 3]) if self.region else True
        return is_inside & (np.abs(turns_of(poses)) <= self.turn_rad)

    def share_on_hosts(self, fit: Fit) -> float:
        return float(np.isin(fit.hosts, self.hosts).mean()) if self.hosts else 1.0

    def prior_round(self, poses: Array) -> Prior:
        """Level and at the stated scale, but free in place and heading."""
        means, scale_sigma = levelled(poses), self.scale_sigma
        if np.isinf(scale_sigma):
            means[:, :3, :3], scale_sigma = means[:, :3, :3] * scales_of(poses)[:, None, None], FREE_RAD
        return Prior(means, np.array([*[FREE_M] * 3, *[self.tilt_sigma_rad] * 2, FREE_RAD, scale_sigma]))

    def scale_groups(self) -> list[Array]:
        """The scales to try, so near together that no point moves by more than a cell or two between them."""
        low, high = SCALE_SIGMAS * self.scale_sigma * np.array([-1, 1])
        if np.isinf(self.scale_sigma):
            widest_m = max(np.linalg.norm(np.ptp(self.model.geometry.vertices_m, axis=0)) / 2, SMALLEST_RADIUS_M)
            low, high = np.log(np.array([SMALLEST_RADIUS_M, widest_m]) / self.samples.radius_m)
        steps = np.arange(-(count := int((high - low) / 2 * 1.5 * CELLS_A_RADIUS)), count + 1) / (1.5 * CELLS_A_RADIUS)
        return np.array_split(np.exp((low + high) / 2 + steps), int((high - low) / np.log(SCALES_A_GRID)) + 1)

    def refined(self, poses: Array, from_m: float, count: int | None = None, prior: Prior | None = None) -> list[Fit]:
        """From poses that are this far off, on the first `count` samples."""
        samples, prior = self.samples.only(slice(count)), prior or self.prior_round(poses)
        reaches_m = np.geomspace(max(from_m, 2 * self.on_model_m), self.on_model_m, 7)
        poses, information = fit_closely(self.model, samples, poses, prior, np.r_[reaches_m, reaches_m[-2:]])
        return judged(self.model, samples, poses, prior, information, self.on_model_m)

    def hopefuls(self, scales: Array) -> list[Fit]:
        cell_m = max(FINEST_CELL_M, float(np.median(scales)) * self.samples.radius_m / CELLS_A_RADIUS)
        reach_m = scales.max() * np.quantile(np.linalg.norm(self.samples.standing_m[:, :2], axis=1), 0.98)
        region = self.region and replace(self.region, radius_m=self.region.radius_m + reach_m)
        outside = outside_of(self.model, cell_m, region)
        if not len(starts := Sweep(outside, self.samples, scales, self.allows).starts(STARTS, self.runner)):
            return []
        poses, scores = fit_roughly(outside, self.samples.first(ROUGH_SAMPLES), starts, self.prior_round(starts))
        poses = poses[np.argsort(-scores, kind="stable")]
        poses = poses[distinct(poses, self.samples, outside.cell_m / 2, STARTS if self.hosts else HOPEFULS)]
        return self.refined(poses, outside.cell_m / 2, HOPEFUL_SAMPLES)

    def shaken(self, fit: Fit) -> Array:
        """Poses near a fit, mostly in the directions that it holds least: one face may have caught on the wrong one."""
        rng = np.random.default_rng(len(fit.is_on) + fit.is_on.sum())
        variances, axes = np.linalg.eigh(fit.covariance)
        changes = rng.normal(size=(len(SHAKES_M), 7)) * np.sqrt(variances.clip(0)) @ axes.T
        return changed(np.tile(fit.pose, (len(SHAKES_M), 1, 1)), changes * SHAKES_M[:, None] / fit.sigma_m)

    def best_of(self, fits: list[Fit], most: int) -> list[Fit]:
        """Those that are answers at all, less those that ended at the same place as a better one."""
        fits = [fit for fit in fits if fit.surprise < UNLIKELY_SIGMAS**2 and self.share_on_hosts(fit) >= LEAST_ON_HOSTS]
        fits = sorted((fit for fit in fits if self.allows(fit.pose[None])[0]), key=lambda fit: -fit.score)
        return [fits[index] for index in distinct(poses_in(fits), self.samples, SAME_PLACE_M, most)]

    def finalists(self) -> Array:
        """(k, 4, 4) poses. This is nearly all of the work."""
        found = [fit for scales in self.scale_groups() for fit in self.hopefuls(scales)]
        for shaken in SHAKEN:
            if found := self.best_of(found, HOPEFULS):
                poses = np.vstack([*map(self.shaken, found[:shaken])])
                found += self.refined(poses, 4 * self.on_model_m, HOPEFUL_SAMPLES)
        return poses_in(self.best_of(found, FINALISTS))

    def places(self, finalists: Array) -> list[Fit]:
        """The best first."""
        return self.best_of(self.refined(finalists, 2 * self.on_model_m), FINALISTS) if len(finalists) else []


def poses_in(fits: list[Fit]) -> Array:
    return np.reshape([fit.pose for fit in fits], (-1, 4, 4))
