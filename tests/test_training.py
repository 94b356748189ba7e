import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import twin_plugin
from detection.lines.confidence import Calibration
from detection.segmentation.network import CrackNet
from detection.training import own_photos, recipe
from detection.training.examples import Example
from detection.training.losses import line_loss
from detection.training.muon import orthogonalised
from detection.training.painting import clutter
from detection.training.painting.cracks import paint_crack
from detection.training.pretrained import in_running_order, load_encoder
from detection.training.public_sets import LABELLED
from schemas.workspace import Workspace
from tests.helpers import cracktwin
from tests.pictures import concrete, cracked, labelled_folder, mask_along, save_photo


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setitem(own_photos.SHAPES, "cpu", ((4, 128),))
    return labelled_folder(tmp_path / "data", range(6))


def wall(seed):
    return np.repeat(concrete(192, 192, seed, contrast=3)[..., None], 3, 2).astype("f4"), np.zeros((192, 192), "f4")


@pytest.mark.parametrize("paint", [paint for paint, _ in clutter.UNDER_CRACKS + clutter.OVER_CRACKS])
def test_a_look_alike_shows_and_is_never_labelled(paint):
    changes = []
    for seed in range(12):
        image, target = wall(seed)
        paint(np.random.default_rng(seed), image, target)
        assert np.isfinite(image).all()
        assert not target.any()
        changes.append(np.abs(image - wall(seed)[0]).max())
    assert np.median(changes) > 5


def test_a_painted_crack_is_darker_where_it_is_labelled():
    darker = []
    for seed in range(40):
        image, target = wall(seed)
        paint_crack(np.random.default_rng(seed), image, target)
        beside = (cv2.dilate(target, np.ones((7, 7))) > 0) & (target == 0)
        darker.append(image[target > 0.9].mean() < image[beside].mean())
    assert np.mean(darker) > 0.9


