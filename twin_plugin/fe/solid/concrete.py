"""A concrete's properties from its class, and the class from the words of a model."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import ifcopenshell.util.element
import numpy as np

from schemas.arrays import Array

MPA = 1e6
POISSON, DENSITY_KG_M3 = 0.2, 2500.0  # EN 1992-1-1, 3.1.3, and EN 1991-1-1, table A.1
WEAKEST_MPA, STRONGEST_MPA = 8, 120
NUMBER = r"(\d+(?:[.,]\d+)?)"
# Each way to write a strength, and the megapascals on a cylinder for each unit of it.
SPELLINGS = (
    (r"(?<![a-z\d])C ?(\d{1,3}) ?[/_-] ?\d{2,3}(?!\d)", 1.0),
    (rf"{NUMBER} ?ksi\b", 6.895),
    (r"(\d[\d,]{3,5}) ?psi\b", 0.006895),
    (rf"{NUMBER} ?(?:MPa|N/mm)", 1.0),
    (r"(?<![a-z\d])H[AMP]-(\d\d)(?!\d)", 1.0),
)
# These are also the names of timbers and of types, so they count only where something says that it is concrete.
SHORT_SPELLING = r"(?<![a-z\d])[BC] ?(\d\d)(?![\d.])"
SAYS_CONCRETE = re.compile("concr|b[eé]ton|hormig|calcestr|^[BC] ?\\d\\d$", re.IGNORECASE)
SAYS_OTHER = re.compile(r"(?<![a-z])(?:steel|metal|timber|wood|holz|mortar|grout|masonry)(?![a-z])", re.IGNORECASE)
STRENGTH_PROPERTY = re.compile("strengthclass|concretegrade|concreteclass|festigkeitsklasse|fasthetsklasse")


@dataclass(frozen=True)
class Concrete:
    cylinder_mpa: float  # f_ck
    source: str  # where the class comes from, in words

    @property
    def mean_mpa(self) -> float:
        return self.cylinder_mpa + 8

    @property
    def modulus(self) -> float:
        """E_cm: EN 1992-1-1, table 3.1."""
        return 22_000 * (self.mean_mpa / 10) ** 0.3 * MPA

    @property
    def tensile_strength(self) -> float:
        """f_ctm: the same table."""
        is_normal = self.cylinder_mpa <= 50
        return MPA * (0.3 * self.cylinder_mpa ** (2 / 3) if is_normal else 2.12 * math.log(1 + self.mean_mpa / 10))

    @property
    def free_width_m(self) -> float:
        """Beyond this, a crack carries nothing. G_F is that of the fib Model Code 2010."""
        return 5.14 * 73 * self.mean_mpa**0.18 / self.tensile_strength

    def strength_left(self, width_m: Array) -> Array:
        """Hordijk's curve."""
        share = np.minimum(width_m / self.free_width_m, 1)
        left = (1 + (3 * share) ** 3) * np.exp(-6.93 * share) - 28 * share * math.exp(-6.93)
        return self.tensile_strength * np.where(share < 1, np.maximum(left, 0), 0)


def strength_in(text: str, is_concrete: bool = False) -> float | None:
    """f_ck in megapascals."""
    is_concrete = is_concrete or bool(SAYS_CONCRETE.search(text.strip()))
    if SAYS_OTHER.search(text) and not is_concrete:
        return None
    for pattern, factor in (*SPELLINGS, *[(SHORT_SPELLING, 1.0)] * is_concrete):
        if found := re.search(pattern, text, re.IGNORECASE):
            mpa = factor * float(found[1].replace(",", "" if "psi" in pattern else "."))
            if WEAKEST_MPA <= mpa <= STRONGEST_MPA:
                return round(mpa, 1)
    return None


def material_names(element: Any) -> list[str]:
    return [material.Name for material in ifcopenshell.util.element.get_materials(element) if material.Name]


def statements(element: Any) -> Iterator[tuple[str, bool]]:
    """The texts that may name an element's class, each with whether it is known to be about concrete."""
    yield from ((name, False) for name in material_names(element))
    for properties in ifcopenshell.util.element.get_psets(element).values():
        for name, value in properties.items():
            if isinstance(value, str) and STRENGTH_PROPERTY.search(name.casefold().replace(" ", "")):
                yield value, True


def stated_concrete(element: Any) -> Concrete | None:
    for text, is_concrete in statements(element):
        if mpa := strength_in(text, is_concrete):
            return Concrete(mpa, f"the model's '{text[:80]}'")
    return None
