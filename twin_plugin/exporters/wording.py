"""A crack in words, for the summary and the issues."""

from collections import Counter
from collections.abc import Mapping

from schemas.assessment import Grade
from schemas.inspection import Crack, Host, Inspection

SCALE_SOURCES = {
    "rtk": "RTK",
    "gps": "plain GPS",
    "control": "control points",
    "cameras": "the camera file",
    "model": "the model",
    "previous": "the earlier inspection",
    None: "nothing",
}


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def words(name: str) -> str:
    return name.replace("_", " ")


def printable_line(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def kind_words(mark: Crack) -> str:
    return words(mark.kind).capitalize()


def grade_words(grade: Grade) -> str:
    return grade.label + ("" if grade.straddles_mm is None else f" (either side of {grade.straddles_mm:g} mm)")


def place_words(crack: Crack, hosts: Mapping[str, Host]) -> str:
    host = hosts.get(crack.host_guids[0]) if crack.host_guids else None
    return f"on {host.label}" if host else "on no element"


def crack_words(crack: Crack, hosts: Mapping[str, Host]) -> str:
    """`hosts` are by GlobalId."""
    parts = [] if crack.length_m is None else [f"{crack.length_m:.2f} m long"]
    parts += [] if crack.area_m2 is None else [f"{crack.area_m2:.3g} m²"]
    if crack.is_gauged:
        parts.append(f"{crack.max_width_mm:.2f} mm wide by gauge")
    elif crack.max_width_mm is not None:
        parts.append(f"up to {crack.max_width_mm:.2f} +/- {crack.max_width_sigma_mm:.2f} mm wide")
    elif crack.width_below_mm is not None:
        parts.append(f"finer than {crack.width_below_mm:.2f} mm")
    parts.append(place_words(crack, hosts))
    parts += [f"in {counted(len(crack.photos), 'photo')}" if crack.confirmed else "unconfirmed"] * crack.is_found
    parts += [grade_words(crack.grade)] if crack.grade else []
    parts += [words(crack.change)] if crack.change else []
    return ", ".join([*parts, *filter(None, [crack.review.status])])


def review_words(inspection: Inspection) -> str:
    verdicts = [crack.review for crack in (*inspection.cracks, *inspection.rejected) if crack.kind == "crack"]
    if not (given := [verdict for verdict in verdicts if verdict.status]):
        return "These are the automatic findings. No inspector has checked them yet."
    sentences = []
    for opening, is_carried in (("Checked by the inspector", False), ("Carried over from an earlier review", True)):
        if counts := Counter(own.status for own in given if bool(own.carried_from) == is_carried):
            sentences.append(f"{opening}: {', '.join(f'{count} {status}' for status, count in counts.most_common())}.")
    waiting = len(verdicts) - len(given)
    return " ".join(sentences) + f" Not yet checked: {waiting}." * bool(waiting)
