"""An analysis in words: the table of results, and what they rest on."""

from collections.abc import Iterator, Mapping, Sequence

from schemas.analysis import Analysis, Cracked
from schemas.notes import listed
from twin_plugin.exporters.wording import counted
from twin_plugin.fe.cracking.band import Band
from twin_plugin.fe.cracking.sheets import Sheet, outcrops_of
from twin_plugin.fe.cracking.steel import LINKS, Steel
from twin_plugin.fe.solid.concrete import MPA

LAYERS = {
    "beam": f"near a beam's bottom and again near its top, with links of {100 * LINKS:g} %",
    "slab": "near a slab's bottom and again near its top, both ways",
    "wall": "near each of a wall's two faces, both ways",
    "column": "shared between a column's four faces, with as much in its links",
}
NO_VERDICT = (
    "These figures compare stiffness under one load. They say nothing of strength, and are no verdict on safety."
)


def figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}" if value < 1e6 else f"{value:.3g}"


def depth_words(cracked: Cracked) -> str:
    return "Cracked right through" if cracked.depth_mm is None else f"Cracked {cracked.depth_mm:g} mm deep"


def result_rows(analysis: Analysis) -> list[list[str]]:
    """The first row and the first column are headings."""
    rows = [["", "Sound", *map(depth_words, analysis.cracked)]]
    rows += [["Weakened elements", "0", *(f"{one.weakened:,}" for one in analysis.cracked)]]
    rows += [["Area of the cracks, m²", "0", *(figure(one.area_m2) for one in analysis.cracked)]]
    if sound := analysis.sound:
        responses = [sound, *(one.response for one in analysis.cracked)]
        rows += [
            ["Largest deflection, mm", *(figure(own.deflection_mm) if own else "a mechanism" for own in responses)]
        ]
        rows += [["Stiffness, kN/mm", *(figure(own.stiffness_kn_per_mm) if own else "" for own in responses)]]
        rows += [
            [
                "Share of the sound stiffness",
                "",
                *(f"{one.stiffness_share:.1%}" if one.response else "" for one in analysis.cracked),
            ]
        ]
        for mode in range(len(sound.frequencies_hz)):
            rows += [
                [f"Frequency {mode + 1}, Hz", *(figure(own.frequencies_hz[mode]) if own else "" for own in responses)]
            ]
        rows += [["Pressed shut", "", *(f"{one.closed_share:.0%}" if one.response else "" for one in analysis.cracked)]]
    errors = ["" if one.mesh_error is None else f"{one.mesh_error:.0%}" for one in analysis.cracked]
    return rows + [["Mesh error, as a share of the cracks' effect", "", *errors]] * any(errors)


def mechanism_lines(analysis: Analysis) -> list[str]:
    return [f"{depth_words(one)}, it is a mechanism: {one.mechanism}." for one in analysis.cracked if one.mechanism]


def depth_notes(cracked: Cracked, band: Band, sheets: Sequence[Sheet], depth_m: float, steel: Steel) -> Iterator[str]:
    outcrops, weakening = outcrops_of(sheets), set(band.cracks)
    cases = {
        "too small to weaken an element of this mesh": {outcrop.stroke.crack for outcrop in outcrops} - weakening,
        "taken only as far as the tips seen round the corner. If the photos end there, it may go further": {
            outcrop.stroke.crack for outcrop in outcrops if outcrop.stops_short(depth_m)
        },
        "crossed by none of the model's bars. If there are others, give --reinforcement": (
            weakening - set(band.cracks[band.steel > 0]) if steel.bars else set()
        ),
    }
    yield from (f"{depth_words(cracked)}, {listed(sorted(ids))}: {words}." for words, ids in cases.items() if ids)


def steel_words(steel: Steel) -> str:
    role = "It bridges the cracks that cross it, stays elastic, and adds nothing to sound concrete."
    if steel.ratio:
        where = "; ".join(dict.fromkeys(LAYERS[alone.kind] for alone in steel.member.each_alone))
        cover = f"under {1000 * steel.cover_m:g} mm of cover"
        return f"Steel: {100 * steel.ratio:g} % of the section {where}, {cover}. {role}"
    if steel.bars:
        return f"Steel: {counted(steel.bars.count, 'bar')} of the model. {role}"
    return (
        "No steel crosses the cracks. If the member is reinforced, give --reinforcement, or it comes out far too soft."
    )


def assumptions(steel: Steel, depths_m: Mapping[str, float], thickness_m: float | None) -> Iterator[str]:
    parts = steel.member.parts
    for concrete in dict.fromkeys(part.concrete for part in parts):
        names = " and ".join(part.name for part in parts if part.concrete == concrete)
        yield (
            f"Concrete{f' of {names}' * (len(parts) > 1)}: f_ck {concrete.cylinder_mpa:g} MPa, "
            f"E {concrete.modulus / MPA:,.0f} MPa, f_ctm {concrete.tensile_strength / MPA:.1f} MPa, "
            f"from {concrete.source}."
        )
    yield steel_words(steel)
    if thickness_m:
        yield f"The solid is the photographed face, without openings, carried {1000 * thickness_m:g} mm inwards."
    yield (
        f"Photos do not show depth. Each crack keeps its width, and is taken in to: {', '.join(depths_m)}. "
        "Faces that no photo showed are taken to be sound."
    )
    yield "The concrete is linear elastic, and cracks do not grow. Prestress, creep and corrosion are not modelled."
