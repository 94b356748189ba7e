import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from PIL.ExifTags import GPS, IFD, Base

from schemas.arrays import transformed
from schemas.errors import InputError
from schemas.layout import WORK_FOLDER
from schemas.photos import displayed_from_stored, find_photo_files, read_pixels
from schemas.photos.finding import read_photo
from schemas.photos.metadata import Metadata, xmp_values
from tests.helpers import flight_of
from tests.pictures import save_photo


def exif_with(tags=(), gps=()):
    exif = Image.Exif()
    exif.update(dict(tags))
    exif.get_ifd(IFD.GPSInfo).update(dict(gps))
    return exif


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("orientation", range(10))
def test_pixels_and_coordinates_turn_together(tmp_path, orientation, suffix):
    stored = np.zeros((30, 50, 3), np.uint8)
    stored[7, 41] = 255
    path = save_photo(tmp_path / f"a{suffix}", stored, exif=exif_with({Base.Orientation: orientation}))
    pixels, photo = read_pixels(path), read_photo(("a", path))
    with Image.open(path) as image:
        assert np.array_equal(pixels, ImageOps.exif_transpose(image))
    x, y = transformed(displayed_from_stored(orientation, (50, 30)), np.array([41.5, 7.5]))
    assert pixels[int(y), int(x), 0] == 255
    turn = displayed_from_stored(photo.orientation, photo.stored_size_px)[:2, :2]
    assert tuple(np.abs(turn) @ photo.stored_size_px) == pixels.shape[1::-1]


def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path):
    path = save_photo(tmp_path / "deep.tif", np.full((8, 8), 100 * 257, np.uint16))
    assert (read_pixels(path) == 100).all()


def test_unusable_files_are_listed_with_their_reasons(tmp_path, runner):
    whole = save_photo(tmp_path / "a/DJI_0001.JPG")
    save_photo(tmp_path / "b ü 橋/DJI_0001.JPG", seed=1)
    save_photo(tmp_path / "Screenshot 2026-05-01.png", seed=2)
    shutil.copy(whole, tmp_path / "a/DJI_0001 (1).JPG")
    (tmp_path / "cut.jpeg").write_bytes(whole.read_bytes()[:-200])
    for name in ("._DJI_0001.JPG", "Thumbs.db", "notes.txt", "empty.jpg", "flight.MP4"):
        (tmp_path / name).write_bytes(b"" if name == "empty.jpg" else b"text")
    flight = flight_of(tmp_path, runner)
    assert [photo.name for photo in flight.photos] == ["a/DJI_0001.JPG", "b ü 橋/DJI_0001.JPG"]
    words = {"a/DJI_0001 (1).JPG": "copy of a/DJI_0001.JPG", "cut.jpeg": "cut off", "Thumbs.db": "system"}
    words |= {
        "._DJI_0001.JPG": "hidden",
        "notes.txt": "not a JPEG",
        "empty.jpg": "not a JPEG",
        "flight.MP4": "video among photos",
    }
    words |= {"Screenshot 2026-05-01.png": "screenshot"}
    assert {use.name for use in flight.left_out} == set(words)
    assert all(words[use.name] in use.reason for use in flight.left_out)


def test_names_start_below_the_folder_that_holds_everything(tmp_path):
    first, _ = save_photo(tmp_path / "x/a/1.jpg"), save_photo(tmp_path / "x/b/c/2.jpg")
    assert list(find_photo_files([first])) == ["1.jpg"]
    assert list(find_photo_files([first, tmp_path / "x/b"])) == ["a/1.jpg", "b/c/2.jpg"]
    with pytest.raises(InputError, match="nowhere does not exist"):
        find_photo_files([tmp_path / "nowhere"])


def test_results_inside_the_photo_folder_are_not_photos(tmp_path):
    save_photo(tmp_path / "1.jpg")
    save_photo(tmp_path / "out/masks/1.jpg.png")
    (tmp_path / "out" / WORK_FOLDER).mkdir()
    assert list(find_photo_files([tmp_path])) == ["1.jpg"]


@pytest.mark.parametrize(
    ("latitude", "longitude", "height", "expected"),
    [
        ((33, 30, 0), (70, 15, 36), 520, (-70.26, -33.5, 520)),
        ((0, 0, 0), (0, 0, 0), 520, None),
        ((33, 30, 0), (70, 15, 36), 0, None),
    ],
)
def test_gps_in_the_south_west_and_without_a_fix(tmp_path, latitude, longitude, height, expected):
    gps = {GPS.GPSLatitude: latitude, GPS.GPSLatitudeRef: "S", GPS.GPSLongitude: longitude, GPS.GPSLongitudeRef: "W"}
    path = save_photo(tmp_path / "a.jpg", exif=exif_with(gps=gps | {GPS.GPSAltitude: height}))
    fix = read_photo(("a", path)).fix
    assert (fix and (fix.longitude_deg, fix.latitude_deg, fix.height_m)) == pytest.approx(expected)


