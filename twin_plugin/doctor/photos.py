"""A folder of photos, before it is inspected."""

from collections import Counter
from collections.abc import Iterator

from schemas.checkup import Finding
from schemas.notes import listed
from schemas.photos import Flight
from twin_plugin.exporters.wording import counted


def photo_findings(flight: Flight) -> Iterator[Finding]:
    photos = flight.photos
    sizes = Counter("{} x {}".format(*sorted(photo.stored_size_px, reverse=True)) for photo in photos)
    lenses = counted(len({photo.lens for photo in photos}), "lens setting")
    yield Finding(topic="Photos", words=f"{len(photos)} usable, of {listed(list(sizes))} pixels, with {lenses}")
    for reason in dict.fromkeys(use.reason for use in flight.left_out):
        names = listed([use.name for use in flight.left_out if use.reason == reason])
        yield Finding(topic="Left out", words=f"{names}: {reason}", status="note")
    kinds = Counter("none" if not photo.fix else "RTK" if photo.fix.rtk else "plain GPS" for photo in photos)
    words = ", ".join(f"{count} with {kind}" for kind, count in kinds.most_common())
    if kinds["RTK"]:
        yield Finding(topic="Positions", words=words)
    else:
        words += ". For widths in millimetres that are sure, add --control or --ifc."
        yield Finding(topic="Positions", words=words, status="note")
    if unknown := [photo.name for photo in photos if not photo.focal_px and not photo.calibration]:
        words = f"No focal length in {listed(unknown)}, so it is estimated. Use the camera's originals if you can."
        yield Finding(topic="Lens", words=words, status="note")
