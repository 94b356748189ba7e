"""What is drawn on the pages: a photo with its outline and scale bar, and a crack map to scale."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from reportlab.lib.colors import Color, white
from reportlab.lib.units import mm
from reportlab.platypus import Flowable

from schemas.arrays import Array
from schemas.inspection import Picture
from twin_plugin.maps.drawings import Drawing
from twin_plugin.report.colours import Colour
from twin_plugin.report.content import Report
from twin_plugin.report.pdf.lettering import FAINT, INK, MUTED, REGULAR, TINT, write
from twin_plugin.report.units import Gauge

RATIOS = {
    "mm": [
        step * 10**power
        for power in range(5)
        for step in (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5)
        if step * 10**power % 1 == 0
    ],
    "in": [1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 120, 192, 240, 360, 480, 600, 960, 1200, 2400, 4800, 12000],
}
ASIDE = 5.0  # the outline keeps this far from the crack, which stays in sight
KEY_HEIGHT, CAPTION_HEIGHT = 40, 14


def colour_of(colour: Colour) -> Color:
    return Color(*(channel / 255 for channel in colour))


def path_of(lines: Iterable[Array]) -> str:
    """In PDF's own operators, which ReportLab would write a number at a time."""
    return " ".join(("%.2f %.2f m" + " %.2f %.2f l" * (len(line) - 1)) % tuple(line.ravel().tolist()) for line in lines)


def stroke(canvas: Any, lines: Iterable[Array], colour: Color, width: float) -> None:
    canvas.setLineJoin(1)
    canvas.setLineCap(1)
    canvas.setStrokeColor(colour)
    canvas.setLineWidth(width)
    canvas.addLiteral(f"{path} S" if (path := path_of(lines)) else "")


def rims_of(picture: Picture, aside_px: float) -> list[Array]:
    """(n, 2) closed lines round the crack."""
    band = shapely.MultiLineString(picture.lines_px).simplify(aside_px / 6).buffer(aside_px, quad_segs=4)
    return [shapely.get_coordinates(rim) for rim in shapely.get_parts(band.boundary)]


def scale_bar(canvas: Any, gauge: Gauge, x: float, y: float, mm_per_point: float, longest: float) -> float:
    """On a white ground, from its lower left. Its width."""
    length_mm, words = gauge.bar(longest * mm_per_point)
    length, letters = length_mm / mm_per_point, canvas.stringWidth(words, REGULAR, 7.5)
    canvas.setFillColor(white)
    canvas.rect(x, y, length + letters + 12, 12, stroke=0, fill=1)
    stroke(canvas, [np.add([(4, 8), (4, 4), (4 + length, 4), (4 + length, 8)], (x, y))], INK, 0.9)
    canvas.setFillColor(INK)
    canvas.setFont(REGULAR, 7.5)
    canvas.drawString(x + length + 8, y + 3.5, words)
    return float(length + letters + 12)


@dataclass
class Photo(Flowable):
    picture: Picture
    path: Path
    colour: Colour
    gauge: Gauge
    box: tuple[float, float]

    def __post_init__(self) -> None:
        super().__init__()
        self.scale = float(np.divide(self.box, self.picture.size_px).min())
        self.width, self.height = self.box[0], self.scale * self.picture.size_px[1] + CAPTION_HEIGHT

    def draw(self) -> None:
        canvas, picture = self.canv, self.picture
        width, height = self.scale * np.array(picture.size_px)
        caption = f"{'Before: ' * picture.is_earlier}{picture.date}, {picture.photo[-44:]}"
        write(canvas, caption, FAINT, 0, CAPTION_HEIGHT - 2, 1e4, int(self.box[0] / 4.8))
        canvas.setFillColor(TINT)
        canvas.rect(0, CAPTION_HEIGHT, self.width, height, stroke=0, fill=1)
        canvas.translate((self.width - width) / 2, CAPTION_HEIGHT)
        canvas.drawImage(str(self.path), 0, 0, width, height)
        rims = [(0, height) + self.scale * rim * (1, -1) for rim in rims_of(picture, ASIDE / self.scale)]
        for colour, pen in ((white, 1.6), (colour_of(self.colour), 0.9)):
            stroke(canvas, [rim.clip(0, (width, height)) for rim in rims], colour, pen)
        if picture.mm_per_px:
            scale_bar(canvas, self.gauge, 3, 3, picture.mm_per_px / self.scale, max(width / 3, 28))


