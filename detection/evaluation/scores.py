"""Scores and curves from counts, pooled over a set."""

from collections.abc import Iterable, Sequence

import numpy as np

from detection.evaluation.groups import GROUPS
from detection.evaluation.judging import CONFIDENCE_BINS, Judged
from schemas.arrays import Array
from schemas.detections import SOUND
from schemas.evaluation import ClassEvaluation, ClassScores, ConfidenceBand, GroupScores, Scores

BANDS = 5
DECIMALS = 4


def ratio(part: float, whole: float) -> float | None:
    return round(float(part / whole), DECIMALS) if whole else None


def total(counts: Iterable[Array]) -> Array:
    return np.sum(list(counts), axis=0)


def from_above(counts: Array) -> Array:
    return counts[..., ::-1].cumsum(axis=-1)[..., ::-1]


def pixel_curve(judged: Sequence[Judged]) -> tuple[Array, Array, Array]:
    """Precision, recall and F1, each (256,), of the pixels whose evidence is at least the index."""
    false, right = from_above(total(one.by_evidence for one in judged))
    with np.errstate(invalid="ignore"):
        return right / (right + false), right / right[0], np.nan_to_num(2 * right / (right + false + right[0]))


def line_curve(judged: Sequence[Judged]) -> tuple[Array, Array]:
    """Precision and recall of the centre lines, as the least confidence rises."""
    rows = [(line.confidence, line.length_px, line.right_px) for one in judged for line in one.candidates]
    confidence, *lengths_px = np.reshape(rows, (-1, 3)).T
    found, right = (from_above(np.histogram(confidence, CONFIDENCE_BINS, (0, 1), weights=px)[0]) for px in lengths_px)
    with np.errstate(invalid="ignore"):
        return right / found, from_above(total(one.by_confidence for one in judged)) / sum(
            one.lines[2] for one in judged
        )


def scores_of(judged: Sequence[Judged]) -> Scores:
    (sound, false), (missed, right) = total(one.pixels for one in judged)
    found_px, right_px, true_px, recalled_px = total(one.lines for one in judged)
    every, wrong, recall = sound + false + missed + right, false + missed, ratio(right, right + missed)
    line_precision, line_recall = right_px / max(found_px, 1), recalled_px / max(true_px, 1)
    line_f1 = ratio(2 * line_precision * line_recall, line_precision + line_recall) or 0
    return Scores(
        precision=ratio(right, right + false),
        recall=recall,
        f1=ratio(2 * right, 2 * right + wrong),
        best_f1=round(pixel_curve(judged)[2].max(), DECIMALS) if true_px else None,
        iou=ratio(right, right + wrong),
        mean_iou=ratio(right / (right + wrong) + sound / (sound + wrong), 2) if right + wrong else None,
        pixel_accuracy=ratio(right + sound, every),
        sensitivity=recall,
        specificity=ratio(sound, sound + false),
        line_precision=ratio(right_px, found_px),
        line_recall=ratio(recalled_px, true_px),
        line_f1=line_f1 if true_px else None,
        false_line_px_per_megapixel=round(1e6 * (found_px - right_px) / every, 1),
    )


def group_scores(judged: Sequence[Judged]) -> dict[str, GroupScores]:
    members = {group: [one for one in judged if group in one.groups] for group in GROUPS}
    return {group: GroupScores(photos=len(own), scores=scores_of(own)) for group, own in members.items() if own}


def confidence_bands(judged: Sequence[Judged]) -> list[ConfidenceBand]:
    bands = []
    for band in range(BANDS):
        lines = [
            line for one in judged for line in one.candidates if min(int(BANDS * line.confidence), BANDS - 1) == band
        ]
        if lines:
            confidence, share = np.mean([(line.confidence, line.is_right) for line in lines], axis=0).round(2)
            bands.append(ConfidenceBand(lines=len(lines), mean_confidence=confidence, share_right=share))
    return bands


def confusion_of(true: Array, found: Array, classes: int) -> Array:
    """(classes, classes) counts, by the true class and then by the one found."""
    return np.bincount((classes * true.astype(int) + found).ravel(), minlength=classes**2).reshape(classes, classes)


def class_scores(confusion: Array, classes: Sequence[str], derived: bool) -> ClassEvaluation:
    by_class = [
        ClassScores(
            name=name,
            patches=true,
            precision=ratio(right, found),
            recall=ratio(right, true),
            f1=ratio(2 * right, true + found),
        )
        for name, right, found, true in zip(
            classes, confusion.diagonal(), confusion.sum(0), confusion.sum(1), strict=True
        )
    ]
    counted = by_class[1:] if len(classes) == 2 and classes[0] == SOUND else by_class
    f1s = [one.f1 for one in counted if one.f1 is not None]
    return ClassEvaluation(
        derived=derived,
        accuracy=round(confusion.trace() / confusion.sum(), DECIMALS),
        f1=ratio(sum(f1s), len(f1s)),
        classes=by_class,
        confusion=confusion.tolist(),
    )
