import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from framesift.pipeline import add, build, verify
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.query import Index
from framesift.pipeline.settings import Settings
from framesift.pipeline.stages import extraction, planning, sampling, training
from framesift.pipeline.stages.shards import Item, Recipe
from framesift.pipeline.store.places import folder_at
from framesift.pipeline.store.segment import Segment
from framesift.pipeline.store.snapshot import Snapshot
from framesift.pipeline.store.sources import Source
from framesift.tasks.errors import FramesiftError
from framesift.tasks.vocabulary.training import train
from tests.pipeline.archives import (
    contents,
    failures,
    files_in,
    give_fault,
    indexed,
    tally,
    write_photo,
    write_photos,
)
from tests.samples import panning, textured, write_video


def test_the_index_depends_on_neither_workers_nor_location_and_needs_no_main_guard(
    tmp_path, archive, index, client
):
    write_photos(archive, range(80))
    summary = build(archive, index, client)
    assert (summary["images"], summary["keyframes"], summary["failed"]) == (80, 80, 0)
    assert summary["bytes"] == pytest.approx(sum(map(len, files_in(index).values())), abs=100)
    assert len(Snapshot.open(index).segments) == 1
    shutil.copytree(archive, tmp_path / "elsewhere", copy_function=shutil.copy)
    (tmp_path / "script.py").write_text(
        "from framesift.pipeline import build\nbuild('elsewhere', 'b', workers=3)"
    )
    script = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (script.returncode, script.stdout, script.stderr) == (0, "", "")
    assert contents(tmp_path / "b") == contents(index)


def test_the_cluster_trains_what_one_process_would_and_decodes_once(archive, index, client, monkeypatch):
    photos = write_photos(archive, range(20))
    for photo in photos:
        give_fault(photo, "none")
    monkeypatch.setattr(sampling, "_BLOCK", 1000)
    shares = []
    monkeypatch.setattr(
        training, "share_out", lambda *given: shares.extend(sampling.share_out(*given)) or shares
    )
    build(archive, index, client, settings={"keep_descriptors": True, "words": 200})
    assert [tally(photo) for photo in photos] == [1] * 20

    snapshot = Snapshot.open(index)
    (segment,) = snapshot.segments
    kept = {segment.row(number).source: segment.described(number)["descriptors"] for number in range(20)}
    blocks = [np.concatenate([kept[share.outcome.source] for share in block]) for block in shares]
    assert len(blocks) > 1
    for ours, plain in zip(snapshot.vocabulary, train(blocks, 200), strict=True):
        np.testing.assert_array_equal(ours, plain)


def test_a_video_cut_into_ranges_has_whole_shots(tmp_path, archive, index, client, monkeypatch):
    write_video(archive / "film.mp4", panning(0, 200, 160, 120) + panning(1, 150, 160, 120), rate=5)
    assert build(archive, index, client)["videos"] == 1
    monkeypatch.setattr(planning, "_RANGE", 30.0)
    build(archive, tmp_path / "cut", client, vocabulary=index)
    assert contents(tmp_path / "cut") == contents(index)
    snapshot = Snapshot.open(tmp_path / "cut")
    (segment,) = snapshot.segments
    keyframes = [snapshot.keyframe(segment, number) for number in range(snapshot.keyframe_count)]
    shots = {(group, k.start, round(k.end, 3)) for group, k in zip(snapshot.groups, keyframes, strict=True)}
    assert shots == {(0, 0, 40), (1, 40, 70)}


def test_a_measured_video_is_not_probed_again_for_each_range(archive, index, client, monkeypatch):
    film = write_video(archive / "film.mp4", panning(0, 10, 160, 120), rate=5)
    with Runner(client) as runner:
        (unit,) = planning.plan_units(runner, [Source(str(film), id=1)])
    monkeypatch.delattr(extraction, "probe")
    (outcome,) = extraction.extract(Recipe(folder_at(index), Settings(), None), [Item(unit, None)])
    assert (outcome.status, outcome.part.end) == ("indexed", 2)


def test_the_stability_setting_drops_features_of_noise(archive, index, client):
    noise = np.random.default_rng(0).integers(0, 256, (10, 30, 40, 3), np.uint8).repeat(4, 1).repeat(4, 2)
    frames = [np.vstack(halves) for halves in zip(panning(0, 10, 160, 120), noise, strict=True)]
    write_video(archive / "film.mp4", frames, rate=5)
    features = build(archive, index, client)["features"]
    assert 0 < build(archive, index, client, settings={"stability": True})["features"] < features


def test_quantising_in_batches_changes_no_posting(archive, index, client, monkeypatch):
    build(photos := write_photos(archive, range(5)), index, client, settings={"words": 64})
    snapshot, postings = Snapshot.open(index), []
    recipe = Recipe(snapshot.folder, snapshot.settings, snapshot.manifest.basis.vocabulary)
    items = [Item(planning.Unit(0, number, str(photo)), None) for number, photo in enumerate(photos)]
    for batch in (1, 10**6):
        monkeypatch.setattr(extraction, "_BATCH", batch)
        postings.append(Segment(snapshot.folder, extraction.extract(recipe, items)[0].segment).postings)
    assert all(map(np.array_equal, *postings))


