import json
import os
import resource
import signal

import psutil
import pytest

from framesift.pipeline import add, build, verify
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.errors import FramesiftError
from tests.pipeline.archives import (
    contents,
    finished_sources,
    give_fault,
    run,
    start,
    tally,
    wait_until,
    write_photos,
)


def test_build_on_a_scheduler_with_settings_and_a_bad_file(tmp_path, archive, index, client):
    write_photos(archive, range(3))
    (archive / "empty.jpg").touch()
    (tmp_path / "settings.toml").write_text("words = 8\nmax_features = 10")
    flags = "--settings", tmp_path / "settings.toml", "--max-features", 30, "--strict", "--format", "json"
    status, output, messages = run(
        "build", archive, "--out", index, "--scheduler", client.scheduler.address, *flags
    )
    assert (status, json.loads(output)) == (1, Snapshot.open(index).summary())
    assert json.loads(output).items() >= {"images": 3, "features": 90, "words": 8, "failed": 1}.items()
    assert "Indexing: 3/3 pictures" in messages
    assert "framesift errors" in messages
    (row,) = json.loads(run("errors", index, "--format", "json")[1])
    assert (row["source"], row["status"]) == (str(archive / "empty.jpg"), "failed")
    next(index.glob("segments/*/keyframes.parquet")).unlink()
    status, output, _ = run("verify", index, "--format", "json")
    assert (status, json.loads(output)["ok"], len(json.loads(output)["problems"])) == (1, False, 1)


@pytest.mark.parametrize(
    ("arguments", "expected", "cause"),
    [
        (["info", "nowhere"], 1, "no framesift index"),
        (["build", "nowhere", "--out", "index"], 1, "No file or folder"),
        (["build", ".", "--out", "index", "--preset", "best"], 2, "preset must be one of"),
        (["build", ".", "--out", "index", "--settings", "nowhere"], 1, "No such file"),
        (["build", "."], 2, "--out"),
    ],
)
def test_a_mistake_gets_one_line(archive, arguments, expected, cause):
    status, output, messages = run(*arguments, cwd=archive)
    assert (status, output, len(messages.splitlines())) == (expected, "", 1)
    assert cause in messages
    assert not list(archive.iterdir())


def test_a_full_disk_leaves_the_index_whole(archive, index, client):
    build(write_photos(archive, range(4)), index, client)
    before = contents(index)
    write_photos(archive, range(4, 8))
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))  # noqa: E731
    status, _, messages = run("add", index, archive, preexec_fn=limit)
    assert (status, len(messages.splitlines())) == (1, 1)
    assert "no room left" in messages
    assert (contents(index), verify(index), (index / "work").exists()) == (before, [], False)
    assert add(index, archive, client)["images"] == 8


@pytest.mark.parametrize(
    ("command", "stop"),
    [
        ("build", lambda process: os.killpg(process.pid, signal.SIGINT)),
        ("build", lambda process: os.killpg(process.pid, signal.SIGKILL)),
        ("add", lambda process: process.kill()),
    ],
    ids=["ctrl-c", "all killed", "driver killed"],
)
def test_a_stopped_job_resumes_without_redoing_a_shard(tmp_path, archive, index, client, command, stop):
    calm, first = tmp_path / "calm", write_photos(archive, range(15))
    if command == "add":
        build(first, calm, client)
        build(first, index, client)
    photos = write_photos(archive, range(15, 40))
    build(archive, calm, client)
    for photo in photos:
        give_fault(photo, "slow", 1)
    process = start(
        *(["add", index, archive] if command == "add" else ["build", archive, "--out", index]), "--workers", 2
    )
    wait_until(lambda: len(list(index.glob("work/*.json"))) >= 2)
    with pytest.raises(FramesiftError, match="Another process is writing"):
        build(archive, index, client)
    workers = psutil.Process(process.pid).children()
    stop(process)
    messages = process.communicate(timeout=30)[1]
    wait_until(lambda: not any(map(is_running, workers)))
    if process.returncode != -signal.SIGKILL:
        assert process.returncode == 130
        assert "again to resume" in messages.splitlines()[-1]
    if command == "add":
        assert len(contents(index)[0]) == 15

    done = finished_sources(index)
    before = {str(photo): tally(photo) for photo in photos}
    build(archive, index, client)
    assert contents(index) == contents(calm)
    finished = {source.path for source in Snapshot.open(index).sources() if source.id in done} & set(before)
    assert finished
    assert finished == {str(photo) for photo in photos if tally(photo) == before[str(photo)]}
    assert not (index / "work").exists()


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
