"""Every version must pass these, with the index that the first release wrote. See docs/format.md."""

import json
import shutil
import zlib
from pathlib import Path

import duckdb
import numpy as np
import pytest
import zarr
from PIL import Image, ImageOps
from scipy.sparse import csr_array, issparse

from framesift.pipeline import add, classify, compact, relocate, remove, verify
from framesift.pipeline.query import Index
from framesift.pipeline.store.snapshot import Snapshot
from tests.samples import encode_image

FROZEN = Path(__file__).parent / "format1/frozen"
INDEX, QUERY = FROZEN / "archive.idx", FROZEN / "query.jpg"
ARCHIVE = "/tmp/framesift-format-1/archive"  # as the index knows it
OUTLINE = np.array([[30, 20], [170, 20], [170, 130], [30, 130]])  # of the query in tower.jpg
FIELDS = {
    "encoding": ["words", "pyramids"],
    "topics": ["topics"],
    "embedding": ["coordinates"],
    "clusters": ["cluster", "distortion"],
    "labels": ["label", "score"],
}


def manifest(index=INDEX):
    return json.loads((index / "manifest.json").read_bytes())


def arrays(piece, group):
    found = zarr.open_group(INDEX / piece["name"] / f"{group}.zarr", mode="r")
    return {name: array[:] for name, array in found.arrays()}


def rows(snapshot, analysis, field):
    matrix = snapshot.rows(analysis, field)
    return matrix.toarray() if issparse(matrix) else matrix


def names(snapshot):
    return [Path(snapshot.keyframe(*snapshot.locate(number)).source).name for number in snapshot.live]


def verified(index, query, **options):
    return [hit for hit in Index.open(index).search(query, **options) if hit.verified]


def test_it_is_intact_and_says_what_it_holds():
    assert verify(INDEX) == []
    snapshot = Snapshot.open(INDEX)
    summary = snapshot.summary()
    counts = {"images": 3, "videos": 1, "keyframes": 7, "features": 840, "failed": 1, "skipped": 1}
    assert counts.items() <= summary.items()
    assert snapshot.errors() == [
        {"source": f"{ARCHIVE}/empty.jpg", "status": "failed", "reason": "the file is empty"},
        {"source": f"{ARCHIVE}/notes.txt", "status": "skipped", "reason": "not a picture or video"},
    ]


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_crop_is_found_and_outlined(mirrored):
    query = encode_image(ImageOps.mirror(Image.open(QUERY)), "PNG") if mirrored else QUERY
    (hit,) = verified(INDEX, query)
    assert (hit.source, hit.mirrored) == (f"{ARCHIVE}/tower.jpg", mirrored)
    assert hit.columns == {"label": "town", "year": "1950"}
    assert hit.inliers >= 20  # of about 34; fewer means that features no longer match those of format 1
    np.testing.assert_allclose(hit.outline, OUTLINE[[1, 0, 3, 2]] if mirrored else OUTLINE, atol=2)


def test_pages_shots_columns_and_removals_hold():
    (hit,) = verified(INDEX, FROZEN / "archive/album.tif", page=2)
    assert (hit.source, hit.page) == (f"{ARCHIVE}/album.tif", 2)
    (hit,) = verified(INDEX, FROZEN / "archive/film.mp4", at=0.9, where=["year>1980"])
    assert (hit.source, hit.start, hit.end) == (f"{ARCHIVE}/film.mp4", 0.6, 1.2)
    assert not verified(INDEX, QUERY, where=["year>1980"])
    assert not verified(INDEX, FROZEN / "archive/withdrawn.jpg")


def test_the_manifest_is_as_documented():
    content = (INDEX / "manifest.json").read_bytes()
    assert manifest()["checksum"] == zlib.crc32(content[: content.rindex(b', "checksum"')])