def test_every_page_is_kept_even_past_what_the_sample_holds(archive, index, client):
    write_photo(archive / "one.jpg", 0)
    first, *rest = (Image.fromarray(textured(seed % 5, 40, 30)) for seed in range(300))
    first.save(archive / "book.tif", save_all=True, append_images=rest)
    build(archive, index, client)
    places = [keyframe[0][:2] for keyframe in contents(index)[0]]
    assert places == [*(("book.tif", page) for page in range(1, 301)), ("one.jpg", None)]


def test_awkward_names_and_bad_files(archive, client):
    names = ["a b/x.jpg", "é/x.jpg", "写真 [1].JPG", os.fsdecode(b"caf\xe9.jpeg"), "a::b.png", "=1+1"]
    for seed, name in enumerate(names):
        write_photo(archive / name, seed)
    (archive / "empty.jpg").touch()
    (archive / "short.jpg").write_bytes((archive / names[0]).read_bytes()[:2000])
    (archive / "notes").write_text("no picture")
    (archive / "Thumbs.db").write_text("no picture")
    index = archive / os.fsdecode(b"ind\xe9x [1]")
    summary = build(archive, index, client)
    assert (summary["failed"], summary["skipped"]) == (2, 2)
    assert indexed(index, archive) == sorted(names)
    assert set(failures(index)) == {"empty.jpg", "short.jpg"}
    before = files_in(index)
    assert build(archive, index, client) == summary
    assert files_in(index) == before


def test_an_index_with_no_features_works_and_can_grow(archive, index, client):
    Image.new("L", (1, 1)).save(archive / "dot.png")
    Image.new("RGB", (100, 100), "white").save(archive / "blank.png")
    summary = build(archive, index, client)
    assert (summary["images"], summary["features"], verify(index)) == (2, 0, [])
    write_photo(archive / "photo.jpg", 0)
    assert build(archive, index, client)["words"] > summary["words"]


@pytest.mark.parametrize("copies", [1, 100])
def test_one_picture_or_many_copies_of_it_can_be_found(archive, index, client, copies):
    photos = [write_photo(archive / f"{number}.jpg", 0) for number in range(copies)]
    summary = build(archive, index, client, settings={"words": 10_000})
    assert summary["words"] < summary["features"] / copies
    for ranking in ("default", "tfidf"):
        hits = Index.open(index).search(photos[0], top=copies, ranking=ranking)
        assert {hit.source for hit in hits} == set(map(str, photos))
        assert all(0 < hit.score < np.inf for hit in hits)
        assert hits[0].verified


def test_sources_on_an_fsspec_url(tmp_path, archive, index, client):
    write_photos(archive / "sub", range(2))
    packed = shutil.make_archive(tmp_path / "packed", "zip", archive)
    build(archive, tmp_path / "local", client)
    for url in (f"zip://::{packed}", f"zip://sub/*.jpg::{packed}"):
        build(url, index, client)
        paths = {source.path for source in Snapshot.open(index).sources()}
        assert paths == {f"zip://sub/{seed}.jpg::{packed}" for seed in range(2)}
    assert contents(index)[1:] == contents(tmp_path / "local")[1:]


@pytest.mark.parametrize(
    ("source", "cause"),
    [("empty", "nothing to index"), ("text", "no pictures"), ("typo", "No file or folder")],
)
def test_nothing_to_index_is_an_error_that_leaves_no_folder(archive, index, client, source, cause):
    (archive / "empty").mkdir()
    (archive / "text").mkdir()
    (archive / "text/a.txt").touch()
    with pytest.raises(FramesiftError, match=cause):
        build(archive / source, index, client)
    assert not index.exists()


def test_a_run_that_can_index_none_of_its_sources_fails(archive, index, client):
    (archive / "empty.jpg").touch()
    with pytest.raises(FramesiftError, match=r"No source could be indexed.*empty\.jpg"):
        build(archive, index, client)
    assert list(failures(index)) == ["empty.jpg"]
    write_photos(archive, [0])
    for _ in range(2):  # the second time, it reads nothing but the bad file
        assert build(archive, index, client)["features"] > 0
    with pytest.raises(FramesiftError, match="No source could be indexed"):
        add(index, archive / "empty.jpg", client)


def test_a_small_change_loads_no_dask_and_starts_a_sandbox_only_to_decode(archive, index, client):
    build(write_photos(archive, range(3)), index, client)
    write_photos(archive / "new", range(3, 5))
    script = f"""
import sys
from framesift.pipeline import add, build, compact, remove
started, archive, index = [], {str(archive)!r}, {str(index)!r}
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and started.append(event))
add(index, archive)
print(len(started), "numba" in sys.modules)
build(archive, index), remove(index, archive + "/0.jpg"), compact(index)
print(len(started), "dask" in sys.modules or "numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1 False\n1 False\n"


def test_the_users_own_files_are_never_touched(archive, index, client):
    (photo,) = write_photos(archive, [0])
    (archive / "manifest.json").write_text("{}")
    before = files_in(archive)
    for out in (archive, photo):
        with pytest.raises(FramesiftError, match="not a framesift index"):
            build(photo, out, client)
    assert files_in(archive) == before
    build(photo, index, client)
    notes = [write_photo(index / name, 0) for name in ("hits.jpg", "work/mine.jpg", "segments/mine.jpg")]
    build(photo, index, client, settings={"words": 4})
    assert all(note.exists() for note in notes)
