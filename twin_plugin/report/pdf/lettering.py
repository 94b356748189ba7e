"""Fonts and styles. Users' text stays text, in any script that a font here has."""

from functools import cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from reportlab.lib.colors import HexColor
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph

from twin_plugin.exporters.wording import printable_line

REGULAR, BOLD = "Helvetica", "Helvetica-Bold"
INK, MUTED, RULE, TINT, ACCENT = map(HexColor, ("#1b2430", "#5b6675", "#d5dae1", "#f2f4f7", "#14507d"))
# Each is taken for the letters that its encoding has. PDF readers bring these fonts themselves.
EAST_ASIAN = {"gbk": "STSong-Light", "shift_jis": "HeiseiKakuGo-W5", "euc_kr": "HYGothic-Medium"}
WIDE_LETTERS_FROM = "\u2e80"


def style(size: float, font: str = REGULAR, **more: Any) -> ParagraphStyle:
    return ParagraphStyle("", **{"fontName": font, "fontSize": size, "leading": 1.35 * size, "textColor": INK} | more)


TITLE, HEADING = (
    style(22, BOLD, spaceAfter=6),
    style(13, BOLD, textColor=ACCENT, spaceBefore=16, spaceAfter=6, keepWithNext=True),
)
BODY, SMALL, FAINT = style(10, spaceAfter=6), style(8.5), style(8.5, textColor=MUTED)
FLUSH = [("LEFTPADDING", (0, 0), (-1, -1), 0), ("VALIGN", (0, 0), (-1, -1), "TOP")]
LONGEST_CELL = 300


@cache
def loaded(name: str) -> str:
    """DejaVu comes with matplotlib."""
    if name in EAST_ASIAN.values():
        pdfmetrics.registerFont(UnicodeCIDFont(name))
    elif spec := find_spec("matplotlib"):
        pdfmetrics.registerFont(TTFont(name, Path(spec.origin or "").parent / f"mpl-data/fonts/ttf/{name}.ttf"))
    return name


@cache
def font_for(letter: str) -> str | None:
    """None where the style's own has it."""
    if letter.encode("cp1252", "ignore"):
        return None
    fitting = (
        font
        for encoding, font in EAST_ASIAN.items()
        if letter >= WIDE_LETTERS_FROM and letter.encode(encoding, "ignore")
    )
    return loaded(next(fitting, "DejaVuSans"))


def paragraph(words: str, look: ParagraphStyle) -> Paragraph:
    runs = ((font, escape("".join(letters))) for font, letters in groupby(printable_line(words), font_for))
    return Paragraph("".join(f'<font name="{font}">{run}</font>' if font else run for font, run in runs), look)


def write(
    canvas: Any, words: str, look: ParagraphStyle, x: float, top: float, width: float, most_letters: int = 400
) -> float:
    """Below `top`. Its height."""
    own = paragraph(words if len(words) <= most_letters else f"{words[: most_letters - 1]}…", look)
    height = own.wrap(width, 1e6)[1]
    own.drawOn(canvas, x, top - height)
    return float(height)


def cell(words: str, look: ParagraphStyle = SMALL) -> Paragraph:
    """A row cannot be split, so it must not outgrow a page."""
    return paragraph(words if len(words) <= LONGEST_CELL else f"{words[:LONGEST_CELL]}…", look)
