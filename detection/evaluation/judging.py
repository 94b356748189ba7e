"""The counts that one labelled photo gives. Those of many photos add up."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from detection.evaluation.groups import groups_of
from detection.inference import AnyEngine, evidence_of
from detection.labelled.sample import Sample
from detection.lines.centre_lines import likely_mask, mask_of, traces_of
from detection.lines.confidence import Calibration
from schemas.arrays import Array

TOLERANCE_SHARE = 1 / 500  # of the long side, where that is more: large photos are labelled zoomed out
CONFIDENCE_BINS = 100


@dataclass(frozen=True)
class Candidate:
    """A line that the network drew, kept or not."""

    traits: Array
    confidence: float
    length_px: int
    right_px: int

    @property
    def is_right(self) -> bool:
        return 2 * self.right_px > self.length_px


@dataclass(frozen=True)
class Judged:
    pixels: Array  # (2, 2) counts by label and by mask
    lines: Array  # (4,) pixels of centre line: found, right of those, labelled, found of those
    by_evidence: Array  # (2, 256) pixel counts by label and by evidence
    by_confidence: Array  # (100,) pixels of labelled centre line, by the best confidence of a candidate near them
    candidates: list[Candidate]
    groups: tuple[str, ...] = ()

    @property
    def wrong_px(self) -> int:
        return int(self.lines @ (1, -1, 1, -1))


def line_of(mask: Array) -> Array:
    """(n, 2) columns and rows."""
    return np.argwhere(skeletonize(mask))[:, ::-1]


def is_near(points_px: Array, others_px: Array, tolerance_px: float) -> Array:
    return KDTree(others_px).query(points_px, distance_upper_bound=tolerance_px + 1e-6)[0] < np.inf


def tolerance_for(sample: Sample, label: Array) -> float:
    return max(sample.tolerance_px, TOLERANCE_SHARE * max(label.shape))


def counts_by_label(values: Array, label: Array) -> Array:
    cracked = np.bincount(values[label > 0], minlength=256)
    return np.array([sum(np.bincount(row, minlength=256) for row in values) - cracked, cracked])


def judge(engine: AnyEngine, calibration: Calibration, sample: Sample) -> tuple[Judged, Array]:
    """The counts, and the mask that `cracktwin detect` would write."""
    photo, label = sample.read()
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    evidence = evidence_of(engine, photo, grey, calibration)
    likely, tolerance_px = likely_mask(evidence, calibration.outline_logit), tolerance_for(sample, label)
    traces = traces_of(evidence, likely)
    mask = mask_of([trace for trace in traces if calibration.trusts(trace.traits)], likely)
    found_px, true_px = line_of(mask), line_of(label)
    true_tree, best, candidates = KDTree(true_px), np.full(len(true_px), -1.0), []
    for trace in traces:
        confidence = float(calibration.confidence(trace.traits))
        reached = true_tree.query_ball_point(np.vstack(trace.branches), tolerance_px)
        np.maximum.at(best, np.concatenate(reached).astype(int), confidence)
        candidates.append(Candidate(trace.traits, confidence, len(reached), sum(map(bool, reached))))
    right, recalled = is_near(found_px, true_px, tolerance_px), is_near(true_px, found_px, tolerance_px)
    judged = Judged(
        pixels=counts_by_label(mask, label)[:, [0, 255]],
        lines=np.array([len(right), right.sum(), len(recalled), recalled.sum()]),
        by_evidence=counts_by_label(evidence, label),
        by_confidence=np.histogram(best, CONFIDENCE_BINS, (0, 1))[0],
        candidates=candidates,
        groups=groups_of(grey, label, true_px),
    )
    return judged, mask
