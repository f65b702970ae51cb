import shutil

import numpy as np
import pytest
from scipy.sparse import csr_array

from framesift.pipeline import add, build, compact, forget, remove, retrain, verify
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.stages.analyses import analysing, method, refreshing
from framesift.pipeline.stages.analyses.analysing import analyse
from framesift.pipeline.stages.analyses.batches import Keyframes
from framesift.pipeline.stages.analyses.method import Method
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.errors import FramesiftError
from tests.pipeline.archives import write_photos
from tests.pipeline.toy_analyses import centre, double


@pytest.fixture
def fits(monkeypatch):
    """Put two toy methods in place of the real ones, and record each fit."""
    calls = []

    def fitter(name):
        def fit(runner, keyframes, settings):
            calls.append((name, len(keyframes)))
            return {"offset": np.float32(settings["offset"] + len(keyframes))}

        return fit

    methods = {
        "encoding": Method(fitter("encoding"), centre, {"offset": 0}, lambda _: None, "Toy", batch=2),
        "topics": Method(fitter("topics"), double, {"offset": 0}, lambda _: "encoding", "Toy", batch=3),
    }
    for module in analysing, method, refreshing:
        monkeypatch.setattr(module, "method_of", methods.__getitem__)
    return calls


def run(client, index, name, **settings):
    with Runner(client) as runner:
        return analyse(runner, index, name, settings)


def assert_right(index):
    snapshot = Snapshot.open(index)
    pixels = np.concatenate([batch.vectors("pixels") for batch in Keyframes(snapshot, None).batches(99)])
    expected = pixels - snapshot.analysis("encoding").model["offset"]
    words = snapshot.rows("encoding", "words")
    assert isinstance(words, csr_array)
    assert np.array_equal(words.toarray(), expected)
    assert np.array_equal(snapshot.rows("topics", "topics"), 2 * expected)
    assert np.array_equal(snapshot.rows("topics", "topics", snapshot.live[::-2]), 2 * expected[::-2])
    assert verify(index) == []


def stored_rows(index):
    return sum(len(block.keys) for block in Snapshot.open(index).analysis("topics").blocks)


def test_analyses_follow_every_change(client, archive, index, fits):
    photos = write_photos(archive, range(5))
    build(archive, index, client, settings={"words": 64})
    run(client, index, "topics")
    assert fits == [("encoding", 5), ("topics", 5)]
    assert_right(index)

    run(client, index, "topics")
    add(index, write_photos(archive, range(5, 8)), client)
    remove(index, photos[1:4], client)
    assert_right(index)
    assert (len(fits), stored_rows(index)) == (2, 8)
    compact(index, client)
    assert_right(index)
    assert stored_rows(index) == 5

    run(client, index, "encoding", offset=1)
    assert fits[2:] == [("encoding", 5), ("topics", 5)]
    add(index, write_photos(archive, range(8, 20)), client)
    assert fits[4:] == [("encoding", 17), ("topics", 17)]
    assert_right(index)

    with pytest.raises(FramesiftError, match=r"First forget.*topics"):
        forget(index, "encoding")
    forget(index, "topics")
    forget(index, "encoding")
    assert not (index / "analyses").exists()


def test_a_stopped_analysis_resumes(client, archive, index, fits, monkeypatch):
    write_photos(archive, range(5))
    build(archive, index, client)
    with monkeypatch.context() as patch:
        patch.setattr("framesift.pipeline.store.writer.Writer.publish", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(client, index, "topics")
    assert not Snapshot.open(index).analyses
    left = set(index.glob("analyses/*"))
    run(client, index, "topics")
    assert len(fits) == 2
    assert set(index.glob("analyses/*")) == left
    assert not (index / "work").exists()
    assert_right(index)


def test_retrain_makes_lost_pieces_again(client, archive, index, fits):
    build(write_photos(archive, range(3)), index, client, settings={"words": 64})
    held = run(client, index, "topics").manifest.analyses
    for piece in held["encoding"].blocks[0], held["topics"].model:
        shutil.rmtree(index / piece.name)
    retrain(index, client)
    assert fits[2:] == [("topics", 3)]
    assert_right(index)


def test_an_analysis_that_fails_names_the_way_out(client, archive, index, fits, caplog, monkeypatch):
    first, *others = write_photos(archive, range(2))
    build(others, index, client, settings={"words": 64})
    run(client, index, "encoding")
    monkeypatch.setattr(refreshing.Refresh, "_blocks", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        add(index, first, client)
    assert "framesift forget INDEX encoding" in caplog.text
    forget(index, "encoding")
    assert add(index, first, client)["keyframes"] == 2