@pytest.mark.parametrize("zoom", [0.5, 1, 3])
def test_a_crop_s_label_stays_on_its_crack_at_one_width(zoom):
    photo, path = cracked(300, 300, width_px=2)
    example = Example.evened(photo, cv2.dilate(mask_along(path, 300, 300), np.ones((2, 1))) // 255, 3)
    crops = [example.cut(np.random.default_rng(seed), 128, zoom) for seed in range(8)]
    dark, target = np.array([image[..., 0] < 110 for image, _ in crops]), np.array([label for _, label in crops])
    assert (target[dark] > 0.2).mean() > 0.85
    assert target.sum() < 6 * dark.sum()


def test_the_line_loss_forgives_a_label_that_is_two_pixels_off_but_not_a_false_line():
    target = torch.zeros(1, 1, 64, 64)
    target[..., 20:24] = 1
    exact, off, false = (16 * mask - 8 for mask in (target, target.roll(2, 3), target + target.roll(25, 3)))
    assert line_loss(exact, target) < line_loss(off, target) < 0.7 * line_loss(false, target)


def test_muon_evens_the_singular_values():
    values = torch.linalg.svdvals(
        orthogonalised(torch.randn(48, 16, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, 1.5, 16))
    )
    assert 0.6 < values.min() < values.max() < 1.3


def test_pretrained_tensors_are_put_in_the_order_in_which_they_run(tmp_path):
    layers = ["conv_stem", "bn1", "blocks.0.0.conv_dw", "blocks.0.0.bn1", "blocks.0.0.conv_pw", "blocks.1.0.conv_pw"]
    layers += ["blocks.1.0.conv_dw", "blocks.1.0.conv_pwl", "blocks.1.2.dw_start.bn", "blocks.1.10.pw_exp.conv"]
    names = [f"{layer}.weight" for layer in layers]
    assert in_running_order(sorted([*names, "classifier.weight"])) == names
    save_file({"conv_stem.weight": torch.ones(32, 3, 3, 3)}, tmp_path / "stem")
    load_encoder(encoder := CrackNet().encoder, tmp_path / "stem")
    assert (next(encoder.parameters()) == 1).all((0, 2, 3)).tolist() == [True, True, True, False]


def test_fine_tuning_learns_what_the_user_calls_a_crack(data, tmp_path):
    for path in (data / "images").iterdir():  # pale lines, which the shipped model leaves alone
        save_photo(path, 255 - cv2.imread(str(path)), quality=95)
    before = twin_plugin.evaluate(data, out=tmp_path / "before").scores.f1
    twin_plugin.train(data, out=tmp_path / "out", steps=100)
    unseen = labelled_folder(tmp_path / "unseen", [77])
    save_photo(unseen / "images/77.jpg", 255 - cv2.imread(str(unseen / "images/77.jpg")), quality=95)
    after = twin_plugin.evaluate(unseen, out=tmp_path / "after", model=tmp_path / "out/model.safetensors").scores.f1
    assert after > max(0.75, before + 0.1)


def test_a_stopped_training_ends_as_an_unbroken_one(data, tmp_path):
    seen = []

    def stop_once(step, done, total):
        if step == "Training":
            seen.append(done)
            if seen == [*range(12)]:
                raise KeyboardInterrupt

    options = {"steps": 13, "device": "cpu"}
    with pytest.raises(KeyboardInterrupt):
        twin_plugin.train(data, out=tmp_path / "stopped", progress=stop_once, **options)
    twin_plugin.train(data, out=tmp_path / "stopped", progress=stop_once, **options)
    twin_plugin.train(data, out=tmp_path / "whole", **options)
    assert seen == [*range(12), 11, 12, 13]
    stopped, whole = (load_file(tmp_path / name / "model.safetensors") for name in ("stopped", "whole"))
    assert all(torch.equal(stopped[name], whole[name]) for name in whole)


def test_a_trained_model_is_not_replaced_by_another(data, tmp_path):
    out = tmp_path / "out"
    twin_plugin.train(data, out=out, steps=2, from_scratch=True)
    trained = (out / "model.safetensors").read_bytes()
    for options, cause in (
        ({"steps": 2}, "another model"),
        ({"steps": 1, "from_scratch": True}, "has been trained for 2 steps"),
        ({"model": out / "model.safetensors"}, "is an input"),
        ({"steps": 0}, "trains nothing"),
    ):
        with pytest.raises(twin_plugin.InputError, match=cause):
            twin_plugin.train(data, out=out, **options)
    assert (out / "model.safetensors").read_bytes() == trained
    next(out.glob(".cracktwin/training/*")).write_bytes(b"cut off")
    with pytest.raises(twin_plugin.InputError, match="damaged"):
        twin_plugin.train(data, out=out, steps=3, from_scratch=True)


def test_a_bad_label_is_named_before_any_training(data, tmp_path):
    (data / "masks/4.png").write_bytes(b"cut off")
    done = cracktwin("train", data, "--out", tmp_path / "out")
    assert (done.returncode, "4.png is not a whole picture" in done.stderr, "Training" in done.stderr) == (
        2,
        True,
        False,
    )


def test_the_recipe_runs_from_end_to_end(shared, tmp_path, monkeypatch, runner):
    sets = {name: examples[-2:] for name, examples in recipe.read_public_sets(shared / "data").items()}
    monkeypatch.setattr(recipe, "read_public_sets", lambda _: sets)
    monkeypatch.setattr(recipe, "photos_in", lambda _: [cracked(227, 227, width_px=8)[0]])
    monkeypatch.setattr(recipe, "validation_samples", lambda _: recipe.find_samples([labelled_folder(tmp_path, [1])]))
    monkeypatch.setattr(recipe, "SHAPES", ((16, 64),))
    save_file({"conv_stem.weight": torch.linspace(-3, 3, 864).reshape(32, 3, 3, 3)}, tmp_path / "stem")
    model = recipe.make_shipped_model(
        shared / "data", lambda _: tmp_path / "stem", 6, torch.device("cpu"), Workspace(tmp_path / "out"), runner
    )
    assert 0 < (model.network.encoder[0][0].weight[0, 0, 0, 0] + 3).abs() < 0.05
    assert model.calibration != Calibration()


def test_the_shipped_model_s_sets_allow_firms():
    assert not {"deepcrack", "crackforest"} & {*LABELLED, *recipe.VALIDATION_SETS}
