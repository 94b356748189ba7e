"""A crack in words, for the summary and the issues."""

from collections.abc import Mapping

from schemas.assessment import Grade
from schemas.inspection import Crack, Host


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def words(name: str) -> str:
    return name.replace("_", " ")


def grade_words(grade: Grade) -> str:
    return grade.label + ("" if grade.straddles_mm is None else f" (either side of {grade.straddles_mm:g} mm)")


def place_words(crack: Crack, hosts: Mapping[str, Host]) -> str:
    host = hosts.get(crack.host_guids[0]) if crack.host_guids else None
    return f"on {host.name or host.ifc_class}" if host else "on no element"


def crack_words(crack: Crack, hosts: Mapping[str, Host]) -> str:
    """`hosts` are by GlobalId."""
    parts = [] if crack.length_m is None else [f"{crack.length_m:.2f} m long"]
    if crack.max_width_mm is not None:
        parts.append(f"up to {crack.max_width_mm:.2f} +/- {crack.max_width_sigma_mm:.2f} mm wide")
    elif crack.width_below_mm is not None:
        parts.append(f"finer than {crack.width_below_mm:.2f} mm")
    parts.append(place_words(crack, hosts))
    parts += [f"in {counted(len(crack.photos), 'photo')}" if crack.confirmed else "unconfirmed"] * crack.is_found
    parts += [grade_words(crack.grade)] if crack.grade else []
    parts += [words(crack.change)] if crack.change else []
    return ", ".join(parts)
