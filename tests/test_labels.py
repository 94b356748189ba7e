import base64
import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as run_lengths

from detection.labelled.finding import find_samples
from detection.labelled.splits import split
from schemas.errors import InputError
from tests.pictures import labelled_folder, save_photo

TRUE = np.zeros((60, 80), np.uint8)
TRUE[10:20, 5:45] = 1
CORNERS = [[5, 10], [45, 10], [45, 20], [5, 20]]


def mask_in(source, labels=()):
    [sample] = find_samples([source], labels)
    return sample.read()[1]


def is_true(mask, slack_px=0):
    return np.count_nonzero(mask != TRUE) <= slack_px


def write_coco(folder, segmentation, names=("crack",), encoding="utf-8", **picture):
    save_photo(folder / "images/a.png")
    content = {
        "images": [{"id": 7, "file_name": "a.png", "height": 60, "width": 80} | picture],
        "categories": [{"id": number, "name": name} for number, name in enumerate(names)],
        "annotations": [
            {"image_id": 7, "category_id": number, "segmentation": [[0, 50, 9, 50, 9, 59]] if number else segmentation}
            for number in range(len(names))
        ],
    }
    (folder / "labels.json").write_text(json.dumps(content), encoding)
    return folder / "labels.json"


def write_labelme(folder, *shapes, photo="a.png"):
    save_photo(folder / "a.png")
    content = {"shapes": [{"label": "Crack "} | shape for shape in shapes], "imagePath": photo, "imageData": None}
    (folder / "a.json").write_text(json.dumps(content))
    return folder


def palette_image():
    image = Image.fromarray(TRUE)
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("masks/a.png", Image.fromarray(TRUE)),
        ("Masks/A_mask.PNG", Image.fromarray(255 * TRUE)),
        ("labels/a.jpg.png", Image.fromarray(TRUE > 0)),
        ("gt/a.tif", Image.fromarray(TRUE.astype(np.uint16))),
        ("masks/a.jpg", Image.fromarray(255 * TRUE)),
        ("masks/a.png", Image.fromarray(cv2.GaussianBlur(255 * TRUE, (3, 3), 0))),
        ("masks/a.png", palette_image()),
        ("masks/a.png", Image.fromarray(np.dstack([0 * TRUE, 0 * TRUE, 0 * TRUE, 255 * TRUE]))),
        ("masks/a.png", Image.fromarray(np.dstack([255 + 0 * TRUE, 0 * TRUE, 0 * TRUE, 90 * TRUE]))),
    ],
)
def test_masks_as_tools_save_them(tmp_path, name, image):
    save_photo(tmp_path / "Images/a.jpg")
    (tmp_path / "Images/Thumbs.db").touch()
    (tmp_path / name).parent.mkdir()
    image.save(tmp_path / name)
    assert is_true(mask_in(tmp_path))


