"""The standards' width limits. The figures are from secondary sources, as the manual says."""

import re
from dataclasses import dataclass
from itertools import pairwise

from schemas.errors import InputError

FOOT_M = 0.3048
ANY_CRACK_AIM_MM = 0.1
WIDEST_LIMIT_MM = 100
EXPOSURES = ("X0", "XC1", "XC2", "XC3", "XC4", "XD", "XD1", "XD2", "XD3", "XS", "XS1", "XS2", "XS3")
ACI_LIMITS_MM = {"dry": 0.41, "humid": 0.30, "soil": 0.30, "de-icing": 0.18, "sea-water": 0.15, "water-retaining": 0.10}
FORMS = (
    "en1992:XC3 or en1992-prestressed:XC3 (X0, XC1 to XC4, XD1 to XD3, XS1 to XS3), "
    f"aci224:humid ({', '.join(ACI_LIMITS_MM)}), aashto:1130, aashto:1110, bre251, "
    "limits of your own in millimetres such as mm:0.2/0.4, or none"
)


@dataclass(frozen=True)
class Standard:
    name: str
    clause: str
    limits_mm: tuple[float, ...]  # rising
    labels: tuple[str, ...]  # one more than limits
    aim_mm: float  # the finest crack that an inspection to it should find
    spacings_m: tuple[float, ...] = ()  # falling. Cracks that are closer than the nth are at least of level n


def one_limit(name: str, clause: str, limit_mm: float) -> Standard:
    return Standard(name, clause, (limit_mm,), (f"within {limit_mm:g} mm", f"exceeds {limit_mm:g} mm"), limit_mm)


def en_1992_reinforced(exposure: str) -> Standard:
    """The recommended design limits. National annexes differ."""
    clause = f"EN 1992-1-1:2004, table 7.1N, reinforced, {exposure}"
    return one_limit(f"en1992:{exposure}", clause, 0.4 if exposure in ("X0", "XC1") else 0.3)


def en_1992_prestressed(exposure: str) -> Standard:
    """Where there are chlorides the table asks for decompression, so any crack is flagged."""
    name, clause = f"en1992-prestressed:{exposure}", f"EN 1992-1-1:2004, table 7.1N, bonded prestress, {exposure}"
    if exposure.startswith(("XD", "XS")):
        return Standard(name, clause, (0.0,), ("uncracked", "no crack is allowed"), ANY_CRACK_AIM_MM)
    return one_limit(name, clause, 0.2)


def aci_224r(exposure: str) -> Standard:
    return one_limit(f"aci224:{exposure}", f"ACI 224R, table 4.1, {exposure}", ACI_LIMITS_MM[exposure])


def aashto(defect: int, limits_mm: tuple[float, float]) -> Standard:
    """Condition state 4 needs a structural review, and is never assigned."""
    clause = f"AASHTO Manual for Bridge Element Inspection, defect {defect}"
    labels = ("condition state 1", "condition state 2", "condition state 3")
    return Standard(f"aashto:{defect}", clause, limits_mm, labels, limits_mm[0], (3 * FOOT_M, FOOT_M))


def bre_251() -> Standard:
    """By width alone, though the digest also weighs the repair that is needed."""
    labels = tuple(f"category {number}" for number in range(6))
    return Standard("bre251", "BRE Digest 251, table 1", (0.1, 1, 5, 15, 25), labels, 1.0)


def own_limits(limits_mm: tuple[float, ...]) -> Standard:
    between = (f"{low:g} to {high:g} mm" for low, high in pairwise(limits_mm))
    labels = (f"within {limits_mm[0]:g} mm", *between, f"exceeds {limits_mm[-1]:g} mm")
    name = "mm:" + "/".join(f"{limit:g}" for limit in limits_mm)
    return Standard(name, "The project's own limits", limits_mm, labels, limits_mm[0])


def spelling(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


KNOWN = {
    spelling(standard.name): standard
    for standard in (
        *map(en_1992_reinforced, EXPOSURES),
        *map(en_1992_prestressed, EXPOSURES),
        *map(aci_224r, ACI_LIMITS_MM),
        aashto(1130, (0.305, 1.27)),
        aashto(1110, (0.102, 0.229)),
        bre_251(),
    )
}


def standard_named(name: str, where: str = "--standard") -> Standard | None:
    """None for `none`. `where` places the name in a message."""
    if spelling(name) == "none":
        return None
    if own := re.fullmatch(r"mm:((?:\d*[.,]?\d+/)+)", re.sub(r"\s", "", name.casefold()) + "/"):
        limits_mm = tuple(float(limit.replace(",", ".")) for limit in own[1][:-1].split("/"))
        if not all(low < high for low, high in pairwise((0, *limits_mm, WIDEST_LIMIT_MM))):
            raise InputError(
                f"{where}: the limits in '{name}' must rise, between 0 and {WIDEST_LIMIT_MM} mm. Correct them."
            )
        return own_limits(limits_mm)
    if spelling(name) not in KNOWN:
        raise InputError(f"{where}: '{name[:80]}' is no known standard. Use {FORMS}.")
    return KNOWN[spelling(name)]
