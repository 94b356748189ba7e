"""A second run does what has changed and no more, and a folder may be moved."""

import errno
import os
import shutil

import pytest

import twin_plugin
from schemas.photos import finding
from tests.reviewing import Inspector, copy_of


class Begun(Exception):
    pass


def test_only_a_run_with_nothing_changed_is_skipped(small, tmp_path):
    photos, out = shutil.copytree(small / "flight/photos", tmp_path / "photos"), copy_of(small, tmp_path / "out")
    first, photo = twin_plugin.inspect(photos, out=out), min(photos.iterdir())

    def is_skipped(**options):
        def stop(step, done, total):
            if step != "Nothing has changed":
                raise Begun

        try:
            return twin_plugin.inspect(photos, out=out, progress=stop, **options) == first
        except (Begun, twin_plugin.InputError):
            return False

    assert is_skipped()
    assert not any(is_skipped(**option) for option in ({"aim_mm": 0.3}, {"project": "A"}, {"previous": small}))
    for added in (photos / "log.MRK", out / "review/tape.txt", out / "defects.csv"):
        added.parent.mkdir(exist_ok=True)
        added.touch()
        assert not is_skipped()
        added.unlink()
        assert is_skipped()
    times = photo.stat()
    photo.write_bytes(photo.read_bytes()[::-1])
    os.utime(photo, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert not is_skipped()


def test_a_photo_that_the_disk_failed_to_give_is_tried_again(small, tmp_path, monkeypatch):
    photos, out = shutil.copytree(small / "flight/photos", tmp_path / "photos"), copy_of(small, tmp_path / "out")
    shutil.copy(min(photos.iterdir()), flaky := photos / "DEMO_0001 copy.JPG")

    def failing(path, open_photo=finding.open_photo):
        if path == flaky:
            raise OSError(errno.EIO, "Input/output error")
        return open_photo(path)

    with monkeypatch.context() as patch:
        patch.setattr(finding, "open_photo", failing)
        assert twin_plugin.inspect(photos, out=out).photos[0].reason == "could not be read (Input/output error)"
    assert twin_plugin.inspect(photos, out=out).photos[0].reason == "a copy of DEMO_0001.JPG"


def test_an_added_photo_is_the_only_one_that_is_detected(small, demo, tmp_path):
    photos, out = shutil.copytree(small / "flight/photos", tmp_path / "photos"), copy_of(small, tmp_path / "out")
    shutil.copy(demo / "flight/photos/DEMO_0004.JPG", photos)
    before = {path: path.stat().st_mtime_ns for path in out.glob(".cracktwin/detections/*.png")}

    def stop(step, done, total):
        if step == "Finding features":
            raise Begun

    with pytest.raises(Begun):
        twin_plugin.inspect(photos, out=out, progress=stop)
    after = {path: path.stat().st_mtime_ns for path in out.glob(".cracktwin/detections/*.png")}
    assert (before.items() < after.items(), len(before), len(after)) == (True, 5, 6)


def test_a_folder_that_was_mailed_without_its_hidden_part_can_be_reviewed(small, tmp_path):
    shutil.rmtree(copy_of(small, out := tmp_path / "Brücke 7") / ".cracktwin")
    with twin_plugin.view(out) as address:
        Inspector(address, out).judge("reject", "C-0001")
    assert "C-0001" not in (out / "cracks.csv").read_text("utf-8")
    (out / "cracks.csv").write_text("mine")
    with pytest.raises(twin_plugin.InputError, match=r"cracks\.csv is not as"):
        twin_plugin.export(out)
