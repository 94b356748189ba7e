"""Evaluation by patch: of a classifier, or of any detector on class folders."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from detection.evaluation.pictures import confusion_plot
from detection.evaluation.scores import class_scores, confusion_of
from detection.inference import AnyEngine, classifier_alone, evidence_of
from detection.labelled.classes import classes_among
from detection.labelled.sample import Sample
from detection.lines.centre_lines import cracks_in
from detection.published.patches import CLASSES, LEAST_LINE_SHARE, classes_of, labelled_areas
from schemas.arrays import Array
from schemas.errors import InputError
from schemas.evaluation import ClassEvaluation
from schemas.notes import listed
from schemas.runner import Runner
from schemas.workspace import Workspace

FOUND_LINE_SHARE = LEAST_LINE_SHARE / 2  # half way between a sound patch and a cracked one


@dataclass(frozen=True)
class Question:
    """Which of the classes each patch of this size is."""

    classes: tuple[str, ...]
    patch_px: int = 0  # pictures in class folders are not cut

    @classmethod
    def for_model(cls, engine: AnyEngine, samples: Sequence[Sample]) -> "Question":
        question, given = cls(CLASSES["presence"]), classes_among(samples)
        if classifier := classifier_alone(engine):
            question = cls(classifier.card.last.classes, classifier.card.last.settings.patch_px)
        known = f"The model tells {listed([*question.classes])}"
        if strange := next((one for one in samples if given and one.whole_class not in question.classes), None):
            raise InputError(f"{strange.photo} is of the class {strange.whole_class}. {known}: name the folders so.")
        if not given and question.classes not in CLASSES.values():
            raise InputError(f"{samples[0].label_file} is a mask. {known}, which no mask shows: give class folders.")
        return question

    def confusion(self, engine: AnyEngine, sample: Sample) -> Array:
        """A detector that outlines reads the whole photo, and its mask is classed as a label is."""
        (photo, label), task = sample.read(), "direction" if self.classes == CLASSES["direction"] else "presence"
        labelled = labelled_areas(sample, label, task, self.classes, self.patch_px)
        areas, true = [area for area, _ in labelled], np.array([number for _, number in labelled], int)
        if not areas:
            found = true
        elif classifier := classifier_alone(engine):
            found = classifier.probabilities(photo, areas).argmax(axis=1)
        else:
            evidence = evidence_of(engine, photo, cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), engine.calibration)
            found = classes_of(cracks_in(evidence, engine.calibration)[1], areas, task, FOUND_LINE_SHARE).clip(0)
        return confusion_of(true, found, len(self.classes))

    def scored(self, engine: AnyEngine, samples: Sequence[Sample], runner: Runner) -> ClassEvaluation:
        confusion = np.sum(runner.map("Scoring", lambda sample: self.confusion(engine, sample), samples), axis=0)
        if not confusion.any():
            raise InputError(f"Every patch of {samples[0].photo} and the rest is only grazed by a crack. Add photos.")
        return class_scores(confusion, self.classes, derived=samples[0].whole_class is None)


def evaluate_classes(
    engine: AnyEngine, samples: Sequence[Sample], workspace: Workspace, runner: Runner
) -> ClassEvaluation:
    evaluation = Question.for_model(engine, samples).scored(engine, samples, runner)
    for of_masks in (workspace.precision_recall, workspace.worst_cases):
        workspace.remove_own(of_masks)
    workspace.write(workspace.confusion_matrix, confusion_plot(evaluation))
    workspace.write(workspace.evaluation, evaluation.model_dump_json(indent=1).encode())
    return evaluation
