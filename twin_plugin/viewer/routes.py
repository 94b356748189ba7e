"""The server's answers. It names no file by a request's path: only those that the record lists."""

import io
from typing import Any, TypeVar

import numpy as np
from flask import Flask, Response, abort, request, send_file
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from schemas.errors import InputError
from schemas.record import Record
from twin_plugin.exporters.bands import band_of
from twin_plugin.exporters.overlays import jpeg_of, lines_in
from twin_plugin.recording import guid_drawn_by
from twin_plugin.review.deciding import judged, sights_of, sketched, tape_rows
from twin_plugin.review.storing import keep
from twin_plugin.viewer.choice import CHOICE
from twin_plugin.viewer.desk import Desk
from twin_plugin.viewer.listing import flat, in_order, report_of, rows_of, shapes_of
from twin_plugin.viewer.packing import packed
from twin_plugin.viewer.requests import Choice, Judgement, Sketch, Tape, Undoing
from twin_plugin.viewer.scenery import scenery_of
from twin_plugin.viewer.standalone import page_html

Asked = TypeVar("Asked", bound=Record)
MOST_BYTES, PHOTO_QUALITY, MOST_SIGHTS = 1_000_000, 93, 12
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refuse_strangers() -> None:
    """Another name for this address is how a web site reaches it, by rebinding its own."""
    port, headers = request.environ["SERVER_PORT"], request.headers
    is_link = request.path == "/" and headers.get("Sec-Fetch-Dest") == "document"
    is_own_host = headers.get("Host", "").lower() in (f"127.0.0.1:{port}", f"localhost:{port}")
    is_own_page = headers.get("Origin") in (None, f"http://{headers.get('Host')}")
    if not (
        is_own_host and is_own_page and (is_link or headers.get("Sec-Fetch-Site") in (None, "none", "same-origin"))
    ):
        abort(403, "Only CrackTwin's own page, on this computer, may ask.")


def asked(kind: type[Asked]) -> Asked:
    if not request.is_json:
        abort(415, "Send JSON.")
    try:
        return kind.model_validate_json(request.get_data())
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{' '.join(map(str, fault['loc']))}: {fault['msg']}.") from None


def binary(content: bytes) -> Response:
    return Response(content, mimetype="application/octet-stream")


def add_looking(app: Flask, desk: Desk) -> None:
    workspace = desk.workspace

    @app.get("/")
    def page() -> bytes:
        return page_html("CrackTwin", {})

    @app.get("/status")
    def status() -> dict[str, Any]:
        return desk.status()

    @app.get("/data/<any(scenery, rows, shapes, report, choice):name>")
    def data(name: str) -> Response:
        if name == "choice":
            return binary(workspace.inside(f"{workspace.candidates.name}/{CHOICE}").read_bytes())
        report = desk.report()
        marks = in_order([*report.record.marks, *report.record.rejected])
        makers = {
            "scenery": lambda: scenery_of(report.basis, report.gauge),
            "rows": lambda: rows_of(report, marks),
            "shapes": lambda: shapes_of(report, marks),
            "report": lambda: report_of(report),
        }
        return binary(packed(makers[name]()))

    @app.get("/candidates/<int:number>.png")
    def candidate(number: int) -> Response:
        return send_file((workspace.held(f"{workspace.candidates.name}/{number}.png") or abort(404)).resolve())

    @app.get("/<any(evidence, review, maps, basis):folder>/<name>.jpg")
    def picture(folder: str, name: str) -> Response:
        is_plain = name.isascii() and name.replace("-", "").replace("_", "").isalnum()
        return send_file(((is_plain and workspace.held(f"{folder}/{name}.jpg")) or abort(404)).resolve())

    @app.get("/photo")
    def photo() -> Response:
        return send_file(io.BytesIO(jpeg_of(desk.pixels(request.args.get("name", "")), PHOTO_QUALITY)), "image/jpeg")

    @app.get("/sights")
    def sights() -> list[dict[str, Any]]:
        """The photos at hand that show a point, with the marks on each."""
        report, point = desk.report(), np.array([request.args.get(axis, np.nan, float) for axis in "xyz"])
        basis, origin_m = report.basis, report.record.frame.origin_m
        if not np.abs(point).max() < 1e9:
            abort(400, "Give x, y and z.")
        at_hand = (sight for sight in sights_of(basis, point)[:MOST_SIGHTS] if desk.photo_path(sight[0]))
        return [
            {
                "photo": name,
                "at": point_px.tolist(),
                "size": basis.cameras[name].size_px.tolist(),
                "marks": [
                    {
                        "id": mark.id,
                        "colour": band_of(mark).colour,
                        "lines": [flat(line, 1) for line in lines_in(mark, origin_m, basis.cameras[name], basis.skin)],
                    }
                    for mark in report.record.marks
                    if name in mark.photos or mark.review.drawn
                ],
            }
            for name, point_px in at_hand
        ]


def add_deciding(app: Flask, desk: Desk) -> None:
    @app.post("/judge")
    def judge() -> dict[str, Any]:
        own = asked(Judgement)
        return {"decision": desk.decide(own.basis, lambda record, reviser: judged(own, record, reviser.finder)).id}

    @app.post("/draw")
    def draw() -> dict[str, Any]:
        own = asked(Sketch)
        pixels = desk.pixels(own.photo)
        decision = desk.decide(own.basis, lambda record, reviser: sketched(own, record, reviser.finder, pixels))
        return {"decision": decision.id, "guid": guid_drawn_by(decision)}

    @app.post("/undo")
    def undo() -> dict[str, Any]:
        undone = desk.undo(asked(Undoing).decision)
        return {"action": undone.action, "guid": undone.subjects[0].ifc_guid if undone.subjects else None}

    @app.post("/tape")
    def tape() -> dict[str, Any]:
        own, basis, path = asked(Tape), desk.reviser().basis, desk.workspace.tape
        desk.check_current(own.basis)
        if basis.found.frame.kind != "unscaled" and not path.is_file():
            raise InputError("This inspection has a scale already.")
        before = path.read_bytes() if path.is_file() else None
        keep(desk.workspace, path.name, "\n".join([*tape_rows(own, basis), ""]).encode())
        try:
            desk.run_again()
        except InputError:
            keep(desk.workspace, path.name, before) if before else path.unlink()
            raise
        return {}

    @app.post("/settle")
    def settle() -> dict[str, Any]:
        own = asked(Choice)
        if not desk.is_waiting or (own.candidate is None and not own.pairs):
            raise InputError("There is nothing to settle.")
        desk.run_again(**({"pair": own.pairs, "element": None} if own.pairs else {"candidate": own.candidate}))
        return {}


def app_of(desk: Desk) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MOST_BYTES
    app.before_request(refuse_strangers)
    add_looking(app, desk)
    add_deciding(app, desk)

    @app.after_request
    def guarded(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(InputError)
    def unusable(error: InputError) -> tuple[dict[str, str], int]:
        return {"fault": str(error)}, 422

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> tuple[dict[str, str | None], int]:
        return {"fault": error.description}, error.code or 500

    return app
