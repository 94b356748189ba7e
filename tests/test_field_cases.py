"""Faults that users met in other tools. Those that are not tested here are listed with the tests that hold them."""

import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import twin_plugin
from detection.training.painting import clutter
from tests.pictures import concrete, cracked, save_photo
from tests.test_segmentation import found_in

ELSEWHERE = {
    "mixed EXIF orientations": ("test_turned_photos_with_no_metadata", "test_odd_names_and_turned_photos"),
    "zoom, two cameras, resized photos": ("test_a_zoom_a_second_camera", "test_the_factory_calibration_follows"),
    "no focal length": ("test_a_zoom_a_second_camera_and_no_focal_length", "test_a_church_front_with_no_exif"),
    "thermal, system, cut-off and doubled files": ("test_unusable_files_are_listed", "test_real_cameras"),
    "formats, and one name in two folders": ("test_sixteen_bits", "test_real_cameras", "test_names_start_below"),
    "spaces and other scripts in paths": ("test_odd_names_and_turned_photos",),
    "one strip along a flat wall": ("test_one_straight_strip_along_a_flat_wall_gives_no_dome",),
    "a flight in several parts": ("test_groups_that_do_not_overlap",),
    "identical piers": ("test_identical_piers_are_not_folded",),
    "map-sized coordinates": ("test_without_a_model_a_georeferenced_one", "test_the_laz_file_has_whole_coordinates"),
    "zero, missing and wild fixes": ("test_gps_in_the_south_west_and_without_a_fix", "test_one_straight_strip_is_lev"),
    "another height datum": ("test_the_surfaces_settle_the_place",),
    "a wrong control row, a single mark": ("test_a_wrong_row_in_a_real_control_file",),
    "a control file as it is saved": ("test_every_way_of_saving_it_reads_the_same",),
    "blurred photos": ("test_too_fine_gives_a_bound_and_blurred_gives_nothing", "test_a_smeared_photo"),
    "holes": ("test_no_crack_lies_over_a_hole", "test_a_pale_wall_with_a_round_column_and_a_hole"),
    "a model in millimetres or feet": ("test_cracks_in_each_schema_and_unit",),
    "joints, cables, edges and pen": ("test_a_straight_line_on_a_joint", "test_a_level_cable", "test_the_abutment"),
    "a crack wider than a tile": ("test_a_crack_100_pixels_wide_is_one_line",),
}


def test_each_listed_test_exists():
    names = "\n".join(path.read_text("utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    assert [name for own in ELSEWHERE.values() for name in own if not re.search(f"^def {name}", names, re.M)] == []


def test_few_shadows_streaks_joints_bricks_and_pen_marks_are_cracks():
    fooled = []
    for paint, _ in clutter.UNDER_CRACKS + clutter.OVER_CRACKS:
        for seed in range(3):
            image = np.repeat(concrete(256, 256, seed, contrast=3)[..., None], 3, 2).astype("f4")
            paint(np.random.default_rng(10**6 + seed), image, np.zeros((256, 256), "f4"))
            fooled.append(bool(found_in(image.clip(0, 255).astype(np.uint8))))
    assert np.mean(fooled) < 0.1


def test_the_width_is_the_cracks_and_not_the_masks(tmp_path):
    photo = save_photo(tmp_path / "a.png", cracked(300, 400, width_px=0.7)[0])
    [branch] = twin_plugin.detect(photo, out=tmp_path / "out").photos[0].cracks[0].branches
    length_px = np.linalg.norm(np.diff(branch.points_px, axis=0), axis=1).sum()
    mask_width_px = np.count_nonzero(Image.open(tmp_path / "out/masks/a.png.png")) / length_px
    assert (mask_width_px > 2.1, np.nanmedian(np.array(branch.width_px, float))) == (True, pytest.approx(0.7, abs=0.2))


def test_the_arrays_for_48_megapixels_are_a_few_times_the_photo(tmp_path):
    photo = np.tile(cracked(1000, 2000)[0], (6, 4, 1))
    photo[1000:] = 160
    save_photo(tmp_path / "a.jpg", photo)
    tracemalloc.start()
    try:
        assert twin_plugin.detect(tmp_path / "a.jpg", out=tmp_path / "out").photos[0].cracks
        assert tracemalloc.get_traced_memory()[1] < 5 * photo.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("order", ["torch, pycolmap", "pycolmap, torch"])
def test_torch_and_pycolmap_work_in_one_process(order):
    script = f"""import {order}
model = pycolmap.synthesize_dataset(pycolmap.SyntheticDatasetOptions())
for _ in range(2):
    assert torch.ones(500, 500).matmul(torch.ones(500, 500)).max() == 500
    pycolmap.bundle_adjustment(model)"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


@pytest.mark.parametrize("command", [["inspect", ".", "--out", "out"], ["doctor"]])
def test_a_server_without_libgl_is_told_what_to_install(tmp_path, command):
    cause = "libGL.so.1: cannot open shared object file: No such file or directory"
    (tmp_path / "open3d.py").write_text(f"raise OSError({cause!r})")
    run = subprocess.run([sys.executable, "-m", "twin_plugin", *command], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, "Traceback" in run.stderr) == (2, False)
    assert re.search(r"libGL.*apt-get install .*libgl1", run.stderr.splitlines()[-1])
