"""The pier, its cracks and the things on it that are not cracks, in the model's coordinates in metres."""

import uuid
from dataclasses import dataclass

import numpy as np

from detection.drawing import crack_path, smooth_noise
from schemas.arrays import Array
from twin_plugin.exporters.ifc.additions import guid_of

IDENTITY = uuid.UUID("0b7a4c1e-52d3-4a86-b1f0-3e9d6c2a7f58")
STEP_M = 0.001
HALF_LENGTH_M, HALF_THICKNESS_M = 0.6, 0.35


@dataclass(frozen=True)
class Box:
    name: str
    ifc_class: str
    low: tuple[float, float, float]
    high: tuple[float, float, float]

    @property
    def guid(self) -> str:
        return guid_of(IDENTITY, self.name)

    def holds(self, points: Array) -> Array:
        return np.abs(points - np.clip(points, self.low, self.high)).max(axis=1) < 1e-6


BOXES = (
    Box("Footing", "IfcFooting", (-0.9, -0.65, 0.0), (0.9, 0.65, 0.25)),
    Box("Pier", "IfcColumn", (-HALF_LENGTH_M, -HALF_THICKNESS_M, 0.25), (HALF_LENGTH_M, HALF_THICKNESS_M, 1.25)),
    Box("Pier head", "IfcBeam", (-0.85, -HALF_THICKNESS_M, 1.25), (0.85, HALF_THICKNESS_M, 1.65)),
)


@dataclass(frozen=True)
class Side:
    """One of the pier's upright faces, on which places are given as (across, height)."""

    axis: int
    sign: int

    @property
    def normal(self) -> Array:
        return self.sign * np.eye(3)[self.axis]

    def lift(self, places: Array) -> Array:
        points = np.zeros((len(places), 3))
        points[:, [1 - self.axis, 2]] = places
        return points + self.normal * (HALF_LENGTH_M, HALF_THICKNESS_M)[self.axis]


FRONT, BACK, RIGHT, LEFT = Side(1, -1), Side(1, 1), Side(0, 1), Side(0, -1)


@dataclass(frozen=True)
class Stroke:
    side: Side
    points: Array  # (n, 3)
    width_m: Array  # (n,)


# The centres of the survey targets.
TARGETS = ((FRONT, -0.48, 0.42), (FRONT, 0.68, 1.45), (BACK, 0.48, 0.42), (BACK, -0.68, 1.45), (LEFT, 0.22, 0.42))


def cable() -> Array:
    """(n, 3) points of a thin dark cable that hangs in front of the back face."""
    along = np.linspace(-1, 1, 60)
    return np.column_stack([0.55 * along, np.full(60, HALF_THICKNESS_M + 0.05), 0.62 + 0.2 * along**2 + 0.08 * along])


def stroke(rng: np.random.Generator, side: Side, start: Array, end: Array, widths_mm: tuple[float, float]) -> Stroke:
    """A crack from one place on a side to another, tapering between two widths."""
    steps = int(1.1 * np.linalg.norm(end - start) / STEP_M)
    path = crack_path(rng, np.zeros(2), 0, steps, roughness=0.42, grain=3.0) @ (1, 1j)
    path = (path - path[0]) * complex(*(end - start)) / (path[-1] - path[0])
    width_mm = np.linspace(*widths_mm, steps) * np.exp(0.15 * smooth_noise(rng, steps, 15))
    return Stroke(side, side.lift(start + np.column_stack([path.real, path.imag])), width_mm / 1000)


def cracks(rng: np.random.Generator) -> list[list[Stroke]]:
    """One that forks, one from the pier into its head, one round a corner, one behind the cable, and a hairline."""

    def near(across: float, height: float) -> Array:
        return np.array([across, height]) + rng.uniform(-0.04, 0.04, 2)

    trunk = stroke(rng, FRONT, near(-0.15, 0.33), near(-0.25, 1.12), (3.0, 1.0))
    fork = stroke(rng, FRONT, trunk.points[len(trunk.points) // 2, [0, 2]], near(0.08, 1.02), (1.4, 0.8))
    corner_m = rng.uniform(0.6, 0.7)
    return [
        [trunk, fork],
        [stroke(rng, FRONT, near(0.42, 1.57), near(0.28, 0.88), (1.8, 0.8))],
        [
            stroke(rng, FRONT, near(0.2, 0.45), np.array([HALF_LENGTH_M, corner_m]), (0.9, 1.6)),
            stroke(rng, RIGHT, np.array([-HALF_THICKNESS_M, corner_m]), near(0.18, 0.95), (1.6, 0.9)),
        ],
        [stroke(rng, BACK, near(0.1, 0.33), near(-0.15, 1.15), (2.2, 1.0))],
        [stroke(rng, BACK, near(-0.3, 1.36), near(0.5, 1.5), (0.7, 0.5))],
        [stroke(rng, LEFT, near(-0.15, 0.45), near(0.1, 1.05), (0.8, 1.3))],
    ]
