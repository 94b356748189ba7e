import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import Base
from scipy.spatial import KDTree

import detection
import twin_plugin
from detection.lines.blur import blur_of
from detection.lines.visibility import at_points, finest_px_of
from tests.pictures import concrete, cracked, save_photo, with_line


def line_at(angle, half_px):
    return 150 + np.outer(np.linspace(-half_px, half_px, 40), (np.cos(angle), np.sin(angle)))


@given(st.floats(np.log(0.5), np.log(60)).map(np.exp), st.floats(0, np.pi), st.floats(0.5, 1.2))
def test_widths_are_right_from_hairline_to_gap_whatever_the_blur(true_px, angle, blur_px):
    photo = with_line(concrete(300, 300, contrast=3), line_at(angle, 220), true_px, blur_px=blur_px)
    width_px, sigma_px = detection.measure_widths(photo, line_at(angle, 40) + 1)
    assert np.isfinite(width_px).mean() > 0.9
    assert np.nanmedian(width_px) == pytest.approx(true_px, abs=0.08 + 0.1 * true_px)  # real cracks are paler
    assert (np.abs(width_px - true_px) < 1.96 * sigma_px).mean() > 0.9


def test_no_width_where_there_is_nothing_to_measure():
    sound, line_px = with_line(concrete(300, 300), line_at(0, 1), 0), line_at(1, 100)
    assert np.isnan(detection.measure_widths(sound, line_px)[0]).mean() > 0.85
    assert np.isnan(detection.measure_widths(with_line(concrete(300, 300), line_px, 2), line_px + 900)[0]).all()
    stained = with_line(concrete(300, 300, contrast=2), line_at(1, 220), 11, depth=0.2)
    assert np.isnan(detection.measure_widths(stained, line_px)[0]).all()
    with pytest.raises(ValueError, match="centreline_px"):
        detection.measure_widths(sound, np.zeros(3))


@pytest.mark.parametrize("hardship", ["sharpened", "compressed", "chipped", "unevenly lit", "slanted"])
@pytest.mark.parametrize("true_px", [0.6, 1.5, 4.0])
def test_widths_survive_what_cameras_and_concrete_do(hardship, true_px):
    rng, line_px = np.random.default_rng(0), line_at(1.2, 140)
    grey = concrete(300, 300, contrast=3)
    if hardship == "chipped":
        for chip in line_at(1.2, 100)[::3] + np.outer(rng.choice([-1, 1], 14), (0.5 + true_px / 2, 0)):
            grey = with_line(grey, [chip, chip + np.array([1, 3])], 1.2, depth=0.25)[..., 0]
    photo = with_line(grey, line_px, true_px, depth=0.82)
    if hardship == "sharpened":
        photo = cv2.addWeighted(photo, 1.6, cv2.GaussianBlur(photo, (0, 0), 1), -0.6, 0)
    elif hardship == "compressed":
        photo = cv2.imdecode(cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, 50])[1], cv2.IMREAD_COLOR)
    elif hardship == "unevenly lit":
        photo = (photo * np.interp(np.arange(300), (120, 180), (0.35, 1))[:, None]).astype(np.uint8)
    along_px = line_at(1.2, 100)
    if hardship == "slanted":  # seen from 60 degrees aside
        photo, along_px = cv2.resize(photo, (150, 300), interpolation=cv2.INTER_AREA), along_px * (0.5, 1)
        true_px *= 0.5 / np.hypot(0.5 * np.cos(1.2), np.sin(1.2))
    width_px, sigma_px = detection.measure_widths(photo, along_px)
    measured = np.isfinite(width_px)
    assert measured.mean() > (0.9 if true_px > 1 else 0.5)
    assert np.abs(width_px - true_px)[measured].mean() < 0.2 + 0.04 * true_px
    assert (np.abs(width_px - true_px) < 1.96 * sigma_px)[measured].mean() > 0.9


def test_rough_dark_soft_and_burnt_places_state_wider_cracks():
    grey = np.hstack([concrete(200, 200, contrast=2), concrete(200, 200, contrast=25), np.full((200, 200), 255)])
    grey = np.hstack([grey, concrete(200, 200, contrast=2) / 20]).clip(0, 255).astype(np.uint8)
    places_px, size_px = np.array([(x, 100) for x in (100, 300, 500, 700)]), np.array([800, 200])
    smooth, rough, burnt, dark = at_points(finest_px_of(grey, 1.2), size_px, places_px)
    assert smooth < 0.7 < 1.3 < min(rough, dark)
    assert np.isnan(burnt)
    assert at_points(finest_px_of(grey, 2.6), size_px, places_px)[0] == pytest.approx(4 * smooth)


def test_a_smeared_photo_is_told_from_a_sharp_one():
    sharp = (concrete(400, 400) + concrete(50, 50, seed=1).repeat(8, 0).repeat(8, 1) - 160).astype(np.uint8)
    assert blur_of(cv2.blur(sharp, (13, 1))) > 1.3 * blur_of(sharp)
    assert blur_of(np.full((400, 400), 90, np.uint8)) is None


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
