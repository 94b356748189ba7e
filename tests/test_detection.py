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
from tests.pictures import concrete, cracked, save_photo, with_line


def line_at(angle, half_px):
    return 150 + np.outer(np.linspace(-half_px, half_px, 40), (np.cos(angle), np.sin(angle)))


@given(st.floats(np.log(0.5), np.log(60)).map(np.exp), st.floats(0, np.pi), st.floats(0.5, 1.2))
def test_widths_are_right_from_hairline_to_gap_whatever_the_blur(true_px, angle, blur_px):
    photo = with_line(concrete(300, 300, contrast=3), line_at(angle, 220), true_px, blur_px=blur_px)
    width_px, sigma_px = detection.measure_widths(photo, line_at(angle, 40) + 1)
    assert np.isfinite(width_px).mean() > 0.9
    assert np.nanmedian(width_px) == pytest.approx(true_px, abs=0.15, rel=0.12)
    assert (np.abs(width_px - true_px) < 1.96 * sigma_px).mean() > 0.9


def test_no_width_where_there_is_nothing_to_measure():
    sound, line_px = with_line(concrete(300, 300), line_at(0, 1), 0), line_at(1, 100)
    assert np.isnan(detection.measure_widths(sound, line_px)[0]).mean() > 0.85
    assert np.isnan(detection.measure_widths(with_line(concrete(300, 300), line_px, 2), line_px + 900)[0]).all()
    stained = with_line(concrete(300, 300, contrast=2), line_at(1, 220), 11, depth=0.2)
    assert np.isnan(detection.measure_widths(stained, line_px)[0]).all()
    with pytest.raises(ValueError, match="centreline_px"):
        detection.measure_widths(sound, np.zeros(3))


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
