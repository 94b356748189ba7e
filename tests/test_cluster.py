"""`--scheduler`, with a scheduler and workers as processes on loopback."""

import os
import pickle
import socket
import threading
from dataclasses import replace
from operator import call
from pathlib import Path

import pytest

import twin_plugin
from detection.inference import Detector, engine_of
from schemas.photos import read_pixels
from schemas.workspace import Workspace
from tests.clusters import loopback
from tests.pictures import cracked, save_photo
from twin_plugin.cluster import client, connecting
from twin_plugin.jobs.calls import Call


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with loopback(tmp_path_factory.mktemp("cluster") / "elsewhere") as started:
        started.add_worker()
        started.add_worker()
        started.wait_for_workers()
        yield started


@pytest.fixture
def photo(tmp_path):
    return save_photo(tmp_path / "photos/a.jpg", cracked(300, 400)[0])


def test_a_worker_is_killed_and_the_record_is_that_of_the_local_run(cluster, small, tmp_path, monkeypatch, capfd):
    def kill_one(step, done, total):
        if (step, done) == ("Measuring depth", 1):
            cluster.workers[0].kill()

    def spy(self, work, items, spread=client.DaskCluster.map):
        sent.add(getattr(work, "func", work).__name__)
        return spread(self, work, items)

    sent = set()
    monkeypatch.setattr(client.DaskCluster, "map", spy)
    monkeypatch.chdir(tmp_path)
    photos = os.path.relpath(small / "flight/photos")
    found = twin_plugin.inspect(photos, out="out", scheduler=cluster.address, progress=kill_one)
    assert (found == twin_plugin.load(small), len(found.cracks), cluster.workers[0].wait()) == (True, 3, -9)
    assert sent >= {
        "detect_photo",
        "store_features",
        "match_pair",
        "store_planes",
        "fuse_tile",
        "cast_shot",
    }
    assert capfd.readouterr() == ("", "")


def test_detect_draws_on_the_workers_and_wants_a_gpu_only_if_asked(cluster, photo, tmp_path):
    assert twin_plugin.detect(photo, out=tmp_path / "out", scheduler=cluster.address).photos[0].cracks
    assert (tmp_path / "out/overlays/a.jpg.jpg").is_file()
    with pytest.raises(twin_plugin.ClusterError, match=r"no worker of .* has a GPU"):
        twin_plugin.detect(photo, out=tmp_path / "out", scheduler=cluster.address, device="cuda")


def test_workers_with_other_code_or_other_disks_are_refused(cluster, photo, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(client, "code_key", lambda: "another")
        with pytest.raises(twin_plugin.ClusterError, match="another version"):
            twin_plugin.detect(photo, out=tmp_path / "out", scheduler=cluster.address)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(twin_plugin.ClusterError, match="does not see /proc/self/cwd/photos"):
        twin_plugin.detect(Path("/proc/self/cwd/photos"), out=tmp_path / "out", scheduler=cluster.address)


def test_a_task_checks_its_worker_and_its_own_timeout_is_not_waited_out(cluster, tmp_path, monkeypatch):
    with connecting.connected(cluster.address, Workspace(tmp_path), [], Call()) as connection:
        with pytest.raises(TimeoutError):
            list(connection.map(exec, ["raise TimeoutError"]))
        with pytest.raises(twin_plugin.ClusterError, match=r"does not see .*gone\.jpg"):
            list(connection.map(read_pixels, [tmp_path / "gone.jpg"]))
        with pytest.raises(twin_plugin.ClusterError, match="cannot load CrackTwin"):
            list(connection.map(exec, ["raise Exception('No module named twin_plugin')"]))
        monkeypatch.setattr(client, "code_key", lambda: "as if the worker had joined since")
        with pytest.raises(twin_plugin.ClusterError, match="another version"):
            list(connection.map(abs, [0]))


def test_workers_use_their_own_copy_of_the_weights_and_it_must_be_the_same():
    detector = pickle.loads(pickle.dumps(Detector.open(runs_here=False)))
    assert (detector.file, detector.calibration) == (None, Detector.open().calibration)
    for other in (replace(detector, digest="another"), replace(detector, weights="not installed")):
        with pytest.raises(twin_plugin.InputError, match="not the same on every worker"):
            engine_of(other)


def test_networks_run_only_where_there_is_a_gpu(cluster, tmp_path):
    cluster.add_worker("--resources", "GPU=1")
    cluster.wait_for_workers()
    with connecting.connected(cluster.address, Workspace(tmp_path), [], Call()) as connection:
        assert set(connection.for_networks("auto", None).map(call, [os.getpid] * 40)) == {cluster.workers[-1].pid}
        assert len(set(connection.for_networks("cpu", None).map(call, [os.getpid] * 40))) > 1


def test_no_worker_a_cancel_and_a_scheduler_that_dies(photo, tmp_path, monkeypatch):
    with loopback(tmp_path / "cluster") as empty:
        threading.Timer(0.5, (cancel := threading.Event()).set).start()
        with pytest.raises(twin_plugin.Cancelled):
            twin_plugin.detect(photo, out=tmp_path / "out", scheduler=empty.address, cancel=cancel)
        with monkeypatch.context() as patch:
            patch.setattr(client, "PATIENCE_S", 0)
            with pytest.raises(twin_plugin.ClusterError, match="has had no worker"):
                twin_plugin.detect(photo, out=tmp_path / "out", scheduler=empty.address)
        monkeypatch.setattr(connecting, "CONNECTING_S", 1)
        threading.Timer(1.5, empty.scheduler.kill).start()
        with pytest.raises(twin_plugin.ClusterError, match="has gone"):
            twin_plugin.detect(photo, out=tmp_path / "out", scheduler=empty.address)


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "ftp://127.0.0.1:{}", "", "127.0.0.1:x"])
def test_an_address_with_no_scheduler(photo, tmp_path, monkeypatch, form):
    monkeypatch.setattr(connecting, "CONNECTING_S", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        reserved.listen()  # and say nothing
        with pytest.raises(twin_plugin.ClusterError, match="cannot be reached"):
            twin_plugin.detect(photo, out=tmp_path / "out", scheduler=form.format(reserved.getsockname()[1]))
