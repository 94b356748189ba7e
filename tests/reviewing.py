"""A client of the viewer's server, and readers of what the review must reach."""

import csv
import json
import shutil
import urllib.error
import urllib.request
import zipfile
from pathlib import Path

import ezdxf
import ifcopenshell
import numpy as np
import pypdf

import twin_plugin
from schemas.workspace import Workspace
from twin_plugin.basis import Basis

FRONT_PHOTO = "DEMO_0001.JPG"


def copy_of(demo, folder):
    """Its photos stay where they are."""
    return Path(shutil.copytree(demo, folder, ignore=shutil.ignore_patterns("flight")))


def call(address, path, body=None, **headers):
    """The status and the content."""
    headers = {"Content-Type": "application/json"} | {name.replace("_", "-"): value for name, value in headers.items()}
    request = urllib.request.Request(address + path, None if body is None else json.dumps(body).encode(), headers)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return answer.status, answer.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


class Inspector:
    def __init__(self, address, folder):
        self.address, self.basis = address, Basis.read(Workspace(folder))
        self.guids = {crack.id: crack.ifc_guid for crack in self.basis.found.marks}

    def post(self, path, **body):
        status, content = call(self.address, path, {"basis": self.basis.key, **body})
        assert status == 200, content
        return json.loads(content)

    def judge(self, action, *names, **more):
        return self.post("judge", action=action, guids=[self.guids.get(name, name) for name in names], **more)

    def draw(self, action, points_m, photo=FRONT_PHOTO):
        clicks_px = self.basis.cameras[photo].project(np.array(points_m, float))
        return self.post("draw", action=action, photo=photo, clicks_px=clicks_px.tolist())


def glb_json(path):
    content = path.read_bytes()
    return json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])


def pdf_text(path):
    return " ".join(" ".join(page.extract_text() for page in pypdf.PdfReader(path).pages).split())


def rows_of(path):
    return {row["id"]: row for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())}


def ids_everywhere(folder):
    """The marks that each deliverable holds."""
    every, text = [f"{letter}-{number:04d}" for letter in "CD" for number in range(12)], pdf_text(folder / "report.pdf")
    topics = zipfile.ZipFile(folder / "cracks.bcf")
    markup = b"".join(topics.read(name) for name in topics.namelist() if name.endswith(".bcf")).decode()
    tables = [path for path in (folder / "cracks.csv", folder / "defects.csv") if path.exists()]
    models = [ifcopenshell.open(folder / name) for name in ("model.ifc", "cracks.ifc")]
    lines = ezdxf.readfile(folder / "cracks.dxf").modelspace().query("LWPOLYLINE")
    return [
        {mark.id for mark in twin_plugin.load(folder).marks},
        *({element.Tag for element in model.by_type("IfcElement") if element.Tag} for model in models),
        {name for path in tables for name in rows_of(path)},
        {name for name in every if f"Crack {name}" in text or f"Spall {name}" in text},
        {name for name in every if f" {name} on" in markup},
        {line.get_xdata("CRACKTWIN")[0].value for line in lines if line.xdata},
        {node["name"] for node in glb_json(folder / "cracks.glb")["nodes"]} - {"Surface", "Inspection"},
        {feature["id"] for feature in json.loads((folder / "cracks.geojson").read_text())["features"]},
    ]