def test_a_float_solution_is_not_taken_at_its_word():
    xmp = {
        "GpsLongitude": "7",
        "GpsLatitude": "45",
        "AbsoluteAltitude": "300",
        "RtkStdLon": "0.02",
        "RtkStdHgt": "0.03",
    }
    fixed, floating = (Metadata((40, 30), {}, {}, xmp | {"RtkFlag": flag}).fix() for flag in ("50", "34"))
    assert (fixed.rtk, fixed.sigma_across_m, fixed.sigma_height_m) == (True, 0.02, 0.03)
    assert (floating.rtk, floating.sigma_across_m) == (False, 0.3)


def test_the_factory_calibration_follows_a_resized_photo():
    xmp = {"DewarpData": "2022-03-02;3600,3590,20,-10,-0.2,0.1,0,0,0", "CalibratedOpticalCenterX": "2736"}
    half = Metadata((2736, 1824), {}, {}, xmp).calibration()
    assert (half.focal_px, half.centre_px) == ((1800, 1795), (1378, 907))
    assert Metadata((5472, 3648), {}, {}, xmp | {"DewarpFlag": "1"}).calibration() is None


def test_a_change_of_zoom_is_another_lens():
    wide, long = (Metadata((40, 30), {Base.FocalLength: focal_mm}, {}, {}).lens() for focal_mm in (4.5, 9.0))
    assert wide != long


odd_values = st.one_of(st.none(), st.text(max_size=8), st.floats(), st.binary(max_size=4), st.tuples(st.floats()))
XMP_NAMES = ["GpsLongitude", "GpsLatitude", "AbsoluteAltitude", "RtkFlag", "DewarpData", "GimbalYawDegree"]
EXIF_TAGS = [Base.FocalLength, Base.FocalLengthIn35mmFilm, Base.FocalPlaneResolutionUnit, Base.DateTimeOriginal]


@given(
    st.dictionaries(st.sampled_from(EXIF_TAGS), odd_values),
    st.dictionaries(st.integers(1, 6), odd_values),
    st.dictionaries(st.sampled_from(XMP_NAMES), st.text("0123456789.,;-naif", max_size=20)),
    st.binary(max_size=40),
)
def test_senseless_metadata_gives_nothing_senseless(exif, gps, xmp, packet):
    metadata = Metadata((400, 300), exif, gps, xmp | xmp_values(packet))
    metadata.lens(), metadata.gimbal(), metadata.taken()
    assert metadata.focal_px() is None or 100 <= metadata.focal_px() <= 4800
    assert metadata.fix() is None or abs(metadata.fix().latitude_deg) <= 90


def test_real_cameras(shared, runner):
    flight = flight_of(shared / "data/field-files/single-photos", runner)
    assert [(use.name, use.reason) for use in flight.left_out] == [
        ("dji-mavic-2-enterprise-thermal.jpg", "a thermal image")
    ]
    photos = {photo.name: photo for photo in flight.photos}
    assert read_pixels(photos["canon-orientation-6.jpg"].path).shape == (2048, 1536, 3)
    assert read_pixels(photos["iphone.heic"].path).shape == (3313, 2566, 3)
    assert photos["dji-zenmuse-x5s.jpg"].gimbal.pitch_deg == -89.9
    assert photos["parrot-sequoia.jpg"].fix.longitude_deg == pytest.approx(-81.6059, abs=1e-4)


def test_linked_folders_are_followed_once(tmp_path):
    save_photo(tmp_path / "card/1.jpg")
    (tmp_path / "flight").mkdir()
    (tmp_path / "flight/day2").symlink_to(tmp_path / "card")
    (tmp_path / "card/loop").symlink_to(tmp_path / "flight")
    assert list(find_photo_files([tmp_path / "flight"])) == ["day2/1.jpg"]


def test_files_that_would_decode_to_nonsense_are_left_out(shared, tmp_path):
    whole = (shared / "data/field-files/single-photos/iphone.heic").read_bytes()
    (tmp_path / "cut.heic").write_bytes(whole[: len(whole) // 2])
    assert "cut off" in read_photo(("a", tmp_path / "cut.heic"))
    assert "32 bits" in read_photo(("a", save_photo(tmp_path / "float.tif", np.ones((8, 8), np.float32))))


def test_folders_nested_beyond_the_limit_and_a_huge_file(tmp_path):
    tmp_path.joinpath(*"a" * 51).mkdir(parents=True)
    with pytest.raises(InputError, match="nested over 50 deep"):
        find_photo_files([tmp_path])
    assert find_photo_files([tmp_path / "a"]) == {}
    with save_photo(tmp_path / "a.jpg").open("r+b") as file:
        file.truncate(2 * 10**9 + 1)
    assert "over 2 GB" in read_photo(("a.jpg", tmp_path / "a.jpg"))
