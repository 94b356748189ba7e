import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import twin_plugin
from detection.evaluation.groups import groups_of
from detection.evaluation.judging import Candidate, Judged, line_of
from detection.evaluation.scores import scores_of
from detection.training.calibrating import fitted_weights
from tests.helpers import cracktwin
from tests.pictures import concrete, labelled_folder, save_photo


def test_scores_from_counts_worked_by_hand():
    by_evidence = np.zeros((2, 256), int)
    by_evidence[:, [0, 100, 200]] = [[880, 0, 20], [10, 30, 60]]
    half = Judged(np.array([[880, 20], [40, 60]]), np.array([10, 8, 20, 10]), by_evidence, np.zeros(100), [])
    assert scores_of([half, half]).model_dump() == pytest.approx(
        {
            "precision": 0.75,
            "recall": 0.6,
            "sensitivity": 0.6,
            "f1": 2 / 3,
            "best_f1": 180 / 210,
            "iou": 0.5,
            "mean_iou": (0.5 + 880 / 940) / 2,
            "pixel_accuracy": 0.94,
            "specificity": 880 / 900,
            "line_precision": 0.8,
            "line_recall": 0.5,
            "line_f1": 0.8 / 1.3,
            "false_line_px_per_megapixel": 2000,
        },
        abs=1e-4,
    )


def test_calibration_recovers_the_chance_of_being_right():
    rng, true = np.random.default_rng(0), np.array([-1, 0.5, 2, 0, 0, 0])
    traits = np.column_stack([np.ones(3000), rng.normal(size=(3000, 5))])
    lines = [Candidate(row, 0, 1, int(rng.logistic() < row @ true)) for row in traits]
    assert fitted_weights([Judged(*[None] * 4, lines)], np.zeros(6)) == pytest.approx(true, abs=0.2)


def test_evaluate_puts_the_wrong_photo_first_and_draws_it(tmp_path):
    data = labelled_folder(tmp_path / "data", range(4))
    (data / "images/3.jpg").rename(data / "images/$x^{ 裂.jpg")
    (data / "masks/3.png").unlink()
    save_photo(data / "masks/$x^{ 裂.png", np.zeros((192, 256), np.uint8))
    done = cracktwin("evaluate", data, "--out", tmp_path / "out")
    assert (done.returncode, "Warning" in done.stderr) == (0, False)
    found = json.loads((tmp_path / "out/evaluation.json").read_text())
    assert (found["scores"]["line_precision"], found["scores"]["line_recall"]) == pytest.approx((0.75, 1), abs=0.06)
    assert found["photos"][0]["path"].endswith("裂.jpg")
    assert found["photos"][0]["scores"]["line_f1"] is None
    for name in ("precision_recall.png", "worst_cases.jpg"):
        assert np.asarray(Image.open(tmp_path / "out" / name)).std() > 5


def test_groups_are_derived_from_the_photo_and_its_label():
    def groups(grey, *cracks):
        label = np.zeros((200, 200), np.uint8)
        for row, width_px in cracks:
            label[row : row + width_px] = 1
        return groups_of(grey.clip(0, 255).astype(np.uint8), label, line_of(label))

    sharp, rough = (concrete(200, 200, contrast=contrast) for contrast in (3, 30))
    assert groups(sharp) == ()
    assert groups(sharp, (50, 4)) == ("thin",)
    assert groups(rough, (50, 12), (120, 12)) == ("wide", "multiple", "noisy")
    assert groups(cv2.GaussianBlur(rough, (0, 0), 3), (50, 4)) == ("thin", "blurred")


def test_a_sound_set_gets_no_made_up_scores(tmp_path):
    save_photo(tmp_path / "images/a.png", concrete(100, 100).astype(np.uint8))
    save_photo(tmp_path / "masks/a.png", np.zeros((100, 100), np.uint8))
    scores = twin_plugin.evaluate(tmp_path, out=tmp_path / "out").scores
    assert (scores.f1, scores.line_f1, scores.specificity, scores.false_line_px_per_megapixel) == (None, None, 1, 0)


def test_evaluate_agrees_with_an_independent_scorer_of_the_written_masks(shared, tmp_path):
    data = shared / "data/cracks/drone-formwork/val"
    twin_plugin.detect(data / "images", out=tmp_path)
    theirs = json.loads(subprocess.check_output([sys.executable, shared / "baselines/score_masks.py", tmp_path, data]))
    ours = twin_plugin.evaluate(data, out=tmp_path).scores
    assert (ours.line_f1, ours.f1) == pytest.approx((theirs["line_f1"], theirs["pixel_f1"]), abs=0.002)
    assert ours.line_f1 > 0.88


def test_real_sound_buildings_stay_clean(shared, tmp_path):
    scores = twin_plugin.evaluate(shared / "data/cracks/no-cracks-buildings/val", out=tmp_path).scores
    assert scores.false_line_px_per_megapixel <= 20
    facade = shared / "data/field-files/single-photos/dji-mavic-2-enterprise-facade.jpg"
    twin_plugin.detect(facade, out=tmp_path)
    assert not cv2.imread(str(tmp_path / f"masks/{facade.name}.png")).any()
