"""How the shipped weights are made: rounds of training, between which the teacher labels and the network mines."""

import math
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch

from detection.evaluation.hardships import HARDSHIPS
from detection.labelled.finding import find_samples
from detection.labelled.sample import Sample
from detection.lines.confidence import Calibration
from detection.segmentation.engine import Engine
from detection.segmentation.model import Model
from detection.training.batches import Batches, Shapes
from detection.training.calibrating import with_confidence, with_scout_logit
from detection.training.distilling import Classroom
from detection.training.examples import Example
from detection.training.learner import Learner
from detection.training.loop import train
from detection.training.pretrained import EFFICIENTNET, MOBILENET, load_encoder
from detection.training.public_sets import (
    BUILDINGS,
    CONCRETE,
    OTHER_SCENES,
    SELF_LABELLED,
    PublicMix,
    photos_in,
    read_public_sets,
)
from detection.training.self_labelling import self_labelled, with_hard_spots, without_cracked
from schemas.runner import Progress, Runner
from schemas.workspace import Workspace

# Small crops give variety; large ones teach the network how the middle of a photo looks, far from any border.
SHAPES: Shapes = ((32, 256), (32, 256), (10, 448))
ROUND_STEPS = (4_100, 14_500)
VALIDATION_SETS = ("drone-formwork", "sdnet-walls", "masonry", "concrete-road", "no-cracks-buildings")

Sets = dict[str, list[Example]]


def enriched(room: Classroom, sets: Sets, data: Path) -> Sets:
    found = {
        SELF_LABELLED: self_labelled(room.teacher, photos_in(data / "crack-patches/metu/train/cracked")),
        CONCRETE: without_cracked(room.teacher, sets[CONCRETE]),
        **{name: [with_hard_spots(room.network, scene) for scene in sets[name]] for name in (BUILDINGS, OTHER_SCENES)},
    }
    return sets | {name: examples for name, examples in found.items() if examples}


def train_round(
    room: Classroom, sets: Sets, number: int, steps: int, workspace: Workspace, device: torch.device, progress: Progress
) -> None:
    learner = Learner(room, room.rates, Classroom.loss, device, "adamw")
    checkpoint = workspace.result("rounds", f"{number}-{steps}", ".pt")
    train(learner, Batches(PublicMix(sets), SHAPES, seed=number), steps, workspace, checkpoint, progress)


def validation_samples(data: Path) -> list[Sample]:
    plain = {name: find_samples([data / "cracks" / name / "val"]) for name in VALIDATION_SETS}
    harder = [hardship(sample) for hardship in HARDSHIPS.values() for sample in plain["drone-formwork"]]
    return [sample for samples in plain.values() for sample in samples] + harder


def calibrated_model(room: Classroom, data: Path, device: torch.device, runner: Runner) -> Model:
    model, samples = Model(room.network, room.scout, Calibration()), validation_samples(data)
    engine = Engine(deepcopy(model), device)
    for tuned in (with_confidence, with_scout_logit):
        model.calibration = tuned(engine, model.calibration, samples, runner)
    return model


def make_shipped_model(
    data: Path, fetch: Callable[[str], Path], steps: int, device: torch.device, workspace: Workspace, runner: Runner
) -> Model:
    """`fetch` gives the file of a pretrained encoder. A round that is finished is only loaded."""
    torch.manual_seed(0)
    room, sets = Classroom(), read_public_sets(data)
    load_encoder(room.network.encoder, fetch(MOBILENET))
    load_encoder(room.teacher.encoder, fetch(EFFICIENTNET))
    for number, share in enumerate(np.divide(ROUND_STEPS, sum(ROUND_STEPS)), start=1):
        mix = sets if number == 1 else enriched(room, sets, data)
        train_round(room, mix, number, math.ceil(share * steps), workspace, device, runner.progress)
    return calibrated_model(room, data, device, runner)
