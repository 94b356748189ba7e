"""The pages: the summary and its tables, the crack maps, a card for each mark, and the method."""

import base64
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from reportlab import rl_config
from reportlab.lib.pagesizes import A4, LETTER
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    BaseDocTemplate,
    Flowable,
    Frame,
    Image,
    KeepTogether,
    LongTable,
    NextPageTemplate,
    PageBreak,
    PageTemplate,
    Spacer,
    Table,
)

from schemas.borrowing import borrowed
from twin_plugin.report.album import Album
from twin_plugin.report.content import Report
from twin_plugin.report.pdf.cards import card, pictures_on
from twin_plugin.report.pdf.figures import Map
from twin_plugin.report.pdf.lettering import (
    ACCENT,
    BODY,
    BOLD,
    FAINT,
    FLUSH,
    HEADING,
    MUTED,
    REGULAR,
    RULE,
    TINT,
    TITLE,
    cell,
    paragraph,
    style,
    write,
)
from twin_plugin.report.sections import Section

MARGIN, TOP, BOTTOM = 18 * mm, 22 * mm, 18 * mm
PICTURES_BYTES, LARGEST_PICTURE_PX = 8e6, 1e6
COVER_HEIGHT = 92 * mm
UNSPLIT_ROWS, COUNT_WIDTH = 6, 14
INTRO = style(10, spaceAfter=6, keepWithNext=True)
FIGURE = style(17, BOLD, textColor=ACCENT)


class Counting(Canvas):
    def save(self) -> None:
        """Every page refers to this form for the number of pages."""
        count = self.getPageNumber() - 1
        self.beginForm("count", 0, -3, 2 * COUNT_WIDTH, 12)
        self.setFont(REGULAR, 8.5)
        self.setFillColor(MUTED)
        self.drawString(0, 0, str(count))
        self.endForm()
        super().save()


class Document(BaseDocTemplate):
    def afterFlowable(self, flowable: Any) -> None:
        if getattr(flowable, "style", None) is HEADING:
            self.canv.bookmarkPage(key := str(id(flowable)))
            self.canv.addOutlineEntry(flowable.getPlainText(), key)


