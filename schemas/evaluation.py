"""`evaluation.json`: how well a detector agrees with labelled photos."""

from typing import Literal

from schemas.record import Record


class Scores(Record):
    """A score that would divide by zero, such as recall where no crack is labelled, is null."""

    precision: float | None
    recall: float | None
    f1: float | None
    best_f1: float | None
    """Of the pixels, at the one threshold that suits these photos best. Papers call it ODS."""
    iou: float | None
    mean_iou: float | None
    pixel_accuracy: float | None
    sensitivity: float | None
    specificity: float | None
    line_precision: float | None
    line_recall: float | None
    line_f1: float | None
    false_line_px_per_megapixel: float


class ConfidenceBand(Record):
    lines: int
    mean_confidence: float
    share_right: float


class PhotoScores(Record):
    path: str
    scores: Scores


class Evaluation(Record):
    format_version: Literal[1] = 1
    scores: Scores
    confidence: list[ConfidenceBand]
    photos: list[PhotoScores]
    """The worst first."""
