"""`cracks.geojson`: each mark's lines in WGS 84, with the columns of its table."""

import json
from collections.abc import Mapping

import numpy as np

from schemas.frame import OnMap
from schemas.inspection import Inspection
from twin_plugin.exporters.tables import Table, properties_of
from twin_plugin.exporters.waypoints import on_globe

DEGREES_DECIMALS, HEIGHT_DECIMALS = 9, 4  # a tenth of a millimetre


def marks_geojson(record: Inspection, on_map: OnMap, tables: Mapping[str, Table]) -> bytes:
    branches = [branch.points_m for mark in record.marks for branch in mark.branches]
    places = on_globe(on_map, np.vstack([np.zeros((0, 3)), *branches]))
    places = np.column_stack([places[:, :2].round(DEGREES_DECIMALS), places[:, 2].round(HEIGHT_DECIMALS)])
    lines = iter(np.split(places, np.cumsum([len(points) for points in branches], dtype=int)))
    features = [
        {
            "type": "Feature",
            "id": mark.id,
            "geometry": {"type": "MultiLineString", "coordinates": [next(lines).tolist() for _ in mark.branches]},
            "properties": properties,
        }
        for mark, properties in zip(record.marks, properties_of(tables), strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, separators=(",", ":")).encode()