def test_postings_follow_from_the_features_as_documented():
    piece = manifest()["segments"][0]["piece"]
    postings, features = arrays(piece, "postings"), arrays(piece, "features")
    vocabulary = arrays(manifest()["vocabulary"], "vocabulary")
    keyframes = np.repeat(np.arange(len(postings["feature_counts"])), np.diff(features["xy_offsets"]))
    scales, angles = np.round(-16 * np.log2(features["scale"])), np.round(features["angle"] * 128 / np.pi)
    packed = np.column_stack([keyframes, np.floor(features["xy"] * 65535 + 0.5), scales, angles % 256])
    stored = np.column_stack([postings[name] for name in ("keyframes", "positions", "poses")])
    np.testing.assert_allclose(np.sort(packed, axis=0), np.sort(stored, axis=0), atol=1)
    own = np.abs(stored[:, None] - packed).sum(axis=2).argmin(axis=1)

    words, descriptors = (
        np.repeat(postings["words"], np.diff(postings["offsets"])),
        features["descriptors"][own],
    )
    mirrors = descriptors.reshape(-1, 4, 4, 8)[:, ::-1, :, -np.arange(8)].reshape(-1, 128)
    descriptors = np.where(words[:, None] % 2, mirrors, descriptors)
    axes = vocabulary["axes"].T.astype(int)
    bits = descriptors @ axes >> 3 > vocabulary["leaves"][words // 2] @ axes >> 3
    signatures = np.packbits(bits, axis=1, bitorder="little").view("<u8")
    np.testing.assert_array_equal(signatures, postings["signatures"])


@pytest.mark.parametrize("analysis", FIELDS)
def test_analyses_read_back_as_documented(analysis):
    (segment,), (block,) = manifest()["segments"], manifest()["analyses"][analysis]["blocks"]
    table = duckdb.read_parquet(str(INDEX / segment["piece"]["name"] / "keyframes.parquet"))
    keys = [
        (source + ((page or 0) + round((time or 0) * 1e6)) * 0x1E3779B97F4A7C15) % 2**62
        for source, page, time in table.select("source, page, time").fetchall()
    ]
    ((start, stop),) = segment["removed"]
    del keys[start:stop]
    dense = arrays(block, "rows")
    order = list(map(dense["keys"].tolist().index, keys))
    for field in FIELDS[analysis]:
        if field in dense:
            matrix = dense[field]
        else:
            parts = arrays(block, field)
            matrix = csr_array((parts["data"], parts["indices"], parts["indptr"]), parts["shape"]).toarray()
        np.testing.assert_array_equal(rows(Snapshot.open(INDEX), analysis, field), matrix[order])


def test_a_saved_classifier_judges_as_it_did(client):
    snapshot = Snapshot.open(INDEX)
    predictions = classify(FROZEN / "model.npz", INDEX, client, store=False)["predictions"]
    scores = sorted(row["score"] for row in predictions)
    np.testing.assert_allclose(scores, np.sort(rows(snapshot, "labels", "score")[:, 0]), atol=0.05)
    assert [row["label"] for row in predictions] == ["country"] * 2 + ["town"] + ["country"] * 3 + ["town"]


def test_a_copy_can_be_changed_and_its_models_still_mean_the_same(tmp_path, archive, index, client):
    shutil.copytree(FROZEN, tmp_path, dirs_exist_ok=True)
    relocate(index, ARCHIVE, archive)
    assert [hit.source for hit in verified(index, QUERY)] == [str(archive / "tower.jpg")]

    add(index, shutil.copy(archive / "tower.jpg", archive / "twin.jpg"), client)
    snapshot = Snapshot.open(index)
    tower, twin = map(names(snapshot).index, ["tower.jpg", "twin.jpg"])
    for analysis, fields in FIELDS.items():
        assert manifest(index)["analyses"][analysis]["model"] == manifest()["analyses"][analysis]["model"]
        for field in fields:
            matrix = rows(snapshot, analysis, field).astype(float)
            distances = np.linalg.norm(matrix - matrix[tower], axis=1)
            assert distances[twin] <= 0.3 * distances.max(), field  # features vary a little between CPUs

    remove(index, archive / "tower.jpg", client)
    assert compact(index, client)["keyframes"] == 7
    assert verify(index) == []
    assert [segment["removed"] for segment in manifest(index)["segments"]] == [[]]
    assert [hit.source for hit in verified(index, QUERY)] == [str(archive / "twin.jpg")]
