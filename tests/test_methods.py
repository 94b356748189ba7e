"""The published methods through `train`, `evaluate`, `detect` and `inspect`."""

import json
import sys

import cv2
import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from typer.testing import CliRunner

import twin_plugin
from detection.heat_maps import Watcher
from detection.inference import SHIPPED_WEIGHTS
from detection.labelled.splits import split
from schemas.training import Training
from tests.pictures import concrete, cracked, labelled_folder, mask_along, save_photo, with_line
from twin_plugin import InputError
from twin_plugin.cli.commands import app

SMALL = {"patch_px": 32, "rate": 1e-3, "batch": 8, "device": "cpu"}
CLASSIFIER = SMALL | {"model": "shallow-resnet", "input_px": 32, "steps": 50}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return labelled_folder(tmp_path_factory.mktemp("data"), range(4), (96, 128))


@pytest.fixture(scope="module")
def classifier(data, tmp_path_factory):
    twin_plugin.train(data, out=(out := tmp_path_factory.mktemp("classifier")), **CLASSIFIER)
    return out / "model.safetensors"


@pytest.fixture(scope="module")
def cascade(data, classifier, tmp_path_factory):
    options = SMALL | {"batch": 2, "rate": 3e-4, "steps": 50}
    twin_plugin.train(
        data, out=(out := tmp_path_factory.mktemp("cascade")), model="unet-3x32", classifier=classifier, **options
    )
    return out / "model.safetensors"


def class_folders(folder, seeds):
    lines = {"Negative": [[-9, -9], [-8, -8]], "=across": [[0, 20], [40, 20]], "down": [[20, 0], [20, 40]]}
    for name, line in lines.items():
        for seed in seeds:
            save_photo(folder / name / f"{seed}.png", with_line(concrete(40, 40, seed), np.add(line, seed % 5), 3))
    return folder


def command(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)])


def test_a_classifier_gives_a_grid_and_a_confusion_matrix(classifier, tmp_path):
    photo, path = cracked(110, 200, seed=9)
    save_photo(tmp_path / "wall.png", photo)
    [found] = twin_plugin.detect(tmp_path / "wall.png", out=tmp_path, model=classifier).photos
    assert (found.cracks, len(found.patches), found.patches[-1].box_px) == ([], 4 * 7, (168, 78, 200, 110))
    mask, label = cv2.imread(str(tmp_path / "masks/wall.png.png"))[..., 0] > 0, mask_along(path, 110, 200) > 0
    assert mask[label].mean() > 0.8 > 0.5 > mask.mean()
    assert (tmp_path / "overlays/wall.png.jpg").exists()
    done = command("evaluate", labelled_folder(tmp_path / "set", [9]), "--out", tmp_path / "out", "--model", classifier)
    scores = json.loads((tmp_path / "out/evaluation.json").read_text())
    (_, false), (missed, right) = scores["confusion"]
    assert scores["f1"] == pytest.approx(2 * right / (2 * right + false + missed), abs=1e-4)
    assert scores["f1"] > 0.85
    assert "derived from masks" in done.stdout
    assert (tmp_path / "out/confusion_matrix.png").exists()


def test_inspect_says_why_a_classifier_will_not_do(classifier, data, tmp_path):
    done = command("inspect", data / "images", "--out", tmp_path, "--model", classifier)
    assert (done.exit_code, "not where a crack runs" in done.stderr) == (2, True)


def test_a_cascade_outlines_and_measures_only_what_its_classifier_passes(cascade, tmp_path):
    unseen = labelled_folder(tmp_path / "set", [9], (100, 150))
    evaluation = twin_plugin.evaluate(unseen, out=tmp_path / "scores", model=cascade)
    assert (evaluation.scores.line_f1 > 0.85, "thin" in evaluation.groups) == (True, True)
    [found] = twin_plugin.detect(unseen / "images", out=tmp_path / "found", model=cascade).photos
    widths_px = [width for crack in found.cracks for branch in crack.branches for width in branch.width_px if width]
    assert np.median(widths_px) == pytest.approx(1.5, abs=0.5)
    tensors = load_file(cascade)
    tensors["classifier.classifier.4.bias"][0] = 1000
    save_file(tensors, tmp_path / "shut.safetensors", safe_open(cascade, "pt").metadata())
    assert (
        not twin_plugin.detect(unseen / "images", out=tmp_path / "shut", model=tmp_path / "shut.safetensors")
        .photos[0]
        .cracks
    )


