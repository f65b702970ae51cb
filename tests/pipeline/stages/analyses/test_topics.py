import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from framesift.pipeline import add, build, cluster_keyframes, encode, remove, topics, verify
from framesift.pipeline.query import Index
from framesift.pipeline.results import save_sheet
from framesift.tasks.errors import FramesiftError, UsageError
from tests.pipeline.archives import run


def write_stripes(folder, direction, seed):
    """Broken stripes that run one way."""
    noise = np.random.default_rng(seed).integers(0, 256, (5, 40), np.uint8)
    path = folder / f"{direction}-{seed}.png"
    Image.fromarray(noise if direction == "down" else noise.T).resize((160, 160)).save(path)
    return path


def directions(hits):
    return [hit.source.rpartition("/")[2].partition("-")[0] for hit in hits]


@pytest.fixture(scope="module")
def striped(tmp_path_factory, client):
    folder = tmp_path_factory.mktemp("striped")
    photos = [write_stripes(folder, ("down", "across")[seed % 2], seed) for seed in range(10)]
    build(photos, folder / "index", client, settings={"words": 64})
    encode(folder / "index", client, words=np.int64(24))
    return folder / "index"


@pytest.fixture
def index(striped, tmp_path):
    return shutil.copytree(striped, tmp_path / "index")


@pytest.mark.parametrize("model", ["lda", "plsa", "lsa"])
def test_topics_find_more_of_the_same_kind(index, tmp_path, client, model):
    summary = topics(index, client, model=model, topics=2, iterations=3)
    assert (summary["keyframes"], summary["model"], summary["words"]) == (10, model, 24)
    opened = Index.open(index)
    for direction in "down", "across":
        hits = opened.search(write_stripes(tmp_path, direction, 99), ranking="topics", top=5)
        assert directions(hits) == [direction] * 5
        assert (
            directions(opened.search_keyframe(hits[0].keyframe, ranking="topics", top=5)) == [direction] * 5
        )
    assert sum(topic.share for topic in opened.topics.listed) == pytest.approx(1)


def test_topics_follow_the_index(index, tmp_path, client):
    query = write_stripes(tmp_path, "down", 99)
    with pytest.raises(FramesiftError, match="Run `framesift topics`"):
        Index.open(index).search(query, ranking="topics")
    topics(index, client, topics=2, iterations=3)
    before = Index.open(index)
    gone = before.search(query, ranking="topics")[0].source
    add(index, [query], client)
    remove(index, [gone], client)

    after = Index.open(index)
    np.testing.assert_equal(after.snapshot.analysis("topics").model, before.snapshot.analysis("topics").model)
    sources = [hit.source for hit in after.search(query, ranking="topics", top=5)]
    assert str(query) in sources
    assert gone not in sources
    for topic in after.topics.listed:
        assert sorted(topic.keyframes) == after.snapshot.live.tolist()
        places = [after.snapshot.keyframe(*after.snapshot.locate(number)) for number in topic.keyframes[:5]]
        assert len(set(directions(places))) == 1
    assert verify(index) == []


def test_the_command_keeps_the_settings_and_draws(index, tmp_path, client):
    topics(index, client, model="plsa", topics=3, iterations=20)
    sheets, plot = tmp_path / "sheets", tmp_path / "plot.png"
    sheets.mkdir()
    save_sheet(Image.new("RGB", (8, 8)), sheets / "topic-003.jpg")  # of an earlier model
    status, output, _ = run("topics", index, "--sheets", sheets, "--plot", plot, "--format", "json")
    assert (status, json.loads(output)["model"], json.loads(output)["topics"]) == (0, "plsa", 3)
    assert sorted(path.name for path in sheets.iterdir()) == [f"topic-00{number}.jpg" for number in range(3)]
    for path in plot, *sheets.iterdir():
        assert np.asarray(Image.open(path)).std() > 10


def test_sheets_replace_earlier_ones_but_never_a_photo(index, tmp_path):
    sheets = tmp_path / "sheets"
    sheets.mkdir()
    save_sheet(Image.open(write_stripes(sheets, "down", 99)), sheets / "cluster-007.jpg")
    assert run("cluster", index, "-k", 2, "--sheets", sheets)[0] == 0
    assert sorted(path.stem for path in sheets.iterdir()) == ["cluster-000", "cluster-001", "down-99"]
    Image.new("RGB", (8, 8)).save(sheets / "cluster-001.jpg")
    status, _, message = run("cluster", index, "--sheets", sheets)
    assert (status, "would overwrite" in message, len([*sheets.iterdir()])) == (2, True, 3)


def test_lsa_can_be_mapped_and_does_not_block_an_add(index, tmp_path, client):
    topics(index, client, model="lsa", topics=3)
    assert cluster_keyframes(index, client, over="topics", k=2)["sizes"] == [5, 5]
    add(index, [write_stripes(tmp_path, "down", 99)], client)
    snapshot = Index.open(index).snapshot
    assert snapshot.rows("topics", "topics").min() < 0
    assert sorted(np.bincount(snapshot.rows("clusters", "cluster")[:, 0])) == [5, 6]


def test_lsa_cannot_be_untempered(striped):
    with pytest.raises(UsageError, match="no EM"):
        topics(striped, model="lsa", tempered=False)


def test_settings_stay_unless_they_lose_their_meaning(index, client):
    def held(name, *keys):
        return [Index.open(index).snapshot.analysis(name).settings[key] for key in keys]

    assert encode(index, client, step=16)["words"] == 24
    encode(index, client, features="index")
    assert held("encoding", "words", "step") == [24, 8]
    cluster_keyframes(index, client, over="pixels", k=3, restarts=2)
    cluster_keyframes(index, client, seed=1)
    assert held("clusters", "over", "distance", "k", "restarts") == ["pixels", "euclidean", 3, 2]
    cluster_keyframes(index, client, over="words", method="agglomerative")
    assert held("clusters", "distance", "k", "restarts", "seed") == ["hellinger", 3, 4, 1]


def test_small_analyses_load_no_dask_or_scikit_learn_and_start_no_process(index):
    script = f"""
import subprocess, sys
from framesift.pipeline import cluster_keyframes, embed, topics
subprocess.Popen.__init__ = None
for analyse in topics, embed, cluster_keyframes:
    analyse({str(index)!r})
assert not {{"dask", "sklearn", "matplotlib"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
