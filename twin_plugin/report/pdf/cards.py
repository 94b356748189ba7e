"""One mark's card: its photo beside its facts."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from reportlab.lib.units import mm
from reportlab.platypus import Flowable, Table

from schemas.inspection import Crack, Picture
from twin_plugin.exporters.wording import kind_words
from twin_plugin.report.cards import facts_of
from twin_plugin.report.content import Report
from twin_plugin.report.pdf.figures import Photo, colour_of
from twin_plugin.report.pdf.lettering import BOLD, FAINT, FLUSH, MUTED, REGULAR, RULE, cell, paragraph, style

PHOTO_SHARE, PHOTO_HEIGHT = 0.44, 50 * mm
CARD_TITLE = style(11, BOLD, spaceAfter=3)


def pictures_on(mark: Crack) -> list[Picture]:
    """Its best, and the earlier one if it has changed."""
    earlier = [own for own in mark.pictures[1:] if own.is_earlier and mark.change != "unchanged"]
    return mark.pictures[:1] + earlier[:1]


def card(mark: Crack, report: Report, paths: Mapping[str, Path], width: float) -> Iterator[Flowable]:
    swatch, left = report.swatch_of(mark), PHOTO_SHARE * width
    facts = list(facts_of(mark, report.hosts, report.gauge))
    facts += [("On map", ", ".join(map(str, numbers))) for numbers in [report.maps_of[mark.id]] if numbers]
    rows = [[name, cell(words)] for name, words in facts if name != "Note"]
    look = [*FLUSH, ("FONT", (0, 0), (0, -1), REGULAR, 8.5), ("TEXTCOLOR", (0, 0), (0, -1), MUTED)]
    look += [(f"{side}PADDING", (0, 0), (-1, -1), 1) for side in ("TOP", "BOTTOM")]
    words = [
        paragraph(f"{kind_words(mark)} {mark.id}", CARD_TITLE),
        Table(rows, [50, width - left - 66], style=look, hAlign="LEFT"),
    ]
    photos = [
        Photo(own, paths[own.file], swatch.colour, report.gauge, (left - 10, PHOTO_HEIGHT)) for own in pictures_on(mark)
    ]
    edge = [
        ("LINEABOVE", (0, 0), (-1, 0), 0.4, RULE),
        ("TOPPADDING", (0, 0), (-1, -1), 8),
        ("LEFTPADDING", (1, 0), (1, 0), 9),
    ]
    edge.append(("LINEBEFORE", (1, 0), (1, 0), 2.5, colour_of(swatch.colour), "butt"))
    yield Table(
        [[photos or cell("No photo of this inspection shows it.", FAINT), words]],
        [left, width - left],
        style=FLUSH + edge,
        spaceAfter=4,
    )
    yield from (paragraph(f"Note on {mark.id}: {note}", style(8.5, spaceAfter=4)) for note in mark.review.notes)