def test_the_cascade_by_name_trains_both_parts(data, tmp_path):
    options = ("--steps", 1, "--batch", 2, "--patch-px", 32, "--input-px", 32, "--loss", "tversky")
    done = command("train", data, "--out", tmp_path, "--model", "cascade", *options)
    assert (done.exit_code, "still improving" in done.stdout) == (0, True)
    card = json.loads(*safe_open(tmp_path / "model.safetensors", "pt").metadata().values())
    parts = [(card[part]["method"], card[part]["settings"]["loss"]) for part in ("classifier", "segmenter")]
    assert parts == [("mobilenet", "cost-sensitive"), ("unet-4x32", "tversky")]


def test_heat_lies_on_the_crack(classifier, cascade, tmp_path):
    photo, path = cracked(128, 192, seed=9)
    near = cv2.dilate(mask_along(path, 128, 192), np.ones((21, 21))) > 0
    for weights in (classifier, cascade, SHIPPED_WEIGHTS):
        heat = Watcher.open(weights, torch.device("cpu")).heat(photo)
        assert heat[near].mean() > max(0.05, 5 * heat[~near].mean())
    twin_plugin.detect(save_photo(tmp_path / "a.png", photo), out=tmp_path / "out", heat_maps=True)
    assert cv2.imread(str(tmp_path / "out/heat_maps/a.png.jpg")).shape == photo.shape
    twin_plugin.detect(tmp_path / "a.png", out=tmp_path / "out", model=classifier)
    assert not (tmp_path / "out/heat_maps").exists()  # they were another model's


def test_any_classes_are_learnt_from_folders_and_cross_validated(classifier, data, tmp_path):
    folders, options = class_folders(tmp_path / "set", range(8)), CLASSIFIER | {"patch_px": None, "steps": 30}
    folds = twin_plugin.train(folders, out=tmp_path / "out", folds=2, **options | {"loss": "cross-entropy"})
    own = [json.loads((tmp_path / f"out/fold-{number}/evaluation.json").read_text()) for number in (1, 2)]
    assert [one["name"] for one in own[0]["classes"]] == ["sound", "=across", "down"]
    assert sum(np.sum(one["confusion"]) for one in own) == 24
    assert folds.mean == pytest.approx((own[0]["f1"] + own[1]["f1"]) / 2, abs=1e-4)
    assert folds.mean > 0.8
    model = tmp_path / "out/fold-1/model.safetensors"
    [found] = twin_plugin.detect(folders / "down/1.png", out=tmp_path / "found", model=model).photos
    assert [(patch.box_px, patch.kind) for patch in found.patches] == [((0, 0, 40, 40), "down")]
    for labelled, other, cause in ((data, model, "which no mask shows"), (folders, classifier, "of the class =across")):
        with pytest.raises(InputError, match=cause):
            twin_plugin.evaluate(labelled, out=tmp_path / "scores", model=other)
    with pytest.raises(InputError, match="has no mask"):
        twin_plugin.train(folders, out=tmp_path / "tuned")


def test_the_default_detector_is_scored_on_class_folders(tmp_path):
    for seed in range(3):
        save_photo(tmp_path / f"Positive/{seed}.png", cracked(160, 160, seed)[0])
        save_photo(tmp_path / f"Non-cracked/{seed}.png", concrete(160, 160, seed).astype(np.uint8))
    (tmp_path / "Positive/2.png").rename(tmp_path / "Non-cracked/misfiled.png")
    assert twin_plugin.evaluate(tmp_path, out=tmp_path / ".out").confusion == [[3, 1], [0, 2]]


