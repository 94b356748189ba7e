"""From the network's evidence along a line to the chance that the line is a crack."""

import numpy as np
from pydantic import Field
from scipy.special import expit

from schemas.arrays import Array
from schemas.record import Record

# Evidence is the network's logit in a byte. Zero also marks where the network has not looked.
EVEN_EVIDENCE, EVIDENCE_STEPS = 128, 12
# Validation F1 is level from 0.25 to 0.4. Real cracks on unfamiliar walls score lower, and a miss is the worse error.
LEAST_CONFIDENCE = 0.3
EDGE_PX = 3
# A small picture was mostly cut out round a crack, and a whole photo was not. Beyond this range nothing is known.
PHOTO_SIDES_PX = (256, 1536)


class Calibration(Record):
    """What validation photos showed about a pair of networks."""

    scout_logit: float = 1.0
    """The full network looks where the scout's logit is above this."""
    outline_logit: float = Field(default=-1.0, gt=-6)
    """A mask reaches as far as the logit is above this."""
    weights: tuple[float, float, float, float, float, float] = (-2.5, 0.3, 1.1, 0.4, -0.6, -0.9)
    """Of the `traits`, in a logistic model."""

    def confidence(self, traits: Array) -> Array:
        return expit(traits @ self.weights)

    def trusts(self, traits: Array) -> bool:
        return bool(self.confidence(traits) >= LEAST_CONFIDENCE)


def logits_of(evidence: Array) -> Array:
    return (evidence.astype(np.float32) - EVEN_EVIDENCE) / EVIDENCE_STEPS


def traits_of(evidence: Array, pixels: Array, half_widths_px: Array) -> Array:
    """One, length, mean logit, whether the line may go on beyond the photo, its width, and the photo's size."""
    logit = logits_of(evidence[pixels[:, 1], pixels[:, 0]]).mean()
    to_edge_px = np.minimum(pixels, np.array(evidence.shape[::-1]) - 1 - pixels).min(axis=1)
    is_cut = (to_edge_px < EDGE_PX + half_widths_px).any()
    side = np.clip(max(evidence.shape), *PHOTO_SIDES_PX) / 512
    return np.array([1, np.log(len(pixels)), logit, is_cut, np.log(half_widths_px.mean()), np.log(side)], float)


AT_ONE_HALF = Calibration(outline_logit=0)  # until validation photos show a better place to cut a mask
