"""`cracks.dxf`: the crack maps one below the other, at full size, with a layer for each grade."""

import io
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import ezdxf
import numpy as np
from ezdxf.lldxf.const import MTEXT_MIDDLE_CENTER

from schemas.arrays import Array
from schemas.inspection import Crack
from twin_plugin.exporters.wording import printable_line
from twin_plugin.maps.drawings import Drawing
from twin_plugin.report.content import Report

UNITS = {"mm": (ezdxf.units.MM, 1000.0), "in": (ezdxf.units.IN, 1000 / 25.4)}
FIXED_LAYERS = {"Orthophoto": 7, "Outlines": 8, "Labels": 7, "Titles": 7}
TITLE_LETTERS, GAP_LETTERS, CAPITAL_SHARE, FADE_PERCENT = 1.2, 6, 0.72, 45


def as_text(words: str) -> str:
    """CAD programs act on %%, %<, ^ and \\U+ in a text."""
    plain = printable_line(words)
    return re.sub("%(?=[%<])|(?<=%)%", "%%%", plain).replace("^", "^ ").replace("\\", "\\U+005C")


@dataclass(frozen=True)
class Draughtsman:
    report: Report
    document: Any
    scale: float

    @cached_property
    def space(self) -> Any:
        return self.document.modelspace()

    @cached_property
    def letter(self) -> float:
        """The largest of the labels."""
        return max((drawing.letter for drawing in self.report.drawings), default=0.05)

    def layer_of(self, mark: Crack) -> str:
        swatch = self.report.swatch_of(mark)
        name = re.sub(r'[<>/\\":;?*|=,`]', "-", f"{'Cracks' if mark.kind == 'crack' else 'Defects'} {swatch.name}")
        if name not in self.document.layers:
            self.document.layers.add(name, lineweight=35).rgb = swatch.colour
        return name

    def line(self, places: Array, layer: str) -> Any:
        line = self.space.add_lwpolyline([], dxfattribs={"layer": layer})
        line.lwpoints.set(np.pad((self.scale * places).round(3), ((0, 0), (0, 3))))
        return line

    def title(self, words: str, place: Array, times: float = 1) -> None:
        height = times * TITLE_LETTERS * CAPITAL_SHARE * self.scale * self.letter
        self.space.add_text(
            as_text(words), height=height, dxfattribs={"layer": "Titles", "insert": (self.scale * place).tolist()}
        )

    def label(self, words: str, place: Array, height: float) -> None:
        """On the colour of the background, or it would be lost on the orthophoto."""
        look = {"layer": "Labels", "char_height": CAPITAL_SHARE * self.scale * height}
        own = self.space.add_mtext(as_text(words).translate({ord("{"): "(", ord("}"): ")"}), dxfattribs=look)
        own.set_location((self.scale * place).tolist(), attachment_point=MTEXT_MIDDLE_CENTER).set_bg_color(
            "canvas", 1.3
        )

    def draw(self, drawing: Drawing, corner: Array) -> None:
        sheet, letter = drawing.sheet, drawing.letter
        if sheet.file:
            source = self.document.add_image_def(sheet.file, sheet.size_px)
            look = {"layer": "Orthophoto", "fade": FADE_PERCENT}
            image = self.space.add_image(
                source, (self.scale * corner).tolist(), (self.scale * np.array(sheet.size)).tolist(), dxfattribs=look
            )
            if len(sheet.rims) == 1:  # an image has one boundary, in pixels from its top left
                image.set_boundary_path(
                    (np.abs(np.divide(sheet.rims[0], sheet.size) - (0, 1)) * sheet.size_px - 0.5).tolist()
                )
        for outline in sheet.outlines:
            self.line(corner + outline, "Outlines")
        for stroke in drawing.strokes:
            for line in stroke.lines:
                self.line(corner + line, self.layer_of(stroke.mark)).set_xdata(
                    "CRACKTWIN", [(1000, as_text(stroke.mark.id))]
                )
            self.line(corner + np.array([stroke.points_to, stroke.label_edge]), "Labels")
        for stroke in drawing.strokes:
            self.label(stroke.label, corner + stroke.label_at, letter)
        self.title(drawing.title, np.add(corner, (0, sheet.size[1] + self.letter)))


def maps_dxf(report: Report) -> bytes:
    unit, scale = UNITS[report.heading.units] if report.gauge.is_scaled else (0, 1.0)
    document = ezdxf.new("R2010", units=unit)
    document.appids.add("CRACKTWIN")
    document.styles.get("Standard").dxf.font = "arial.ttf"
    document.set_raster_variables(frame=0, quality=1, units=report.heading.units)
    for name, colour in FIXED_LAYERS.items():
        document.layers.add(name, color=colour)
    draughtsman, top = Draughtsman(report, document, scale), 0.0
    draughtsman.title(f"{report.title}, {report.record.date}. {report.gauge.drawing_words}", np.zeros(2), 1.4)
    for drawing in report.drawings:
        top -= drawing.sheet.size[1] + GAP_LETTERS * draughtsman.letter
        draughtsman.draw(drawing, np.array([0, top]))
    width = max((drawing.sheet.size[0] for drawing in report.drawings), default=1)
    document.set_modelspace_vport(1.1 * scale * max(width, -top), (scale * width / 2, scale * top / 2))
    document.write(text := io.StringIO())
    return text.getvalue().encode("utf-8", "replace")
