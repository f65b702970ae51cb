"""Workers here are threads of this process, so tests change what they see after the driver has looked."""

import logging
import shutil
import threading

import pytest
from distributed import Client, LocalCluster

from framesift.pipeline import build
from framesift.pipeline.cluster import clients, dispatch, orders
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.stages.listing import look_up
from framesift.pipeline.stages.preflight import check_sources, checking_index
from framesift.pipeline.store.places import folder_at
from framesift.tasks.errors import FramesiftError
from tests.pipeline.archives import write_photos

WORKER = r"Worker tcp://127\.0\.0\.1:\d+ \(\d, on .+\) "


def test_a_worker_with_another_version_is_named(archive, index, client, monkeypatch):
    write_photos(archive, range(2))
    start = dispatch.RemoteDispatcher.__init__

    def as_newer(dispatcher, *arguments):
        start(dispatcher, *arguments)
        dispatcher._version = "99.0"

    monkeypatch.setattr(dispatch.RemoteDispatcher, "__init__", as_newer)
    with pytest.raises(FramesiftError, match=WORKER + r"runs framesift 0\..*, but this is 99\.0"):
        build(archive, index, client)


def test_a_folder_of_the_same_name_is_not_the_index(index, client):
    with Runner(client) as runner, checking_index(runner, folder_at(index)):
        shutil.rmtree(index)
        index.mkdir()
        with pytest.raises(FramesiftError, match=WORKER + f"cannot write to the index {index}: .* same name"):
            runner.call(abs, -1)
        assert not list(index.iterdir())


def test_a_missing_part_of_the_archive_is_named_but_a_deleted_file_is_no_fault(archive, client):
    photos = [
        photo for folder in range(12) for photo in write_photos(archive / "disk" / str(folder), range(2))
    ]
    mounted = write_photos(archive / "mount" / "a", range(3))
    sources = [look_up(str(path)) for path in photos + mounted]
    with Runner(client) as runner:
        check_sources(runner, sources)
        mounted[0].unlink()
        assert runner.call(abs, -1) == 1
        check_sources(runner, sources)
        mounted[1].write_text("another file")
        mounted[2].unlink()
        with pytest.raises(
            FramesiftError, match=WORKER + f"cannot read the sources: {mounted[1]} has 12 bytes"
        ):
            runner.call(abs, -1)


def test_a_worker_that_joins_later_is_checked_too(archive, client, monkeypatch):
    (photo,) = write_photos(archive, [0])
    with Runner(client) as runner:
        check_sources(runner, [look_up(str(photo))])
        runner.call(abs, -1)
        photo.unlink()
        runner.call(abs, -1)
        monkeypatch.setattr(orders, "_passed", set())  # as in a new process
        with pytest.raises(FramesiftError, match=WORKER + f"cannot read the sources: {photo}: No such file"):
            runner.call(abs, -1)


def test_an_empty_cluster_is_waited_for_aloud_and_then_counted(client, caplog, monkeypatch):
    monkeypatch.setattr(dispatch, "_SETTLE_SECONDS", 0.5)
    options = {"dashboard_address": clients.LOOPBACK, "worker_dashboard_address": clients.LOOPBACK}
    options |= {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=0, threads_per_worker=3, **options) as cluster:
        threading.Timer(0.5, cluster.scale, [2]).start()
        with Client(cluster, set_as_default=False) as empty:
            assert Runner(empty).workers == 6
    assert "no workers; waiting" in caplog.text
