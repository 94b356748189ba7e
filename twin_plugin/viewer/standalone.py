"""The page as one file: empty for the server to fill, or as `report.html` with all that it shows."""

import base64
import gzip
import hashlib
import html
from collections.abc import Mapping
from importlib.resources import files

from twin_plugin.report.album import Album
from twin_plugin.report.content import Report
from twin_plugin.viewer.listing import in_order, report_of, rows_of, shapes_of
from twin_plugin.viewer.packing import packed
from twin_plugin.viewer.scenery import scenery_of

# Mail takes about 15 MB, and base 64 adds a third.
MAILED_BYTES, LEAST_PICTURES_BYTES = 10.5e6, 3e6
PART = '<script type="application/octet-stream" data-name="{}">{}</script>\n'
PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}</title><link rel="icon" href="data:,"><style>{style}</style></head>
<body><div id="page"><p class="waiting">Opening. This page needs JavaScript: report.pdf does not.</p></div>
{parts}<script>{script}</script></body></html>
"""


def page_html(title: str, parts: Mapping[str, bytes]) -> bytes:
    script, style = (
        (files("twin_plugin.viewer") / "bundle" / f"main.{kind}").read_text("utf-8") for kind in ("js", "css")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    served = "" if parts else " 'self'"
    policy = f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data: blob:{served}"
    policy += f"; base-uri 'none'; form-action 'none'; connect-src{served or ' data:'}"
    tags = [PART.format(html.escape(name), base64.b64encode(content).decode()) for name, content in parts.items()]
    return PAGE.format(policy=policy, title=html.escape(title), style=style, parts="".join(tags), script=script).encode(
        "utf-8", "replace"
    )


def pictures_for(report: Report, album: Album, most_bytes: float) -> dict[str, bytes]:
    """Each mark's best and its earlier one, reduced if they must be. Then the others, the worst cracks' first."""
    needed = [own for mark in report.marks for number, own in enumerate(mark.pictures) if not number or own.is_earlier]
    pictures = album.jpegs(needed, album.limit_px(needed, most_bytes))
    left = most_bytes - sum(map(len, pictures.values()))
    for picture in (own for rank in (1, 2) for mark in report.marks for own in mark.pictures[rank : rank + 1]):
        if (
            picture.file not in pictures
            and (size := (path := album.workspace.inside(picture.file)).stat().st_size) < left
        ):
            pictures[picture.file], left = path.read_bytes(), left - size
    return pictures


def report_html(report: Report, album: Album) -> bytes:
    """What was rejected is not in it."""
    basis, listed = report.basis, in_order(report.record.marks)
    contents = {
        "scenery": scenery_of(basis, report.gauge),
        "rows": rows_of(report, listed),
        "report": report_of(report),
    }
    zipped = album.runner.executor.map(lambda own: gzip.compress(packed(own), 1, mtime=0), contents.values())
    parts = dict(zip(contents, zipped, strict=True))
    stored = [basis.cover_file, *(sheet.file for sheet in basis.setting.sheets if sheet.file)]
    parts |= {name: basis.workspace.inside(name).read_bytes() for name in stored}
    pictures = pictures_for(
        report, album, max(LEAST_PICTURES_BYTES, MAILED_BYTES - 1e6 - sum(map(len, parts.values())))
    )
    parts["shapes"] = gzip.compress(packed(shapes_of(report, listed, pictures)), 1, mtime=0)
    return page_html(report.title, parts | pictures)
