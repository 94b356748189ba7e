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
    with pytest.raises(InputError, match=r"model\.ifc was not written here"):
        workspace.check_replaceable([workspace.model], [])
    with pytest.raises(InputError, match="is an input"):
        workspace.check_replaceable([workspace.record], [workspace.record])


def test_a_file_put_in_the_place_of_ours_is_not_replaced(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.check_replaceable([workspace.model], [])  # by a run that failed before it wrote anything
    workspace.model.write_bytes(b"the owner's")
    with pytest.raises(InputError, match=r"model\.ifc was not written here"):
        workspace.check_replaceable([workspace.model], [])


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
