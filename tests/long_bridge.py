"""A bridge of any number of spans, flown twice: overviews, and later close-ups that lose GPS under the deck."""

import json
from types import SimpleNamespace

import numpy as np
import trimesh

from tests.buildings import Building
from tests.scenes import fly, gimbal_only, shrunk
from twin_plugin.demo_flight import drone
from twin_plugin.demo_flight.design import design_ifc
from twin_plugin.demo_flight.structure import Box, Side

SPAN_M, HALF_WIDTH_M, SOFFIT_M, TOP_M = 6.0, 1.6, 2.6, 3.6
PHOTO_SHARE = 2 / 3  # 960 by 720 pixels
LATER = 2000  # the second flight's first photo, which also sets its time
# For one side of the bridge: (y, z) of the camera, and of what it looks at.
OVERVIEWS = (((5.6, 3.0), (1.6, 2.5)), ((5.0, 1.3), (1.2, 2.3)))
CLOSE_UPS = (((3.6, 2.7), (1.6, 3.0)), ((3.0, 1.3), (1.5, 2.7)), ((1.55, 0.7), (0.9, 2.6)), ((0.7, 0.6), (0.3, 2.6)))


class LongBridge(Building):
    def picture(self, side, rng):
        """The piers' ends get each a part of one long picture, so that no two are alike to the last pore."""
        if side is None or side.axis != 0:
            return super().picture(side, rng)
        grey, mapping = Building(self.solid, self.box_m, self.texel_m, 0, []).picture(Side(1, side.sign), rng)
        mapping[0, 1] = mapping[0, 0]
        return grey, mapping


def boxes_of(spans):
    """The bridge's middle is at x = 0."""
    for number, x in enumerate(SPAN_M * (np.arange(spans) - spans / 2)):
        yield Box(f"Deck {number + 1}", "IfcSlab", (x, -HALF_WIDTH_M, SOFFIT_M), (x + SPAN_M, HALF_WIDTH_M, TOP_M))
        yield Box(f"Pier {number + 1}", "IfcColumn", (x + 2.7, -0.3, 0), (x + 3.3, 0.3, SOFFIT_M))


def rows_of(stations, spans, step_m, rng):
    """To and fro, down one side and up the other. Each row says whether it is under the deck."""
    along = np.arange(step_m / 2, spans * SPAN_M, step_m) - spans * SPAN_M / 2
    both = [(sign, station) for sign in (-1, 1) for station in stations[::-sign]]
    for number, (sign, ((y, z), (at_y, at_z))) in enumerate(both):
        places = [np.array([(x, sign * y, z), (x, sign * at_y, at_z)]) for x in along[:: (-1) ** number]]
        yield (
            shrunk([drone.shot_of(*own + rng.normal(0, 0.04, (2, 3))) for own in places], PHOTO_SHARE),
            y < HALF_WIDTH_M,
        )


def write_long_bridge(scene, spans, seed=0):
    """A hundred photos and six cracks for each span."""
    rng, boxes, half_m = np.random.default_rng(seed), list(boxes_of(spans)), spans * SPAN_M / 2
    solid = trimesh.util.concatenate([trimesh.creation.box(bounds=(box.low, box.high)) for box in boxes])
    bridge = LongBridge(solid, np.array([(-half_m - 0.5, -4, -0.1), (half_m + 0.5, 4, TOP_M + 0.1)]), 0.002, 0, [])
    decks = [(deck, along, sign) for deck in boxes[::2] for along in (1.2, 2.9, 4.7) for sign in (-1, 1)]
    for deck, along, sign in decks:
        x = deck.low[0] + along + rng.uniform(-0.2, 0.2, 2)
        bridge.add_crack(Side(1, sign), (x[0], SOFFIT_M + 0.12), (x[1], TOP_M - 0.15), rng.uniform(0.003, 0.005), rng)
    flights = {"overviews": (OVERVIEWS, 1.2, 0), "close-ups": (CLOSE_UPS, 0.6, LATER)}
    painted, cameras = None, {}
    for name, (stations, step_m, first) in flights.items():
        for shots, is_under in rows_of(stations, spans, step_m, rng):
            painted = painted or bridge.renderer(shots[0][0])
            stage = SimpleNamespace(renderer=lambda lens, painted=painted: painted)
            cameras |= fly(scene / "photos" / name, stage, shots, gimbal_only if is_under else None, first)
            first += len(shots)
    cracks = [
        own | {"host_guids": [deck.guid]} for own, (deck, *_) in zip(bridge.true_cracks(cameras), decks, strict=True)
    ]
    (scene / "truth.json").write_text(json.dumps({"cracks": cracks, "look_alikes": []}))
    (scene / "model.ifc").write_bytes(design_ifc(boxes))
