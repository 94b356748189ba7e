"""What each sample says of a pose, and whether one pose is clearly better than another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from schemas.arrays import Array, dot, unit
from twin_plugin.alignment.fitting import FACING_COSINE, Prior, faces_met
from twin_plugin.alignment.poses import apart_m, changed, changes_from, moved, turned
from twin_plugin.alignment.samples import Samples
from twin_plugin.model.geometry import LocalModel
from twin_plugin.model.hosts import REACH_M

ALLOWED_M = 1.2 * REACH_M  # a face may have been built this far off, so a point within it is no evidence against
HIDDEN_BEHIND_M, NEARBY_M = 0.4, 0.6
# A pose beats another if this many times more points speak for it than against, and this share of its own more.
ODDS, MARGIN = 1.6, 0.02
# A sound fit has this much on the model, nearer to it than the 0.58 of chance, and little of it behind the model.
SOUND_SHARE, SOUND_RMS_SHARE, SOUND_HIDDEN_SHARE = 0.08, 0.48, 0.15
LOOSE_M = 0.05  # with a larger sigma, cracks may end up on the wrong element
LEAST_SHARE = 0.05
TELLING_SURPRISE, SURPRISE_SHARE = 14.0, 0.0005  # odds of a thousand to one; and what each unit costs in the ranking


@dataclass(frozen=True)
class Fit:
    pose: Array  # (4, 4)
    covariance: Array  # (7, 7)
    surprise: float  # the squared sigmas by which it departs from what was known
    samples: Samples
    hosts: Array  # (n,) the element that each sample lies on, or -1
    is_off: Array  # (n,) flags: no face is near
    is_hidden: Array  # (n,) flags: the model stands between it and its camera
    is_beside: Array  # (n,) flags: it is off, though within a step of the model
    rms_m: float  # of those that lie on the model
    on_model_m: float

    @cached_property
    def is_on(self) -> Array:
        """What may be ground speaks only where there is nothing else."""
        ground = self.samples.is_ground
        return (self.hosts >= 0) & ~self.is_hidden & (~ground | ground.all())

    @property
    def share(self) -> float:
        return float(self.is_on.sum() / len(self.samples.standing_m))

    @property
    def score(self) -> float:
        return float(self.is_on.mean() - self.is_hidden.mean() - SURPRISE_SHARE * self.surprise)

    @property
    def is_sound(self) -> bool:
        """A model may hold only a part of what was photographed, but the less it holds, the cleaner it must fit."""
        hidden, beside = ((flags & ~self.samples.is_ground).sum() for flags in (self.is_hidden, self.is_beside))
        is_clean = hidden <= SOUND_HIDDEN_SHARE * self.is_on.sum() and beside <= self.share * self.is_on.sum()
        return bool(self.share >= SOUND_SHARE and self.rms_m < SOUND_RMS_SHARE * self.on_model_m and is_clean)

    @cached_property
    def sigma_m(self) -> float:
        """How far the part that is on the model may lie from its true place."""
        variances, axes = np.linalg.eigh(self.covariance)
        points_m = self.samples.points_m[self.is_on] if self.is_on.any() else self.samples.points_m
        poses = changed(np.tile(self.pose, (7, 1, 1)), (axes * np.sqrt(variances.clip(0))).T)
        return float(np.linalg.norm([apart_m(self.pose, pose, points_m) for pose in poses]))

    @property
    def slides(self) -> bool:
        return self.sigma_m > LOOSE_M

    @property
    def main_hosts(self) -> list[int]:
        """The elements that most of it lies on, the first with most."""
        counts = np.bincount(self.hosts[self.is_on])
        return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()

    def apart_m(self, other: "Fit") -> float:
        return apart_m(self.pose, other.pose, self.samples.standing_m)

    def points_against(self, other: "Fit") -> int:
        """The samples that this pose explains and the other cannot. Of two poses at one place, the closer wins."""
        unexplained = ~other.is_on if self.apart_m(other) < NEARBY_M else other.is_off
        return int(((self.is_on & unexplained) | (other.is_hidden & ~self.is_hidden)).sum())

    def lead_over(self, other: "Fit") -> float:
        """By what share of its points the evidence favours it, beyond the odds."""
        return (self.points_against(other) - ODDS * other.points_against(self)) / max(int(self.is_on.sum()), 1)

    def beats(self, other: "Fit") -> bool:
        is_likelier = other.surprise - self.surprise > TELLING_SURPRISE and other.lead_over(self) < MARGIN
        return self.lead_over(other) > MARGIN or (is_likelier and self.score > other.score)


def judged(
    model: LocalModel, samples: Samples, poses: Array, prior: Prior, information: Array, on_model_m: float
) -> list[Fit]:
    """The best first. `information` is the surfaces'."""
    covariances = np.linalg.inv(information + prior.information)
    surprises = ((changes_from(prior.poses, poses) / prior.sigmas) ** 2).sum(axis=1)
    points_m, normals = moved(poses, samples.points_m), turned(poses, samples.normals)
    under, is_on = faces_met(model, points_m, normals, on_model_m)
    off_m = np.where(is_on, dot(points_m - under.points, under.normals), 0)
    rms_m = np.sqrt((off_m**2).sum(axis=1) / np.maximum(is_on.sum(axis=1), 1))
    allowed_m, nearest = max(ALLOWED_M, 2 * on_model_m), model.caster.nearest(points_m)
    is_near = is_on | faces_met(model, points_m, normals, allowed_m)[1] | (nearest.distance < on_model_m)
    is_near |= (nearest.distance < allowed_m) & (model.facing(nearest, normals) > FACING_COSINE)
    eyes_m = moved(poses, samples.eyes_m)
    in_the_way = model.caster.cast(eyes_m, unit(points_m - eyes_m))
    is_hidden = in_the_way.distance < np.linalg.norm(points_m - eyes_m, axis=2) - max(HIDDEN_BEHIND_M, 3 * allowed_m)
    hosts = np.where(is_on, model.geometry.host_of[under.triangles], -1)
    flags = zip(hosts, ~is_near, is_hidden, ~is_near & (nearest.distance < NEARBY_M), strict=True)
    fits = [
        Fit(poses[k], covariances[k], float(surprises[k]), samples, *own, float(rms_m[k]), on_model_m)
        for k, own in enumerate(flags)
    ]
    return sorted(fits, key=lambda fit: -fit.score)
