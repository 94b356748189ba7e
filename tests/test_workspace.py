import pytest

from schemas.errors import InputError
from schemas.workspace import Workspace


def test_a_failed_write_leaves_the_old_file(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.write(workspace.record, b"old")

    def fail():
        with workspace.writing(workspace.record) as draft:
            draft.write_bytes(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert workspace.record.read_bytes() == b"old"
    assert not list((workspace.work / "scratch").iterdir())


def test_only_our_own_files_are_replaced(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.check_replaceable([workspace.record], [])
    workspace.write(workspace.record, b"ours")
    workspace.check_replaceable([workspace.record], [])
    workspace.model.write_bytes(b"the owner's")
    with pytest.raises(InputError, match=r"model\.ifc is not as CrackTwin wrote it"):
        workspace.check_replaceable([workspace.model], [])
    with pytest.raises(InputError, match="is an input"):
        workspace.check_replaceable([workspace.record], [workspace.record])


@pytest.mark.parametrize("name", ["cracks.csv", "sparse/note.txt"])
def test_a_result_that_someone_changed_is_not_replaced(tmp_path, name):
    workspace = Workspace(tmp_path)
    workspace.write(workspace.schedule, b"ours")
    with workspace.writing(workspace.sparse) as draft:
        draft.mkdir()
        (draft / "images.bin").write_bytes(b"ours")
    workspace.check_replaceable([workspace.schedule, workspace.sparse], [])
    (tmp_path / name).write_bytes(b"the engineer's")
    with pytest.raises(InputError, match="is not as CrackTwin wrote it"):
        workspace.check_replaceable([workspace.schedule, workspace.sparse], [])


def test_masks_of_photos_that_are_gone_are_removed_and_nothing_else(tmp_path):
    workspace = Workspace(tmp_path)
    for name in ("kept.jpg", "gone.jpg", "by hand"):
        workspace.write(workspace.mask(name), b"")
    workspace.keep_photos(["kept.jpg", "gone.jpg"])
    workspace.keep_photos(["kept.jpg"])
    assert sorted(path.name for path in workspace.masks.iterdir()) == ["by hand.png", "kept.jpg.png"]


def test_two_runs_do_not_share_a_folder(tmp_path):
    with Workspace(tmp_path).locked(), pytest.raises(InputError, match="in use"), Workspace(tmp_path).locked():
        pass
