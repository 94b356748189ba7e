"""Results enter the folder together, whatever stops the run."""

import errno
import subprocess
from contextlib import suppress
from itertools import count
from pathlib import Path

import pycolmap
import pytest

import twin_plugin
from schemas.batches import batch_of
from schemas.workspace import Workspace
from twin_plugin.jobs.running import holding, settle

OLD = {"inspection.json", "cracks.csv", "defects.csv", "sparse/a.bin", "masks/a.jpg.png", "masks/gone.jpg.png"}
NEW = {"inspection.json", "cracks.csv", "sparse/b.bin", "masks/a.jpg.png", "masks/deep/b.jpg.png"}


class Killed(BaseException):
    pass


def write_results(workspace, names, content):
    with holding(workspace), batch_of(workspace) as batch:
        for path in (workspace.root / name for name in names):
            if path.parent == workspace.sparse:
                batch.write_folder(path.parent, {path.name: content})
            else:
                batch.write(path, content)
        for name in {"defects.csv", "masks/gone.jpg.png"} - names:
            batch.discard(workspace.root / name)


def results(workspace):
    return {name: path.read_bytes() for name in OLD | NEW if (path := workspace.root / name).exists()}


def killed_at(rename, workspace, monkeypatch):
    """Whether the new results took that many renames."""
    renames, replace = count(), Path.replace

    def dying(path, to):
        if next(renames) == rename:
            raise Killed
        return replace(path, to)

    with monkeypatch.context() as patch, suppress(Killed):
        patch.setattr(Path, "replace", dying)
        write_results(workspace, NEW, b"new")
        return False
    return True


def test_a_kill_at_any_rename_mixes_nothing_and_loses_nothing(tmp_path, monkeypatch):
    old, new, endings = dict.fromkeys(OLD, b"old"), dict.fromkeys(NEW, b"new"), []
    for rename in count():
        write_results(workspace := Workspace(tmp_path / str(rename)), OLD, b"old")
        (mine := workspace.masks / "by hand.png").write_bytes(b"mine")
        if not killed_at(rename, workspace, monkeypatch):
            break
        left = results(workspace)
        assert left in (old, new) if workspace.record.exists() else len(set(left.values())) <= 1
        if not workspace.record.exists():
            with pytest.raises(twin_plugin.InputError, match="'cracktwin export'"):
                twin_plugin.load(workspace.root)
        settle(workspace)
        endings.append(results(workspace))
        assert mine.read_bytes() == b"mine"
    assert endings == [old] * endings.count(old) + [new] * endings.count(new)
    assert min(endings.count(old), endings.count(new)) > 5


def test_a_file_that_is_saved_during_the_run_or_after_its_kill_is_not_replaced(tmp_path, monkeypatch):
    write_results(workspace := Workspace(tmp_path / "during"), OLD, b"old")

    def run():
        with holding(workspace), batch_of(workspace) as batch:
            batch.write(batch.schedule, b"new")
            workspace.schedule.write_bytes(b"mine")

    with pytest.raises(twin_plugin.InputError, match=r"cracks\.csv is not as"):
        run()
    assert results(workspace) == dict.fromkeys(OLD, b"old") | {"cracks.csv": b"mine"}

    write_results(workspace := Workspace(tmp_path / "after"), OLD, b"old")
    assert killed_at(10, workspace, monkeypatch)
    workspace.schedule.write_bytes(b"mine")
    with pytest.raises(twin_plugin.InputError, match=r"cracks\.csv is not as"):
        settle(workspace)
    assert workspace.schedule.read_bytes() == b"mine"


def test_an_unfinished_batch_in_a_mailed_folder_moves_nothing_outside(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/a").write_text("mine")
    (gone := (workspace := Workspace(tmp_path / "out")).ready / "gone/masks").mkdir(parents=True)
    (gone / "a").touch()
    workspace.masks.symlink_to(tmp_path / "private")
    with pytest.raises(twin_plugin.InputError, match="leads out of the output folder"):
        settle(workspace)
    assert (tmp_path / "private/a").exists()


def test_a_file_that_another_program_holds_open_leaves_the_old_results(tmp_path, monkeypatch):
    write_results(workspace := Workspace(tmp_path), OLD, b"old")

    def held_open(path, to, replace=Path.replace):
        if path == workspace.schedule:
            raise PermissionError(errno.EACCES, "In use", str(path), None, str(to))
        return replace(path, to)

    monkeypatch.setattr(Path, "replace", held_open)
    with pytest.raises(twin_plugin.CannotWrite, match=r"cracks\.csv: In use"):
        write_results(workspace, NEW, b"new")
    assert (results(workspace), workspace.ready.exists()) == (dict.fromkeys(OLD, b"old"), False)


def test_a_disk_that_fills_leaves_the_old_results(tmp_path, monkeypatch):
    write_results(workspace := Workspace(tmp_path), OLD, b"old")
    writes, write_bytes = count(), Path.write_bytes

    def filling(path, content):
        if next(writes) > 4:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", filling)
    with pytest.raises(twin_plugin.CannotWrite, match=r"No space left.*Make room"):
        write_results(workspace, NEW, b"new")
    assert results(workspace) == dict.fromkeys(OLD, b"old")


def test_cameras_that_colmap_could_not_write_whole_are_not_kept(tmp_path, demo):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200k", "none", tmp_path], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk")
    workspace = Workspace(tmp_path)

    def write():
        with holding(workspace), workspace.writing(workspace.sparse) as draft:
            draft.mkdir()
            pycolmap.Reconstruction(demo / "sparse").write(draft)

    try:
        with pytest.raises(twin_plugin.CannotWrite, match="No space left"):
            write()
        assert not workspace.sparse.exists()
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)
