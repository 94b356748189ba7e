"""`report.html`: the results side by side, with their pictures and assumptions."""

import base64
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

from schemas.analysis import Analysis
from twin_plugin.exporters.markup import Node, node
from twin_plugin.exporters.wording import counted
from twin_plugin.fe.files.words import NO_VERDICT, mechanism_lines, result_rows

CAPTIONS = {
    "deflection.png": "Under the load. Open cracks are red.",
    "modes.png": "The lowest modes, with the cracks open or shut as the load leaves them.",
    "mesh.png": "The mesh from two sides, with the names of its faces. Weakened elements are red.",
}
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2128; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { border-bottom: 1px solid #d0d7de; padding: 0.3rem 1rem; text-align: right }
th:first-child { text-align: left; padding-left: 0; font-weight: normal }
figure { margin: 1.5rem 0 } img { max-width: 100% } figcaption { color: #57606a }
"""


def listing(title: str, lines: Sequence[str]) -> list[Node]:
    return [node("h2", title), node("ul", [node("li", line) for line in lines])] if lines else []


def picture(png: bytes, caption: str) -> Node:
    image = node("img", src=f"data:image/png;base64,{base64.b64encode(png).decode()}", alt=caption)
    return node("figure", [image, node("figcaption", caption)])


def report_page(analysis: Analysis, pictures: Mapping[str, bytes]) -> bytes:
    headings, *rows = result_rows(analysis)
    table = [node("tr", [node("th", text) for text in headings])]
    table += [node("tr", [node("th", name), *(node("td", text) for text in cells)]) for name, *cells in rows]
    about = (
        f"{counted(len(analysis.cracks), 'crack')} from the inspection of {analysis.date}, "
        f"in {analysis.elements:,} ten-node tetrahedra. {analysis.case or ''}"
    )
    body = [node("h1", analysis.name), node("p", about), node("table", table)]
    body += [node("p", line) for line in (*mechanism_lines(analysis), NO_VERDICT if analysis.sound else "Not solved.")]
    body += [*listing("Assumptions", analysis.assumptions), *listing("Notes", analysis.notes)]
    body += [picture(pictures[name], caption) for name, caption in CAPTIONS.items() if name in pictures]
    head = [node("meta", charset="utf-8"), node("title", analysis.name), node("style", STYLE)]
    page = node("html", [node("head", head), node("body", body)], lang="en")
    return b"<!doctype html>\n" + ElementTree.tostring(page, "utf-8", method="html")
