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


class GroupScores(Record):
    photos: int
    scores: Scores


class Evaluation(Record):
    format_version: Literal[1] = 1
    scores: Scores
    confidence: list[ConfidenceBand]
    groups: dict[str, GroupScores] = {}
    """Derived from photos and labels. They overlap, and an empty one is left out."""
    photos: list[PhotoScores]
    """The worst first."""

    @property
    def headline(self) -> tuple[str, float | None]:
        return "line_f1", self.scores.line_f1


class ClassScores(Record):
    name: str
    patches: int
    precision: float | None
    recall: float | None
    f1: float | None


class ClassEvaluation(Record):
    """Of a classifier, or of any model on class folders."""

    format_version: Literal[1] = 1
    derived: bool
    """Whether the true classes were derived from masks."""
    accuracy: float
    f1: float | None
    """Of the one class beside the sound one, or else the mean over all."""
    classes: list[ClassScores]
    confusion: list[list[int]]
    """A row for each true class, and a column for each that was found."""

    @property
    def headline(self) -> tuple[str, float | None]:
        return "f1", self.f1


class CrossValidation(Record):
    """`folds.json`."""

    format_version: Literal[1] = 1
    score: str
    mean: float | None
    deviation: float | None
    folds: list[float | None]
