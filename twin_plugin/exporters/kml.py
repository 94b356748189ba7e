"""`refly.kml`: a pin where the camera should stand, with a line to what it should see."""

import html

from schemas.assessment import Place
from schemas.frame import OnMap
from schemas.inspection import Inspection
from twin_plugin.exporters.markup import Node, document, node
from twin_plugin.exporters.waypoints import Waypoint, waypoints_of

# The colours are opacity, blue, green and red.
REASONS = {
    "not_seen": ("Not seen", "ff2814e6"),
    "too_coarse": ("Too coarse", "ff008cff"),
    "too_fine_to_measure": ("Crack too fine to measure", "ffffaa00"),
}


def texts(**values: object) -> list[Node]:
    return [node(name, str(value)) for name, value in values.items()]


def placemark(place: Place, waypoint: Waypoint, element: str | None) -> Node:
    facts = (
        *(element, place.crack, f"{place.area_m2:g} m²" if place.area_m2 else None),
        f"from {place.distance_m:g} m, heading {waypoint.heading_deg}°, pitch {place.pitch_deg}°",
        None if place.is_clear else "something stands in the way",
    )
    description = html.escape(", ".join(filter(None, facts)))  # viewers show it as HTML
    where = dict(zip(("longitude", "latitude", "altitude"), waypoint.camera, strict=True))
    view = texts(**where, heading=waypoint.heading_deg, tilt=90 + place.pitch_deg, altitudeMode="absolute")
    camera, target = (",".join(f"{value:.8f}" for value in end) for end in (waypoint.camera, waypoint.target))
    shapes = [
        node("Point", texts(altitudeMode="absolute", coordinates=camera)),
        node("LineString", texts(altitudeMode="absolute", coordinates=f"{camera} {target}")),
    ]
    parts = [node("Camera", view), node("styleUrl", f"#{place.reason}"), node("MultiGeometry", shapes)]
    return node("Placemark", [*texts(name=place.id, description=description), *parts])


def refly_kml(inspection: Inspection, on_map: OnMap) -> bytes:
    names, styles, folders = {element.guid: element.name for element in inspection.elements}, [], []
    places = list(zip(inspection.refly, waypoints_of(inspection.refly, on_map), strict=True))
    for reason, (title, colour) in REASONS.items():
        looks = [node("IconStyle", texts(color=colour)), node("LineStyle", texts(color=colour, width=2))]
        styles.append(node("Style", looks, id=reason))
        if marks := [placemark(p, waypoint, names.get(p.element_guid)) for p, waypoint in places if p.reason == reason]:
            folders.append(node("Folder", [*texts(name=title), *marks]))
    whole = node("Document", [*texts(name=f"Photograph again, after {inspection.date}"), *styles, *folders])
    return document(node("kml", [whole], xmlns="http://www.opengis.net/kml/2.2"))