@pytest.mark.parametrize(
    ("masks", "cause"),
    [
        ({"b.png": TRUE}, "has no mask"),
        ({"a.png": TRUE, "a_mask.png": TRUE}, "both masks"),
        ({"a.png": TRUE.T}, "is for 60 x 80 pixels"),
        ({"a.png": 255 - 255 * TRUE}, "white on black"),
        ({"a.png": TRUE + 2 * TRUE[::-1]}, "several classes"),
        ({"a.png": 2 * TRUE}, "several classes"),
        ({"a.png": TRUE, "b.png": TRUE}, "mask of no photo"),
        ({"a.jpg": np.dstack([255 * TRUE, 255 * TRUE[::-1], 0 * TRUE])}, "several classes"),
        ({"a.png": 100 * TRUE + 200 * TRUE[::-1]}, "several classes"),
        ({"a.png": np.dstack([255 * TRUE, 255 * TRUE[::-1], 0 * TRUE])}, "several classes"),
    ],
)
def test_masks_that_cannot_be_trusted(tmp_path, masks, cause):
    save_photo(tmp_path / "images/a.jpg")
    for name, mask in masks.items():
        save_photo(tmp_path / "masks" / name, mask)
    with pytest.raises(InputError, match=cause):
        mask_in(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_coco_polygons_and_both_kinds_of_runs(tmp_path, encoding):
    packed = run_lengths.encode(np.asfortranarray(TRUE))["counts"].decode()
    plain = [310, *[10, 50] * 39, 10, 40 + 35 * 60]
    for outline in ([np.ravel(CORNERS).tolist()], *({"size": [60, 80], "counts": runs} for runs in (packed, plain))):
        assert is_true(mask_in(write_coco(tmp_path, outline, ("Crack", "spall"), encoding, file_name="C:\\x\\a.png")))


@pytest.mark.parametrize(
    ("outline", "options", "cause"),
    [
        ([], {}, "no outline"),
        ([[5, 5, 50, 5, 50, 40, 5, 40]], {}, "with a box"),
        ([[0.1, 0.1, 0.9, 0.2, 0.5, 0.5]], {}, "in a corner"),
        ([[0, 0, 1e9, 0, 5, 5]], {}, "far outside"),
        ([[0, 0, 9, 0, 5, 5, 1]], {}, "damaged outline"),
        ({"size": [60, 80], "counts": [10, 10**6]}, {}, "damaged outline"),
        ({"size": [60, 80], "counts": [10, 10]}, {}, "damaged outline"),
        ([[0, 0, 9, 0, 5, 5]], {"height": 30, "width": 40}, "is for 40 x 30"),
        ([[0, 0, 9, 0, 5, 5]], {"file_name": "b.png"}, "not beside it"),
        ([[0, 0, 9, 0, 5, 5]], {"id": 8}, "ids"),
        ([[0, 0, 9, 0, 5, 5]], {"names": ("crack", "hairline crack")}, "--label"),
        ([[0, 0, 9, 0, 5, 5]], {"names": ("Riss",)}, "--label"),
    ],
)
def test_coco_files_that_cannot_be_trusted(tmp_path, outline, options, cause):
    with pytest.raises(InputError, match=cause):
        mask_in(write_coco(tmp_path, outline, **options))


def test_the_user_names_the_classes(tmp_path):
    path = write_coco(tmp_path, [np.ravel(CORNERS).tolist()], ("Riss", "Fuge"))
    assert is_true(mask_in(path, ["riss"]))
    with pytest.raises(InputError, match="has no class Ris"):
        split([path], [], ["Fuge", "Ris"])
    assert not mask_in(path, ["crack"]).any()


def test_photos_are_found_where_tools_put_them(tmp_path):
    (tmp_path / "annotations").mkdir()
    path = write_coco(tmp_path, [[5, 9.1, 70, 9.1, 70, 9.3]]).rename(tmp_path / "annotations/instances_my_set.json")
    (tmp_path / "images").rename(tmp_path / "Images")
    photo = save_photo(tmp_path / "Images/my_set/a.png")
    assert (find_samples([path])[0].photo, mask_in(path).sum()) == (photo, 66)
    save_photo(photo.with_name("a_mask.png"), TRUE)
    assert is_true(mask_in(photo.parent))


def test_splits_below_images_are_not_pooled(tmp_path):
    for name in ("images/train", "images/test", "masks/train", "masks/test"):
        save_photo(tmp_path / name / "a.png", TRUE)
    with pytest.raises(InputError, match="mixes the splits test and train"):
        split([tmp_path], [], [])


def test_labelme_polygons_lines_and_masks(tmp_path):
    other = {"label": "rust", "points": [[0, 0], [9, 9]], "shape_type": "rectangle"}
    assert is_true(mask_in(write_labelme(tmp_path, {"points": CORNERS}, other, photo="..\\gone\\a.png")), 60)
    patch = base64.b64encode(cv2.imencode(".png", np.ones((10, 40), np.uint8))[1]).decode()
    assert is_true(
        mask_in(write_labelme(tmp_path, {"points": [[5, 10], [44, 19]], "shape_type": "mask", "mask": patch}))
    )
    line = mask_in(write_labelme(tmp_path, {"points": [[5, 15], [25, 15], [45, 15]], "shape_type": "linestrip"}))
    assert np.argwhere(line).mean(axis=0) == pytest.approx([14.5, 24.5], abs=0.6)
    assert not mask_in(write_labelme(tmp_path)).any()
    with pytest.raises(InputError, match="rectangle"):
        mask_in(write_labelme(tmp_path, other | {"label": "crack"}))


@given(st.data())
def test_a_damaged_file_is_read_or_refused_but_never_a_crash(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("labels")
    packed = {"size": [60, 80], "counts": run_lengths.encode(np.asfortranarray(TRUE))["counts"].decode()}
    path = (
        write_coco(folder, packed)
        if data.draw(st.booleans())
        else write_labelme(folder, {"points": CORNERS}) / "a.json"
    )
    text = path.read_text()
    at = data.draw(st.integers(0, len(text) - 1))
    path.write_text(text[:at] + data.draw(st.sampled_from(["", "9", "-", '"', "null", "[", "é"])) + text[at + 1 :])
    try:
        outcome = mask_in(path).shape
    except InputError as error:
        outcome = str(folder) in str(error)
    assert outcome in ((60, 80), True)


def test_splits_are_kept_apart_and_test_photos_are_never_read(tmp_path):
    for name, seeds in (("Train", range(10)), ("test", [20])):
        labelled_folder(tmp_path / name, seeds, (64, 64))
    assert [len(part) for part in split([tmp_path], [], [])] == [8, 2]
    labelled_folder(tmp_path / "valid", [30], (64, 64))
    assert [len(part) for part in split([tmp_path], [], [])] == [10, 1]
    with pytest.raises(InputError, match="divided into splits"):
        find_samples([tmp_path])
    labelled_folder(tmp_path / "valid", [3], (64, 64))
    with pytest.raises(InputError, match="among the training photos"):
        split([tmp_path], [], [])
