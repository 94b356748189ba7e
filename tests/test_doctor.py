import shutil
from types import SimpleNamespace

from typer.testing import CliRunner

import twin_plugin
from twin_plugin.cli.commands import app


def test_it_counts_the_photos_estimates_the_disk_and_writes_nothing(small, tmp_path):
    photos = shutil.copytree(small / "flight/photos", tmp_path / "photos")
    (photos / "cut.jpg").write_bytes(min(photos.iterdir()).read_bytes()[:9000])
    checkup = twin_plugin.check(photos, out=tmp_path / "a/b")
    said = {finding.topic: finding.words for finding in checkup.findings}
    assert (checkup.faults, said["Positions"], said["Left out"][:16]) == ([], "5 with RTK", "cut.jpg: cut off")
    used_gb = sum(path.stat().st_size for path in small.rglob("*")) / 1e9
    assert used_gb < checkup.estimate.disk_gb < 10 * used_gb
    assert list(tmp_path.iterdir()) == [photos]


def test_it_names_a_file_that_a_run_would_not_replace(tmp_path):
    (tmp_path / "report.pdf").write_text("mine")
    assert ["report.pdf is not as" in fault.words for fault in twin_plugin.check(out=tmp_path).faults] == [True]


def test_a_fault_ends_it_with_status_2_after_every_check(small, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    for photos, words in ((small / "flight/photos", "Make room"), (tmp_path, "holds no usable photo")):
        run = CliRunner().invoke(app, ["doctor", str(photos)])
        assert (run.exit_code, "Installed" in run.stdout, words in run.stderr.splitlines()[-1]) == (2, True, True)
