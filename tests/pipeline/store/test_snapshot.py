import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

from framesift.pipeline import add, build, compact, remove, retrain, verify
from framesift.pipeline.store.folder import DamagedIndexError
from framesift.pipeline.store.manifest import read_summary
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.errors import FramesiftError
from tests.pipeline.archives import contents, write_photos

FROZEN = Path(__file__).parent / "format1/frozen/archive.idx"


@pytest.fixture
def photos(archive, index, client):
    photos = write_photos(archive, range(4))
    rows = ["0.jpg,1949,Rock and Roll", "1.jpg,1950.0,cat", "2.jpg,10000,Cat", "3.jpg,,=1+1"]
    (archive / "list.csv").write_text("\n".join(["path,year,label", *rows]))
    build(archive / "list.csv", index, client)
    return photos


def test_an_open_snapshot_outlives_the_files_that_it_came_from(photos, index, client):
    snapshot = Snapshot.open(index)
    remove(index, photos[:3], client)
    compact(index, client)
    (segment,) = snapshot.segments
    assert not (index / segment.entry.piece.name).exists()
    assert {snapshot.keyframe(segment, number).source for number in range(4)} == set(map(str, photos))
    assert segment.postings.feature_counts.sum() == snapshot.summary()["features"]


def test_readers_can_open_at_any_moment_of_a_write(photos, index, client):
    def write():
        for _ in range(3):
            remove(index, photos[0], client)
            compact(index, client)
            add(index, photos[0], client)

    with ThreadPoolExecutor() as pool:
        writing, seen = pool.submit(write), set()
        while not writing.done():
            keyframes, *_, count = contents(index)
            seen.add((len(keyframes), count, *verify(index)))
        writing.result()
    assert seen == {(3, 3), (4, 4)}


def test_where_filters_on_catalogue_columns(photos, index, client):
    def matching(*conditions):
        snapshot = Snapshot.open(index)
        (segment,), (mask,) = snapshot.segments, snapshot.where(conditions)
        return sorted(int(snapshot.keyframe(segment, n).source[-5]) for n in mask.nonzero()[0])

    assert matching() == [0, 1, 2, 3]
    assert matching("label=cat", "year<2000") == [1]
    remove(index, photos[1], client)
    assert matching("label=cat") == [2]
    (photos[0].parent / "list.csv").write_text("path,label\n0.jpg,cat")
    add(index, [photos[0].parent / "list.csv", *photos], client)
    compact(index, client)
    assert matching("label=cat") == [0, 2]


def test_a_truncated_segment_is_named_and_can_be_rebuilt(photos, index, client):
    before = contents(index)
    (chunk,) = index.glob("segments/*/postings.zarr/signatures/c.*")
    chunk.write_bytes(chunk.read_bytes()[:100])
    for use in (Snapshot.open, read_summary, lambda index: add(index, photos, client)):
        with pytest.raises(DamagedIndexError, match=str(chunk)):
            use(index)
    (problem,) = verify(index)
    assert str(chunk) in problem
    retrain(index, client)
    assert verify(index) == []
    assert contents(index) == before


def test_damage_never_gets_a_fresh_checksum(photos, index, client):
    remove(index, photos[0], client)
    (chunk,) = index.glob("segments/*/postings.zarr/signatures/c.*")
    chunk.write_bytes(chunk.read_bytes()[::-1])
    with pytest.raises(DamagedIndexError, match="checksum"):
        compact(index, client)
    assert verify(index) == [f"{chunk} does not match its checksum."]


def test_a_newer_format_is_refused(photos, index, client):
    (index / "manifest.json").write_text(json.dumps({"framesift_format": 99}))
    for use in (Snapshot.open, verify, lambda index: build(photos, index, client)):
        with pytest.raises(FramesiftError, match="version 99"):
            use(index)


def test_duckdb_reads_the_tables(photos, index):
    rows = duckdb.sql(
        f"select path, width, columns['year'] from '{index}/segments/*/keyframes.parquet' keyframes "
        f"join '{index}/tables/*/sources.parquet' sources on keyframes.source = sources.id order by path"
    )
    assert rows.fetchall()[0] == (str(photos[0]), 160, "1949")


def test_the_size_of_an_index_does_not_depend_on_its_random_names():
    manifest = Snapshot.open(FROZEN).manifest
    renamed = [
        replace(manifest, sources=manifest.sources._replace(name=f"tables/{n:016}")) for n in range(50)
    ]
    assert {other.summary()["bytes"] for other in renamed} == {manifest.summary()["bytes"]}


def test_a_changed_manifest_is_noticed(index):
    shutil.copytree(FROZEN, index)
    path = index / "manifest.json"
    path.write_bytes(path.read_bytes().replace(b'"max_features": 1', b'"max_features": 2'))
    assert verify(index) == [f"{path} is damaged."]


@pytest.mark.parametrize(
    ("name", "file"), [("../0123456789abcdef", "a"), ("/tmp", "a"), ("tables/0123456789abcdef", "../../../a")]
)
def test_a_manifest_cannot_name_files_outside_its_index(index, name, file):
    shutil.copytree(FROZEN, index)
    record = json.loads((index / "manifest.json").read_bytes())
    del record["checksum"]
    record["sources"] = {"name": name, "files": {file: [1, 0]}}
    (index / "manifest.json").write_text(json.dumps(record))
    with pytest.raises(DamagedIndexError, match=r"manifest\.json is damaged"):
        Snapshot.open(index)


@pytest.mark.parametrize(
    ("script", "unwanted"),
    [
        ("from framesift.pipeline.cli.app import app; app(['info', index], standalone_mode=False)", set()),
        ("from framesift.pipeline.store.manifest import read_summary; read_summary(index)", {"numpy"}),
        (
            "from framesift.pipeline.store.snapshot import Snapshot; s = Snapshot.open(index);"
            "s.postings, s.groups, s.keys, s.vocabulary, s.keyframe(*s.locate(s.live[0]))",
            {"pyarrow.compute", "pyarrow.dataset"},
        ),
    ],
)
def test_readers_load_only_what_they_need(script, unwanted, tmp_path):
    (tmp_path / "pandas.py").write_text("import os; os._exit(3)")  # Arrow would load it, were it installed
    unwanted = unwanted | {"dask", "distributed", "fsspec", "numba"}
    script = f"import sys; index = sys.argv[1]; {script}; assert not {unwanted} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script, FROZEN], check=True, capture_output=True, cwd=tmp_path)
