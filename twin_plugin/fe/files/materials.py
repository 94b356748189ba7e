"""The cards that give elements their materials, as CalculiX and Abaqus read them."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from schemas.arrays import Array, groups_of, unit
from twin_plugin.exporters.wording import printable_line
from twin_plugin.fe.cracking.band import Band
from twin_plugin.fe.solid.concrete import DENSITY_KG_M3, POISSON, Concrete

IN_A_ROW, LONGEST_COMMENT = 12, 120
# A softer element gets less mass, in proportion. Else its own nodes would give the lowest frequencies.
LIGHTER_BELOW = 1e-3
WEAK_CARDS = """*ELSET, ELSET=W%d
%d
*ORIENTATION, NAME=O%d
%.9g, %.9g, %.9g, %.9g, %.9g, %.9g
*SOLID SECTION, ELSET=W%d, MATERIAL=WEAK_%d, ORIENTATION=O%d
"""


def rows(template: str, values: Array) -> str:
    """CalculiX reads at most 20 characters for a number, so templates keep to nine digits."""
    return (template * len(values)) % tuple(values.ravel().tolist())


def comment(text: str) -> str:
    line = printable_line(text).encode("ascii", "replace").decode()
    return "".join(f"** {line[start : start + LONGEST_COMMENT]}\n" for start in range(0, len(line), LONGEST_COMMENT))


def set_name(text: str) -> str:
    return re.sub("[^A-Z0-9]", "_", text.upper())[:60]


def numbered_set(kind: str, name: str, numbers: Array) -> str:
    texts = [*map(str, numbers.tolist())]
    lines = (", ".join(texts[start : start + IN_A_ROW]) + "\n" for start in range(0, len(texts), IN_A_ROW))
    return f"*{kind}, {kind}={name}\n{''.join(lines)}"


def mass_shares(band: Band) -> Array:
    return np.minimum(band.stiffness / LIGHTER_BELOW, 1)


def material(name: str, modulus: float, density: float, across: float = 1.0) -> str:
    """`across` is the share of the stiffness that is left along axis 1, and in shear over it."""
    cards, shear = f"*ELASTIC\n{modulus:.9g}, {POISSON}", modulus / (2 * (1 + POISSON))
    if across < 1:
        first = [across * modulus, modulus, modulus, across * POISSON, across * POISSON, POISSON, *[across * shear] * 2]
        cards = f"*ELASTIC, TYPE=ENGINEERING CONSTANTS\n{', '.join(f'{value:.7g}' for value in first)}\n{shear:.7g}"
    return f"*MATERIAL, NAME={name}\n{cards}\n*DENSITY\n{density:.9g}\n"


def band_cards(
    band: Band, numbers: Array, parts: Array, concretes: Sequence[Concrete], unit_m: float = 1.0
) -> Iterator[str]:
    """`numbers` and `parts` are for all cells. Forces are in newtons, whatever the unit of length."""
    own, parts = numbers[band.cells], parts[band.cells]
    for crack in np.unique(band.cracks):
        yield numbered_set("ELSET", f"CRACK_{set_name(crack)}", own[band.cracks == crack])
    kinds, densities = np.zeros(len(own)), DENSITY_KG_M3 * mass_shares(band) * unit_m**4
    for kind, alike in enumerate(groups_of(band.stiffness, band.is_crossed, parts), start=1):
        kinds[alike], row = kind, alike[0]
        modulus, share = concretes[parts[row]].modulus * unit_m**2, band.stiffness[row]
        modulus, across = (share * modulus, 1.0) if band.is_crossed[row] else (modulus, share)
        yield material(f"WEAK_{kind}", modulus, densities[row], across)
    second = unit(np.cross(band.axes, np.eye(3)[np.abs(band.axes).argmin(axis=1)]))
    yield rows(WEAK_CARDS, np.column_stack([own, own, own, band.axes, second, own, kinds, own]))