@dataclass(frozen=True)
class Pages:
    report: Report
    paths: Mapping[str, Path]  # of the pictures, by file

    @property
    def size(self) -> tuple[float, float]:
        return A4 if self.report.heading.units == "mm" else LETTER

    @property
    def width(self) -> float:
        return self.size[0] - 2 * MARGIN

    @cached_property
    def logo(self) -> ImageReader | None:
        logo = self.report.heading.logo
        return ImageReader(io.BytesIO(base64.b64decode(logo))) if logo else None

    def template(self, name: str, width: float, height: float) -> PageTemplate:
        def furnish(canvas: Any, document: Any) -> None:
            report, inspector = self.report, self.report.heading.inspector
            write(canvas, report.title, FAINT, MARGIN, height - 11 * mm, 1e4, 60)
            write(
                canvas,
                f"Inspection of {report.record.date}{f', by {inspector}' * bool(inspector)}",
                FAINT,
                MARGIN,
                13 * mm,
                1e4,
                70,
            )
            canvas.setFont(REGULAR, 8.5)
            canvas.setFillColor(MUTED)
            canvas.drawRightString(width - MARGIN - COUNT_WIDTH, 13 * mm - 8.5, f"Page {document.page} of")
            canvas.saveState()
            canvas.translate(width - MARGIN - COUNT_WIDTH + 2.4, 13 * mm - 8.5)
            canvas.doForm("count")
            canvas.restoreState()
            canvas.setStrokeColor(RULE)
            canvas.line(MARGIN, height - 17 * mm, width - MARGIN, height - 17 * mm)
            if self.logo:
                box = width - MARGIN - 45 * mm, height - 16 * mm, 45 * mm, 9 * mm
                canvas.drawImage(self.logo, *box, mask="auto", preserveAspectRatio=True, anchor="e")

        frame = Frame(MARGIN, BOTTOM, width - 2 * MARGIN, height - TOP - BOTTOM, 0, 0, 0, 0)
        return PageTemplate(name, [frame], onPage=furnish, pagesize=(width, height))

    def section(self, section: Section) -> Iterator[Flowable]:
        yield paragraph(section.title, HEADING)
        yield from (
            paragraph(words, INTRO if len(section.paragraphs) == 1 and 0 < len(section.rows) <= UNSPLIT_ROWS else BODY)
            for words in section.paragraphs
        )
        if section.rows:
            texts, figures = section.text_columns, len(section.columns) - section.text_columns
            rows = [[*map(cell, row[:texts]), *row[texts:]] for row in section.rows]
            each = min(0.2 if texts == 1 else 0.12, 0.55 / max(figures, 1)) * self.width
            look = [
                *(("FONT", (0, 0), (-1, -1), REGULAR, 8.5), ("FONT", (0, 0), (-1, 0), BOLD, 8.5)),
                *(("ALIGN", (texts, 0), (-1, -1), "RIGHT"), ("VALIGN", (0, 0), (-1, -1), "TOP"))[not figures :],
                *(("BACKGROUND", (0, 0), (-1, 0), TINT), ("LINEBELOW", (0, 0), (-1, -1), 0.4, RULE)),
            ]
            letters = np.array(
                [min(max(map(len, own)), 40) + 4 for own in zip(section.columns, *section.rows, strict=True)]
            )[:texts]
            widths = [*((self.width - figures * each) * letters / letters.sum()).tolist(), *[each] * figures]
            yield LongTable([section.columns, *rows], widths, style=look, repeatRows=1)

    def opening(self) -> Iterator[Flowable]:
        report = self.report
        yield paragraph(report.title, TITLE)
        inspector = f" \N{MIDDLE DOT} Inspector: {report.heading.inspector}" * bool(report.heading.inspector)
        yield paragraph(f"Inspection of {report.record.date}{inspector}", style(11, textColor=MUTED, spaceAfter=12))
        yield Image(str(self.paths[report.basis.cover_file]), self.width, COVER_HEIGHT, "proportional", hAlign="LEFT")
        figures = [[paragraph(value, FIGURE), paragraph(label, FAINT)] for value, label in report.writer.figures()]
        yield Table([figures], self.width / len(figures), style=FLUSH, spaceBefore=12)

    def maps(self) -> Iterator[Flowable]:
        box = self.size[1] - 2 * MARGIN, self.size[0] - TOP - BOTTOM - 44
        for drawing in self.report.drawings:
            if drawing.strokes:
                yield KeepTogether(
                    [paragraph(drawing.title[:130], HEADING), Map(drawing, self.report, self.paths, box)]
                )

    def story(self) -> Iterator[Flowable]:
        report = self.report
        yield from self.opening()
        for section in report.sections:
            yield from self.section(section)
        lines = [(f"Inspector: {report.heading.inspector}", "Date", "Signature")]
        look = [*FLUSH, ("LINEABOVE", (0, 0), (-1, 0), 0.5, MUTED)]
        yield KeepTogether(
            [Spacer(0, 18 * mm), Table([[cell(words, FAINT) for words in lines[0]]], self.width / 3, style=look)]
        )
        if maps := list(self.maps()):
            yield from (NextPageTemplate("across"), PageBreak(), *maps)
        if report.marks:
            yield from (NextPageTemplate("upright"), PageBreak(), paragraph("Each crack, the worst first", HEADING))
        for mark in report.marks:
            yield from card(mark, report, self.paths, self.width)


@borrowed
def binary_streams() -> Iterator[None]:
    """ReportLab would otherwise spell out every picture in ASCII, in Python."""
    before, rl_config.useA85 = rl_config.useA85, 0
    try:
        yield
    finally:
        rl_config.useA85 = before


def report_pdf(report: Report, album: Album) -> bytes:
    workspace, file = report.basis.workspace, io.BytesIO()
    pictures = [picture for mark in report.marks for picture in pictures_on(mark)]
    stored = [report.basis.cover_file, *(drawing.sheet.file for drawing in report.drawings if drawing.sheet.file)]
    with workspace.scratch() as folder, binary_streams():
        paths = {name: workspace.inside(name) for name in stored}
        for name, jpeg in album.jpegs(
            pictures, min(album.limit_px(pictures, PICTURES_BYTES), LARGEST_PICTURE_PX)
        ).items():
            paths[name] = folder / f"{len(paths)}.jpg"  # only from a file is a JPEG taken as it is
            paths[name].write_bytes(jpeg)
        pages = Pages(report, paths)
        templates = [pages.template("upright", *pages.size), pages.template("across", *pages.size[::-1])]
        facts = {"title": report.title, "author": report.heading.inspector, "subject": "Crack inspection"}
        Document(
            file, pageTemplates=templates, pagesize=pages.size, creator=f"CrackTwin {version('cracktwin')}", **facts
        ).build(list(pages.story()), canvasmaker=Counting)
    return file.getvalue()