@dataclass
class Map(Flowable):
    """At the largest round scale that fits its box."""

    drawing: Drawing
    report: Report
    paths: Mapping[str, Path]
    box: tuple[float, float]

    def __post_init__(self) -> None:
        super().__init__()
        self.scale = float((np.subtract(self.box, (0, KEY_HEIGHT)) / self.drawing.sheet.size).min())
        self.ratio = next((r for r in RATIOS[self.report.heading.units] if r >= 1000 * mm / self.scale), None)
        self.scale = 1000 * mm / self.ratio if self.ratio and self.report.gauge.is_scaled else self.scale
        self.width, self.height = self.box[0], self.scale * self.drawing.sheet.size[1] + KEY_HEIGHT

    def draw_key(self) -> None:
        canvas, x, y = self.canv, 0.0, KEY_HEIGHT - 18
        if self.report.gauge.is_scaled:
            x = scale_bar(canvas, self.report.gauge, -4, y, 1000 / self.scale, 110)
        words = (
            f"1:{self.ratio:g} when printed at full size"
            if self.ratio and self.report.gauge.is_scaled
            else "Not to scale"
        )
        canvas.setFont(REGULAR, 7.5)
        canvas.setFillColor(INK)
        canvas.drawString(x + 4, y + 3.5, words)
        x += canvas.stringWidth(words, REGULAR, 7.5) + 24
        for swatch in sorted({self.report.swatch_of(own.mark) for own in self.drawing.strokes}):
            if x + (width := canvas.stringWidth(swatch.name, REGULAR, 7.5) + 32) > self.box[0]:
                x, y = 0, y - 12
            stroke(canvas, [np.array([(x, y + 6), (x + 14, y + 6)])], colour_of(swatch.colour), 3)
            canvas.drawString(x + 19, y + 3.5, swatch.name)
            x += width

    def draw(self) -> None:
        canvas, sheet, scale = self.canv, self.drawing.sheet, self.scale
        self.draw_key()
        canvas.translate((self.width - scale * sheet.size[0]) / 2, KEY_HEIGHT)
        if sheet.file and sheet.rims:
            canvas.saveState()
            canvas.addLiteral(f"{path_of(scale * np.array(rim) for rim in sheet.rims)} W* n")
            canvas.drawImage(str(self.paths[sheet.file]), 0, 0, *scale * np.array(sheet.size))
            canvas.restoreState()
        stroke(canvas, [scale * np.array(line) for line in sheet.outlines], MUTED, 0.5)
        letter = scale * self.drawing.letter
        for own in self.drawing.strokes:
            stroke(canvas, [scale * line for line in own.lines], white, 0.2 * letter + 0.6)
            stroke(
                canvas,
                [scale * line for line in own.lines],
                colour_of(self.report.swatch_of(own.mark).colour),
                0.2 * letter,
            )
        canvas.setFont(REGULAR, letter)
        for own in self.drawing.strokes:
            stroke(canvas, [scale * np.array([own.points_to, own.label_edge])], INK, 0.4)
            canvas.setFillColor(white)
            canvas.roundRect(
                *scale * (own.label_at - own.label_size / 2), *scale * own.label_size, letter / 5, stroke=0, fill=1
            )
            canvas.setFillColor(INK)
            canvas.drawCentredString(scale * own.label_at[0], scale * own.label_at[1] - 0.35 * letter, own.label)
