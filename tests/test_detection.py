import json

import cv2
import numpy as np
import pytest
import torch
from detection.training.crops import LABELLED_SHARES
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import Base
from scipy.spatial import KDTree

import detection
import twin_plugin
from detection.drawing import crack_path
from detection.lines.blur import blur_of
from detection.lines.centre_lines import centre_lines, crack_mask
from detection.segmentation import inference
from detection.segmentation.inference import SHIPPED_WEIGHTS, Detector
from detection.training.loop import train
from schemas.polylines import length_of
from tests.pictures import concrete, save_photo, with_line


def cracked(height, width):
    path = crack_path(np.random.default_rng(1), np.array([20.0, height / 3]), 0.3, width, 0.4, 2)
    return with_line(concrete(height, width), path, 1.5), path


def line_at(angle, half_px):
    return 150 + np.outer(np.linspace(-half_px, half_px, 40), (np.cos(angle), np.sin(angle)))


@given(st.floats(np.log(0.5), np.log(60)).map(np.exp), st.floats(0, np.pi), st.floats(0.5, 1.2))
def test_widths_are_right_from_hairline_to_gap_whatever_the_blur(true_px, angle, blur_px):
    photo = with_line(concrete(300, 300, contrast=3), line_at(angle, 220), true_px, blur_px=blur_px)
    width_px, sigma_px = detection.measure_widths(photo, line_at(angle, 40) + 1)
    assert np.isfinite(width_px).mean() > 0.9
    assert np.nanmedian(width_px) == pytest.approx(true_px, abs=0.12, rel=0.06)
    assert (np.abs(width_px - true_px) < 1.96 * sigma_px).mean() > 0.9


def test_no_width_where_there_is_nothing_to_measure():
    sound, line_px = with_line(concrete(300, 300), line_at(0, 1), 0), line_at(1, 100)
    assert np.isnan(detection.measure_widths(sound, line_px)[0]).mean() > 0.9
    assert np.isnan(detection.measure_widths(with_line(concrete(300, 300), line_px, 2), line_px + 900)[0]).all()
    stained = with_line(concrete(300, 300, contrast=2), line_at(1, 220), 11, depth=0.2)
    assert np.isnan(detection.measure_widths(stained, line_px)[0]).all()
    with pytest.raises(ValueError, match="centreline_px"):
        detection.measure_widths(sound, np.zeros(3))


def test_a_fork_is_one_crack_of_three_branches_and_a_speck_is_none():
    probability = np.zeros((200, 200), np.uint8)
    for end in ((100, 190), (30, 20), (170, 20)):
        cv2.line(probability, (100, 100), end, 255, 5)
    cv2.circle(probability, (20, 170), 4, 255, -1)
    cv2.line(probability, (180, 100), (180, 190), 130, 5)  # never sure enough
    [branches] = centre_lines(crack_mask(probability))
    assert sorted(map(length_of, branches)) == pytest.approx([90, 106, 106], abs=5)
    ends = [tuple(branch[end]) for branch in branches for end in (0, -1)]
    assert max(map(ends.count, ends)) == 3


def test_a_crack_inside_a_ring_of_cracks_is_kept():
    probability = cv2.line(
        cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 80, 255, 5), (60, 100), (140, 100), 255, 5
    )
    lengths = sorted(sum(map(length_of, crack)) for crack in centre_lines(crack_mask(probability)))
    assert lengths == pytest.approx([80, 2 * np.pi * 80], rel=0.06)


def test_a_smeared_photo_is_told_from_a_sharp_one():
    sharp = (concrete(400, 400) + concrete(50, 50, seed=1).repeat(8, 0).repeat(8, 1) - 160).astype(np.uint8)
    assert blur_of(cv2.blur(sharp, (13, 1))) > 1.3 * blur_of(sharp)
    assert blur_of(np.full((400, 400), 90, np.uint8)) is None


@pytest.mark.parametrize("size", [(1, 1), (7, 300), (33, 65)])
def test_any_size(size):
    assert Detector.open().probability(np.zeros((*size, 3), np.uint8)).shape == size


def test_tiles_leave_no_seams(monkeypatch):
    photo, detector = cracked(700, 900)[0], Detector.open(device="cpu")
    whole = detector.probability(photo).astype(int)
    monkeypatch.setattr(inference, "TILE_PX", 256)
    assert whole.max() > 200
    assert np.abs(detector.probability(photo) - whole).max() <= 0.02 * 255


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_the_gpu_agrees_with_the_cpu():
    on_cpu, on_gpu = (Detector.open(device=name).probability(cracked(700, 900)[0]) for name in ("cpu", "cuda"))
    assert np.abs(on_gpu.astype(int) - on_cpu).max() <= 5


def test_detect_works_on_the_photo_as_it_is_displayed(tmp_path):
    photo, path_px = cracked(300, 400)
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    save_photo(tmp_path / "in/a/b.JPG", np.rot90(photo), exif=exif, quality=95)
    save_photo(tmp_path / "in/sound.png", concrete(300, 400).astype(np.uint8))
    twin_plugin.detect(tmp_path / "in", out=tmp_path / "out", mm_per_px=0.5)
    assert cv2.imread(str(tmp_path / "out/masks/a/b.JPG.png"), 0).shape == (300, 400)
    assert (tmp_path / "out/overlays/a/b.JPG.jpg").exists()
    turned, sound = json.loads((tmp_path / "out/detections.json").read_text())["photos"]
    assert sound["cracks"] == []
    [[branch]] = [crack["branches"] for crack in turned["cracks"]]
    assert np.median(KDTree(path_px).query(branch["points_px"])[0]) < 0.6
    assert np.nanmedian(np.array(branch["width_mm"], float)) == pytest.approx(0.75, abs=0.12)


def test_a_changed_photo_is_done_again(tmp_path):
    for pixels, count in ((cracked(300, 400)[0], 1), (concrete(300, 400).astype(np.uint8), 0)):
        found = twin_plugin.detect(save_photo(tmp_path / "a.png", pixels), out=tmp_path / "out")
        assert len(found.photos[0].cracks) == count
        assert (tmp_path / "out/overlays/a.png.jpg").exists() == bool(count)


def test_training_resumes_and_writes_weights_that_load(tmp_path):
    asked = []

    def batch(step):
        asked.append(step)
        return torch.rand(2, 3, 64, 64), torch.zeros(2, 1, 64, 64)

    digests = {Detector.open(train(batch, tmp_path, steps, torch.device("cpu"))).digest for steps in (2, 4)}
    assert (asked, len(digests)) == ([0, 1, 2, 3], 2)


def test_the_shipped_weights_are_small_and_their_sets_allow_firms():
    assert SHIPPED_WEIGHTS.stat().st_size < 10_000_000
    assert not {"deepcrack", "crackforest"} & set(LABELLED_SHARES)
