"""`refly.kml`: a pin where the camera should stand, with a line to what it should see."""

import html
from xml.etree.ElementTree import Element, SubElement, tostring

from schemas.inspection import Inspection
from twin_plugin.exporters.waypoints import ToGlobe, waypoints_of

# The colours are opacity, blue, green and red.
REASONS = {
    "not_seen": ("Not seen", "ff2814e6"),
    "too_coarse": ("Too coarse", "ff008cff"),
    "too_fine_to_measure": ("Crack too fine to measure", "ffffaa00"),
}


def add(parent: Element, tag: str, **texts: object) -> Element:
    element = SubElement(parent, tag)
    for name, text in texts.items():
        SubElement(element, name).text = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return element


def refly_kml(inspection: Inspection, to_globe: ToGlobe) -> bytes:
    root, names = Element("kml", xmlns="http://www.opengis.net/kml/2.2"), {e.guid: e.name for e in inspection.elements}
    document = add(root, "Document", name=f"Photograph again, after {inspection.date}")
    for reason, (_, colour) in REASONS.items():
        style = SubElement(document, "Style", id=reason)
        add(style, "IconStyle", color=colour)
        add(style, "LineStyle", color=colour, width=2)
    wanted = {place.reason for place in inspection.refly}
    folders = {
        reason: add(document, "Folder", name=title) for reason, (title, _) in REASONS.items() if reason in wanted
    }
    for place, waypoint in zip(inspection.refly, waypoints_of(inspection.refly, to_globe), strict=True):
        facts = (
            *(names.get(place.element_guid), place.crack, f"{place.area_m2:g} m²" if place.area_m2 else None),
            f"from {place.distance_m:g} m, heading {waypoint.heading_deg}°, pitch {place.pitch_deg}°",
            None if place.is_clear else "something stands in the way",
        )
        # Viewers show a description as HTML.
        mark = add(
            folders[place.reason], "Placemark", name=place.id, description=html.escape(", ".join(filter(None, facts)))
        )
        longitude, latitude, height_m = waypoint.camera
        view = {"heading": waypoint.heading_deg, "tilt": 90 + place.pitch_deg, "altitudeMode": "absolute"}
        add(mark, "Camera", longitude=longitude, latitude=latitude, altitude=height_m, **view)
        SubElement(mark, "styleUrl").text = f"#{place.reason}"
        camera, target = (",".join(f"{value:.8f}" for value in end) for end in (waypoint.camera, waypoint.target))
        shapes = add(mark, "MultiGeometry")
        add(shapes, "Point", altitudeMode="absolute", coordinates=camera)
        add(shapes, "LineString", altitudeMode="absolute", coordinates=f"{camera} {target}")
    return tostring(root, "utf-8", xml_declaration=True)
