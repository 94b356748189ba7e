import json
import pickle
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

import twin_plugin
from detection.evaluation.judging import is_near
from detection.inference import SHIPPED_WEIGHTS, Detector, engine_of, followed
from detection.lines.centre_lines import cracks_in
from detection.segmentation import engine as engines
from detection.segmentation.engine import Engine, Portions
from detection.segmentation.files import DETECTOR_FORMAT as FORMAT
from detection.segmentation.model import read_model
from detection.segmentation.windows import cut, windows_over
from detection.training.painting import obstacles, surfaces
from tests.pictures import concrete, cracked, save_photo, with_line


def grey_of(photo):
    return cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)


def found_in(photo):
    detector = Detector.open(device="cpu")
    return cracks_in(detector.evidence(photo, grey_of(photo)), detector.calibration)[0]


def new_engine():
    return Engine(read_model(SHIPPED_WEIGHTS), torch.device("cpu"))


@given(st.integers(1, 35), st.integers(1, 35), st.floats(0, 0.3), st.booleans())
def test_windows_lie_in_the_photo_and_their_cores_cover_what_is_wanted(rows, columns, share, is_obvious):
    wanted = np.random.default_rng(rows).random((2 * rows, 2 * columns)) < share**2
    covered = np.zeros_like(wanted)
    for window, core in windows_over(wanted, wanted & is_obvious, (8, 16, 24)):
        assert wanted[window].shape == tuple(side.stop - side.start for side in window)
        assert all(side % 2 == 0 and side <= 24 for side in wanted[window].shape)
        covered[core] = True
    assert covered[wanted].all()


@given(st.integers(1, 70), st.integers(0, 69), st.integers(1, 40))
def test_a_cut_beyond_the_edge_is_mirrored(side, start, beyond):
    image, start = np.random.default_rng(side).integers(255, size=(side, side), dtype=np.uint8), start % side
    area = np.s_[start : side + beyond, 0 : side + beyond]
    assert np.array_equal(cut(image, area), np.pad(image, (0, beyond), "symmetric")[area])


@pytest.mark.parametrize("size", [(1, 1), (7, 300), (33, 65)])
def test_any_size(size):
    photo, engine = np.zeros((*size, 3), np.uint8), engine_of(Detector.open())
    everywhere = np.ones(engine.scout(grey_of(photo)).shape, bool)
    assert followed(engine, photo, everywhere, everywhere).shape == size


def test_the_scout_s_tiles_leave_no_seams():
    grey, engine = grey_of(cracked(700, 900)[0]), new_engine()
    whole, tiled = engine.scout_tiles(grey, 1024), engine.scout_tiles(grey, 256)
    assert (tiled[whole > 3] > 1).mean() > 0.98
    assert (tiled[whole < -2] < 1).all()


def test_a_crack_is_followed_from_a_single_cell():
    (photo, path), engine = cracked(600, 1500), new_engine()
    wanted = np.zeros(engine.scout(grey_of(photo)).shape, bool)
    wanted[int(path[700, 1]) // 16, int(path[700, 0]) // 16] = True
    columns, rows = path.astype(int).T
    assert (followed(engine, photo, wanted, wanted)[rows, columns] > 128).mean() > 0.98


def test_a_hairline_in_48_megapixels_is_one_line():
    photo = np.tile(with_line(concrete(1000, 1000, contrast=3), [(0, 0), (0, 1)], 0), (6, 8, 1))
    path = cracked(2000, 3000)[1]
    photo[2000:4000, 3000:6000] = with_line(photo[2000:4000, 3000:6000, 0], path, 0.3)
    [trace] = found_in(photo)
    assert is_near(path + np.array([3000, 2000]), np.vstack(trace.branches), 3).mean() > 0.97


def test_a_crack_100_pixels_wide_is_one_line(tmp_path):
    photo, path = cracked(1000, 1600, width_px=100)
    [crack] = twin_plugin.detect(save_photo(tmp_path / "a.png", photo), out=tmp_path / "out").photos[0].cracks
    [branch] = crack.branches
    assert is_near(path[100:-100], np.array(branch.points_px), 15).mean() > 0.95
    assert np.nanquantile(np.array(branch.width_px, float), [0.05, 0.95]) == pytest.approx([100, 100], rel=0.15)


def test_sky_and_twigs_yield_nothing():
    rng, image, target = np.random.default_rng(0), np.zeros((768, 768, 3), "f4"), np.zeros((768, 768), "f4")
    for paint in (surfaces.paint_sky, *[obstacles.paint_twigs] * 4, obstacles.paint_cable):
        paint(rng, image, target)
    assert found_in(image.clip(0, 255).astype(np.uint8)) == []


def test_bfloat16_draws_the_same_masks(monkeypatch):
    windows = [cracked(192, 256, width_px=0.4)[0]]
    monkeypatch.setattr(engines, "inference_format", lambda _: torch.float32)
    [full] = new_engine().outline(windows)
    monkeypatch.setattr(engines, "inference_format", lambda _: torch.bfloat16)
    [half] = new_engine().outline(windows)
    assert ((full > 128) & (half > 128)).sum() > 0.95 * ((full > 128) | (half > 128)).sum() > 500


def test_batches_shrink_until_they_fit_and_then_the_remedy_is_named():
    windows, engine = [cracked(64, 64, seed)[0] for seed in range(5)], new_engine()
    expected, engine.portions, room = list(engine.outline(windows)), Portions(1024, (4,), 16), [2]

    def refuse_large(_, inputs):
        if len(inputs[0]) > room[0]:
            raise torch.OutOfMemoryError

    engine.model.network.register_forward_pre_hook(refuse_large)
    assert np.abs(np.array(list(engine.outline(windows)), int) - expected).max() <= 3
    room[0] = 0
    with pytest.raises(twin_plugin.InputError, match="--device cpu"):
        list(engine.outline(windows))


def test_the_shipped_model_is_small_and_always_stored_alike():
    assert {read_model(SHIPPED_WEIGHTS).stored() for _ in range(8)} == {SHIPPED_WEIGHTS.read_bytes()}
    assert SHIPPED_WEIGHTS.stat().st_size < 10_000_000


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_model_file_that_is_none_is_refused_and_never_run(tmp_path):
    model, path = read_model(SHIPPED_WEIGHTS), tmp_path / "m.safetensors"
    tensors, stated = load_file(SHIPPED_WEIGHTS), {FORMAT: model.calibration.model_dump_json()}
    spoilt = {**tensors, "network.head.bias": torch.full((4,), torch.nan)}
    for write, cause in (
        (lambda: path.write_bytes(pickle.dumps(Trap(tmp_path / "sprung"))), "not a whole"),
        (lambda: path.write_bytes(SHIPPED_WEIGHTS.read_bytes()[:100_000]), "not a whole"),
        (lambda: save_file({"other": torch.zeros(1)}, path, stated), "not a whole"),
        (lambda: save_file(tensors, path, {FORMAT: json.dumps({"weights": [1]})}), "not a whole"),
        (lambda: save_file(tensors, path, {"cracktwin_detector_2": "{}"}), "later CrackTwin"),
        (lambda: save_file(spoilt, path, stated), "not numbers"),
    ):
        write()
        with pytest.raises(twin_plugin.InputError, match=cause):
            Detector.open(path)
    assert not (tmp_path / "sprung").exists()


def test_the_2d_jobs_load_no_3d_library_and_no_extra():
    script = (
        "import sys, twin_plugin.jobs.detecting, twin_plugin.jobs.training\n"
        "sys.exit(bool({'pycolmap', 'open3d', 'ifcopenshell', 'timm', 'torchvision', 'sklearn'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
