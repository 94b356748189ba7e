"""What `detect` makes of a video."""

import csv

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

import twin_plugin
from detection.drawing import crack_path
from tests.pictures import concrete, with_line

WIDTH, HEIGHT, RATE, STEP_PX = 480, 270, 24, 16
PAN, HOVER = 100, 20  # frames, with a cut between them


def wall(width, seed):
    blotches = cv2.resize(concrete(HEIGHT // 4, width // 4, seed), (width, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return (blotches + concrete(HEIGHT, width, seed)) / 2


def film(path):
    """A pan past one crack, and then a hover before a sound wall. Returns the crack on the first wall."""
    crack_px = crack_path(np.random.default_rng(1), np.array([1000.0, 20]), 1.4, 240, 0.4, 2)
    pan, hover = (
        with_line(wall(WIDTH + PAN * STEP_PX, 0), crack_px, 2.5),
        with_line(wall(WIDTH, 1), [[-9, -9], [-8, -8]], 1),
    )
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), RATE, (WIDTH, HEIGHT))
    for number in range(PAN + HOVER):
        video.write(pan[:, number * STEP_PX :][:, :WIDTH].copy() if number < PAN else hover)
    video.release()
    return crack_px


def test_marks_follow_the_crack_and_the_list_says_when(tmp_path):
    crack_px = film(tmp_path / "=flight.MOV")
    found = twin_plugin.detect(tmp_path, out=tmp_path)
    assert len(found.photos) < (PAN + HOVER) / 5
    [video], first_s, last_s = (
        found.videos,
        (crack_px[:, 0].min() - WIDTH) / STEP_PX / RATE,
        crack_px[:, 0].max() / STEP_PX / RATE,
    )
    [showing] = video.showings
    assert (showing.start_s, showing.end_s) == pytest.approx((first_s, last_s), abs=2.5 / RATE)
    [row] = csv.DictReader((tmp_path / "crack_times.csv").open(encoding="utf-8-sig"))
    assert (row["video"], row["start"], float(row["end_s"])) == ("'=flight.MOV", "0:00:01", showing.end_s)
    assert (tmp_path / "overlays" / f"{showing.photo}.jpg").exists()

    marked = cv2.VideoCapture(str(tmp_path / video.marked))
    assert (marked.get(cv2.CAP_PROP_FRAME_COUNT), marked.get(cv2.CAP_PROP_FPS)) == (PAN + HOVER, RATE)
    for number in range(PAN + HOVER):
        frame, true_px = marked.read()[1].astype(int), crack_px - (number * STEP_PX, 0)
        red_px = np.argwhere(frame[..., 2] - frame[..., 0] > 50)[:, ::-1]
        assert (KDTree(true_px).query(red_px)[0] < 13).all()
        if (abs(true_px[:, 0] - WIDTH / 2) < WIDTH / 2).all():
            assert (KDTree(red_px).query(true_px)[0] < 11).mean() > 0.9
    assert twin_plugin.detect(tmp_path, out=tmp_path) == found  # its own marked copy is no input


def test_a_user_s_own_folder_is_not_replaced(tmp_path):
    film(tmp_path / "flight.mp4")
    (tmp_path / "marked").mkdir()
    (tmp_path / "marked/notes.txt").write_text("mine")
    with pytest.raises(twin_plugin.InputError, match="marked is not as CrackTwin wrote it"):
        twin_plugin.detect(tmp_path / "flight.mp4", out=tmp_path)


def test_a_crack_that_opens_before_a_still_camera_is_timed(tmp_path):
    crack_px, rate = crack_path(np.random.default_rng(1), np.array([200.0, 20]), 1.4, 240, 0.4, 2), 10
    sound, opened = (with_line(wall(WIDTH, 0), crack_px, 2.5, depth) for depth in (0, 0.9))
    video = cv2.VideoWriter(str(tmp_path / "test.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), rate, (WIDTH, HEIGHT))
    for number in range(10 * rate):
        video.write(sound if number < 6 * rate else opened)
    video.release()
    [showing] = twin_plugin.detect(tmp_path / "test.mp4", out=tmp_path / "out").videos[0].showings
    assert (showing.start_s, showing.end_s) == (pytest.approx(6, abs=2), 10)
