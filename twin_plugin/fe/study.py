"""What a user asks of `fe`, checked and in metres."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from schemas.errors import InputError
from twin_plugin.fe.solid.concrete import Concrete, strength_in

THROUGH = math.inf
MOST_DEPTHS, MOST_STEEL = 6, 0.08
UNITS_M = {"m": 1.0, "mm": 0.001}
RANGES = {"--depth": (5, 20_000), "--cover": (5, 300), "--thickness": (10, 20_000), "--refine": (0.2, 10)}


def number_in(text: str | float, unit: str = "") -> float:
    """NaN if it is none."""
    digits = str(text).strip().casefold().removesuffix(unit).strip().replace(",", ".")
    return float(digits) if re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-\d+)?", digits) else math.nan


def checked(option: str, text: str | float, unit: str = "mm") -> float:
    low, high = RANGES[option]
    if not low <= (value := number_in(text, unit)) <= high:
        others = ", or 'cover' or 'through'" * (option == "--depth")
        raise InputError(
            f"{option} {str(text)[:40]} cannot be used. Give {low} to {high} {unit}".strip() + f"{others}."
        )
    return value


def depths_in(depths: Sequence[str | float], cover_m: float) -> dict[str, float]:
    """By the names of their files, the shallowest first."""
    named, found = {"cover": cover_m, "through": THROUGH}, {}
    for depth in depths or named:
        if (name := str(depth).strip().casefold()) in named:
            found[name] = named[name]
        else:
            millimetres = checked("--depth", depth)
            found[f"{millimetres:g}mm"] = millimetres / 1000
    if len(found) > MOST_DEPTHS:
        raise InputError(f"--depth is given {len(found)} times. Give at most {MOST_DEPTHS} in one run.")
    return dict(sorted(found.items(), key=lambda pair: pair[1]))


def ratio_in(text: str | float) -> float:
    ratio = number_in(text, "%") / (100 if "%" in str(text) else 1)
    if not 0 <= ratio <= MOST_STEEL:
        raise InputError(
            f"--reinforcement {str(text)[:40]} is no ratio of steel from 0 to {MOST_STEEL:.0%}. "
            "Write it as 0.8% or 0.008."
        )
    return ratio


def concrete_in(text: str) -> Concrete:
    if not (mpa := strength_in(text, is_concrete=True) or strength_in(f"{text} MPa")):
        raise InputError(
            f"--concrete {text[:40]} is no class from C8/10 to C120. Write it as C30/37, '30 MPa' or '4000 psi'."
        )
    return Concrete(mpa, f"--concrete {text[:40]}")


@dataclass(frozen=True)
class Study:
    elements: list[str]
    depths_m: dict[str, float]
    cover_m: float
    concrete: Concrete | None
    steel_ratio: float | None
    thickness_m: float | None
    refine: float
    case: str | None  # a preset or a path
    solve: bool
    mesh: Path | None
    mesh_unit_m: float

    def __post_init__(self) -> None:
        if not self.elements:
            raise InputError("No element is named. Give --element and a GlobalId from elements.csv.")
        if self.mesh and (self.solve or self.case or self.refine != 1):
            raise InputError(
                f"{self.mesh} only gets the cracks: its elements, supports and loads stay yours. "
                "Leave out --solve, --case and --refine, or --mesh."
            )