def test_a_forest_is_stored_as_numbers_and_runs(tmp_path):
    options = {"model": "mobilenet-forest", "from_scratch": True, "input_px": 32, "batch": 50, "steps": 3}
    twin_plugin.train(class_folders(tmp_path / "set", range(10)), out=tmp_path, **options)
    model, unseen = tmp_path / "model.safetensors", class_folders(tmp_path / "unseen", range(10, 14))
    assert twin_plugin.evaluate(unseen, out=tmp_path / "scores", model=model).f1 > 0.8
    assert Watcher.open(model, torch.device("cpu")).heat(cv2.imread(str(unseen / "down/10.png"))).max() > 0.5


def test_minutes_end_a_run_and_more_steps_go_on_from_it(data, tmp_path):
    def steps(**budget):
        twin_plugin.train(data, out=tmp_path, **CLASSIFIER | budget)
        return [
            one.spent.steps for one in Training.model_validate_json((tmp_path / "training.json").read_bytes()).checks
        ]

    assert steps(minutes=1e-6) == [1]
    assert steps(steps=3) == [1, 2, 3]
    with pytest.raises(InputError, match="with other settings"):
        steps(steps=4, rate=0.1)


def test_a_stopped_run_can_be_finished_with_the_steps_that_it_has(data, tmp_path):
    def stop(step, done, total):
        if (step, done) == ("Training", 2):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        twin_plugin.train(data, out=tmp_path, progress=stop, **CLASSIFIER)
    twin_plugin.train(data, out=tmp_path, **CLASSIFIER | {"minutes": 1e-6})
    assert json.loads((tmp_path / "training.json").read_text())["kept_step"] == 2


def test_every_class_is_among_the_held_out_pictures(tmp_path):
    training, validation = split([class_folders(tmp_path, range(2))], [], [])
    assert [sorted(one.whole_class for one in part) for part in (training, validation)] == [
        ["=across", "down", "sound"]
    ] * 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "unet"}, "one of cascade, mobilenet"),
        ({"loss": "dice"}, "--loss is for the published methods"),
        ({"model": "mobilenet", "loss": "dice"}, "compares masks"),
        ({"model": "mobilenet", "batch": 1}, "--batch 1 cannot be used"),
        ({"model": "mobilenet", "minutes": 0}, "is no time"),
        ({"model": "mobilenet", "backbone": "x"}, "--backbone has no meaning"),
        ({"model": "mobilenet", "folds": 5}, "needs as many photos"),
        ({"model": "mobilenet"}, "shows sound wall"),
        ({"model": "unet-3x32", "patch_px": 100}, "multiple of 16"),
        ({"model": "unet-3x32", "classifier": SHIPPED_WEIGHTS}, "cannot pick the patches"),
        (CLASSIFIER | {"optimizer": "sgd", "rate": 1e30, "steps": 3}, "diverged"),
    ],
)
def test_options_that_cannot_work_are_named(data, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        twin_plugin.train(data, out=tmp_path, **options)


def test_a_missing_extra_or_missing_weights_name_the_remedy(data, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "timm", None)
    with pytest.raises(InputError, match=r"needs timm.*\[methods\]"):
        twin_plugin.train(data, out=tmp_path, model="vgg16-dense", patch_px=32)
    with pytest.raises(InputError, match="cracktwin train DATA --model vgg16 "):
        twin_plugin.detect(data / "images", out=tmp_path, model="vgg16")


def test_a_model_file_that_misstates_its_network_is_refused(classifier, data, tmp_path):
    [(key, card)] = safe_open(classifier, "pt").metadata().items()
    for number, (true, false) in enumerate(
        [("shallow-resnet", "vgg99"), ("shallow-resnet", "unet-3x32"), (":32}", ":1024}")]
    ):
        save_file(load_file(classifier), path := tmp_path / f"{number}.safetensors", {key: card.replace(true, false)})
        with pytest.raises(InputError, match="not a whole CrackTwin model"):
            twin_plugin.detect(data / "images", out=tmp_path / "out", model=path)
