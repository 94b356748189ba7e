"""Videos, their subtitles, and RTK logs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import twin_plugin
from schemas.errors import InputError
from schemas.photos.exposure_logs import read_log
from schemas.photos.subtitles import Subtitles
from tests import scenes
from tests.helpers import flight_of, precision_and_recall
from twin_plugin.demo_flight import drone


def test_a_video_gives_the_same_cracks_as_photos(demo, tmp_path):
    scenes.film(
        tmp_path / "flight.mp4", scenes.pier()[0], scenes.smooth_orbit(66), blurred=lambda number: number % 3 == 1
    )
    found = twin_plugin.inspect(tmp_path / "flight.mp4", ifc=demo / "flight/model.ifc", out=tmp_path / "out")
    numbers = [int(use.name.removeprefix("flight.mp4/").removesuffix(".jpg")) for use in found.photos]
    assert 15 < len(numbers) < 50
    assert all(number % 3 != 1 for number in numbers)
    assert all(use.used and (tmp_path / "out/frames" / use.name).exists() for use in found.photos)
    from_photos = twin_plugin.load(demo).cracks
    assert sorted(crack.host_guids for crack in found.cracks) == sorted(crack.host_guids for crack in from_photos)
    assert min(precision_and_recall(tmp_path / "out", demo / "inspection.json", 0.01)) > 0.9
    assert str(found.date) == "2026-06-15"


def test_a_hover_gives_one_frame_and_a_cut_starts_anew(tmp_path):
    shots = scenes.shrunk(scenes.strip([2] * 12 + [9] * 12), 0.4)
    scenes.film(tmp_path / "clip.MOV", scenes.wall(), shots)
    (tmp_path / "clip.SRT").unlink()
    numbers = [int(photo.name[-10:-4]) for photo in twin_plugin.detect(tmp_path, out=tmp_path / "out").photos]
    assert [number // 12 for number in numbers] == [0, 1]


def test_a_video_that_is_cut_off_is_named(tmp_path):
    scenes.film(tmp_path / "clip.mp4", scenes.wall(), scenes.shrunk(scenes.strip([2, 2.1, 2.2]), 0.4))
    (tmp_path / "clip.mp4").write_bytes((tmp_path / "clip.mp4").read_bytes()[:5000])
    with pytest.raises(InputError, match=r"clip\.mp4 is cut off"):
        twin_plugin.reconstruct(tmp_path / "clip.mp4", out=tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "place", "from_take_off", "pitch_deg", "equivalent_mm"),
    [
        ("air2s.srt", (2.234156, 41.424724, 117), False, None, 24),
        ("matrice_300.srt", (-6.1120, 36.6146, 0.3), True, None, None),
        ("mavic_air2.srt", (2.162162, 41.420684, 27.3), False, None, 24),
        ("mavic_mini.SRT", (-121.7458, 48.0771, 200.7), True, None, None),
        ("mavic_pro.SRT", (149.0251, -20.2533, 1.9), True, None, None),
        ("p4_rtk.SRT", (-58.851745, -34.237922, 85.8), True, -24.4, None),
    ],
)
def test_six_drones_subtitles(shared, name, place, from_take_off, pitch_deg, equivalent_mm):
    path = shared / "data/field-files/dji" / name
    subtitles = Subtitles.read(path)
    fix, first = subtitles.fix(0), subtitles.cues[0]
    assert (fix.longitude_deg, fix.latitude_deg, fix.height_m) == pytest.approx(place, abs=1e-7)
    assert (first.from_take_off, first.gimbal and first.gimbal.pitch_deg, first.equivalent_mm) == (
        from_take_off,
        pitch_deg,
        equivalent_mm,
    )
    assert len(subtitles.located) == path.read_bytes().count(b"-->")
    assert (fix.sigma_across_m > 10) == (round(place[0], 4) == place[0])  # four decimals are steps of 11 m


def test_positions_between_cues_and_none_where_the_receiver_had_none():
    cue = "{0}\n00:00:0{0},000 --> 00:00:09,000\n[latitude: {1}] [longtitude: {1}] [rel_alt: 3.0 abs_alt: 10{0}.0]\n\n"
    subtitles = Subtitles(cue.format(0, "8.000000") + cue.format(1, "8.000010") + cue.format(8, "0.000000"))
    assert (subtitles.fix(0.5).latitude_deg, subtitles.fix(0.5).height_m) == pytest.approx((8.000005, 100.5), abs=1e-9)
    assert subtitles.fix(8) is None
    assert subtitles.fix(3).sigma_across_m < 3


@given(st.floats(-200, 200), st.floats(-200, 200), st.sampled_from([0, 12.5]), st.text(max_size=30))
def test_any_subtitles_give_the_stated_place_or_none(longitude, latitude, height_m, noise):
    cue = f"00:00:01,000 --> x\n[latitude: {latitude:.6f}] [longitude: {longitude:.6f}] [altitude: {height_m}] {noise}"
    fix, place = Subtitles(cue).fix(1), (round(longitude, 6), round(latitude, 6), height_m)
    real = all(place) and abs(place[0]) <= 180 and abs(place[1]) <= 90
    assert (fix and (fix.longitude_deg, fix.latitude_deg, fix.height_m)) == (place if real else None)


def test_a_real_rtk_log(shared):
    fixes = read_log(shared / "data/field-files/dji/101_0250_Timestamp.MRK")
    assert sorted(fixes) == list(range(1, 186))
    assert (fixes[1].longitude_deg, fixes[1].latitude_deg, fixes[1].height_m) == (-110.93433503, 45.83487305, 2314.691)
    assert (fixes[1].rtk, fixes[1].sigma_across_m, fixes[1].sigma_height_m) == (True, 0.017963, 0.036192)


def test_a_log_betters_the_photos_of_its_own_flight_only(tmp_path, runner):
    camera, gimbal = scenes.strip([2])[0]
    for number in (1, 2, 3):
        rng = np.random.default_rng(number)
        jpeg = drone.as_jpeg(rng.integers(0, 255, (30, 40, 3), np.uint8), camera, gimbal, number, rng)
        (tmp_path / f"DJI_20260615100000_000{number}_D.JPG").write_bytes(scenes.rewritten(jpeg, scenes.plain_gps))
    own = flight_of(tmp_path, runner).photos[0].fix
    row = "{}\t1.5\t[2194]\t -22,N\t -21,E\t 192,V\t{:.8f},Lat\t{:.8f},Lon\t350.5,Ellh\t0.017, 0.016, 0.036\t50,Q\r\n"
    rows = row.format(1, own.latitude_deg, own.longitude_deg) + row.format(
        2, own.latitude_deg + 0.01, own.longitude_deg
    )
    (tmp_path / "DJI_202606151000_001_Timestamp.MRK").write_text(rows, "utf-16")
    flight = flight_of(tmp_path, runner)
    assert [(photo.fix.rtk, photo.fix.height_m == 350.5) for photo in flight.photos] == [
        (True, True),
        (False, False),
        (False, False),
    ]
    assert flight.left_out == ()


def test_subtitles_with_old_line_ends_and_no_break_spaces(tmp_path):
    text = "1\n00:00:00,000 --> 00:00:00,100\nGPS (8.5, 47.25, 18), H 12.5m\n"
    (tmp_path / "a.srt").write_bytes(text.replace("\n", "\r").replace(", ", ",\xa0").replace("H ", "H\xa0").encode())
    assert Subtitles.read(tmp_path / "a.srt").cues[0].place == (8.5, 47.25, 12.5)
