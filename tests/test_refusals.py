"""Input that cannot be used ends in status 2, with the file, the cause and the remedy."""

import numpy as np
import pytest
import torch

import twin_plugin
from tests.helpers import cracktwin
from tests.pictures import concrete, save_photo
from twin_plugin.demo_flight.design import design_ifc


@pytest.fixture
def photos(tmp_path):
    for seed in range(3):
        save_photo(tmp_path / f"photos/{seed}.jpg", concrete(400, 500, seed, contrast=25).clip(0, 255).astype(np.uint8))
    return tmp_path / "photos"


def refusal(out, *arguments):
    result = cracktwin(*arguments, "--out", out)
    assert (result.returncode, result.stdout) == (2, "")
    assert "Traceback" not in result.stderr
    return result.stderr


def test_an_empty_folder(tmp_path):
    (tmp_path / "none").mkdir()
    assert "none holds no usable photo (it is empty)" in refusal(tmp_path / "out", "inspect", tmp_path / "none")


def test_one_photo(tmp_path, photos):
    assert "only one usable photo, 0.jpg" in refusal(tmp_path / "out", "inspect", photos / "0.jpg")


def test_photos_that_do_not_overlap_keep_their_2d_results(tmp_path, photos):
    message = refusal(tmp_path / "out", "inspect", photos)
    assert f"photos in {photos} overlap" in message
    assert str(tmp_path / "out/detections.json") in message
    assert len(list((tmp_path / "out/masks").iterdir())) == 3
    assert not (tmp_path / "out/inspection.json").exists()


def test_a_cut_off_model_is_found_before_the_long_work(tmp_path, photos):
    (tmp_path / "cut.ifc").write_bytes(design_ifc()[:3000])
    message = refusal(tmp_path / "out", "inspect", photos, "--ifc", tmp_path / "cut.ifc")
    assert "cut.ifc ends in the middle" in message
    assert "Finding cracks" not in message


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")
def test_cuda_without_a_gpu(tmp_path, photos):
    assert "--device cuda cannot be used" in refusal(tmp_path / "out", "inspect", photos, "--device", "cuda")
    assert not (tmp_path / "out").exists()


def test_a_choice_of_place_that_cannot_be_meant(tmp_path, photos):
    (tmp_path / "pier.ifc").write_bytes(design_ifc())
    with pytest.raises(twin_plugin.InputError, match="Add it with --ifc"):
        twin_plugin.inspect(photos, candidate=1, out=tmp_path / "out")
    with pytest.raises(twin_plugin.InputError, match=r"--element Deck: .*pier\.ifc has no element"):
        twin_plugin.inspect(photos, ifc=tmp_path / "pier.ifc", element="Deck", out=tmp_path / "out")
    assert not (tmp_path / "out/masks").exists()


def test_the_owners_model_is_never_the_output(tmp_path, photos):
    (tmp_path / "model.ifc").write_bytes(original := design_ifc())
    with pytest.raises(twin_plugin.InputError, match="is an input"):
        twin_plugin.inspect(photos, ifc=tmp_path / "model.ifc", out=tmp_path)
    assert (tmp_path / "model.ifc").read_bytes() == original


def test_a_part_of_the_job_does_not_spoil_an_inspection(photos, demo):
    with pytest.raises(twin_plugin.InputError, match="holds an inspection"):
        twin_plugin.detect(photos, out=demo)


def test_files_that_are_not_what_they_should_be(tmp_path, photos):
    with pytest.raises(twin_plugin.InputError, match=r"0\.jpg is not a whole CrackTwin model"):
        twin_plugin.detect(photos, out=tmp_path / "out", model=photos / "0.jpg")
    with pytest.raises(twin_plugin.InputError, match="cannot be written to"):
        twin_plugin.detect(photos, out=photos / "0.jpg")
    (tmp_path / "inspection.json").write_text('{"format_version": 2}')
    with pytest.raises(twin_plugin.InputError, match="Upgrade CrackTwin"):
        twin_plugin.load(tmp_path)
