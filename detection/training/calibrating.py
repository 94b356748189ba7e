"""Sets a model's thresholds and its confidence on validation photos."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
from scipy.optimize import minimize

from detection.evaluation.judging import Judged, is_near, line_of, tolerance_for
from detection.evaluation.scores import pixel_curve
from detection.evaluation.stage import judge_all
from detection.inference import AnyEngine, followed, suspect
from detection.labelled.sample import Sample
from detection.lines.centre_lines import cracks_in
from detection.lines.confidence import Calibration, logits_of
from detection.segmentation.engine import Engine
from detection.segmentation.scout import CELL_PX
from schemas.arrays import Array
from schemas.runner import Runner

SCOUT_LOGITS = (2.0, 1.5, 1.0, 0.5, 0.0, -0.5, -1.0, -2.0)
EVERYWHERE = -1000.0  # for a scout that has not learnt enough to be trusted
MOST_LOST = 0.01  # of the labelled crack length that the full network finds alone
OUTLINE_LOGITS = (-2.0, 1.5)  # beyond these a mask is no outline any more
PRIOR_STIFFNESS = 1.0  # a handful of validation lines must not overturn the weights that the model came with


def lengths_scouted(engine: Engine, calibration: Calibration, sample: Sample) -> Array:
    """Of the labelled cracks that the full network finds alone: the length that each scout logit leads to, then all."""
    photo, label = sample.read()
    true_px, tolerance_px = line_of(label), tolerance_for(sample, label)
    logits = engine.scout(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))
    everywhere = np.ones(logits.shape, bool)
    looks = [*(suspect(logits, least) for least in SCOUT_LOGITS), everywhere]
    lengths_px = np.zeros(len(looks))
    for trace in cracks_in(followed(engine, photo, everywhere, ~everywhere), calibration)[0]:
        pixels = np.vstack(trace.branches)
        (columns, rows), right_px = pixels.T // CELL_PX, is_near(pixels, true_px, tolerance_px).sum()
        lengths_px += [right_px * look[rows, columns].any() for look in looks]
    return lengths_px


def with_scout_logit(
    engine: Engine, calibration: Calibration, samples: Sequence[Sample], runner: Runner
) -> Calibration:
    *reached_px, all_px = np.sum(
        runner.map("Tuning the scout", partial(lengths_scouted, engine, calibration), samples), axis=0
    )
    enough = [least for least, px in zip(SCOUT_LOGITS, reached_px, strict=True) if px > (1 - MOST_LOST) * all_px]
    return calibration.model_copy(update={"scout_logit": max(enough, default=EVERYWHERE)})


def with_outline_logit(
    engine: AnyEngine, calibration: Calibration, samples: Sequence[Sample], runner: Runner
) -> Calibration:
    """So that masks are as wide as the labels."""
    f1 = pixel_curve(judge_all("Tuning the outlines", engine, calibration, samples, runner))[2]
    best = float(logits_of(np.array(f1.argmax() - 1)).clip(*OUTLINE_LOGITS))
    return calibration.model_copy(update={"outline_logit": round(best, 2)}) if f1.any() else calibration


def fitted_weights(judged: Sequence[Judged], prior: Array) -> Array:
    lines = [line for one in judged for line in one.candidates]
    if not lines:
        return prior
    traits, is_right = np.array([line.traits for line in lines]), np.array([line.is_right for line in lines])

    def surprise(weights: Array) -> float:
        logits = traits @ weights
        return (np.logaddexp(0, logits) - is_right * logits).sum() + PRIOR_STIFFNESS * ((weights - prior) ** 2).sum()

    return minimize(surprise, prior).x


def with_confidence(
    engine: AnyEngine, calibration: Calibration, samples: Sequence[Sample], runner: Runner
) -> Calibration:
    judged = judge_all("Tuning the confidence", engine, calibration, samples, runner)
    weights = fitted_weights(judged, np.array(calibration.weights))
    return calibration.model_copy(update={"weights": tuple(weights.round(3).tolist())})
