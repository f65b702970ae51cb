import json

import numpy as np
import pytest

from framesift.pipeline import add, build, encode, remove
from framesift.pipeline.query import Index
from framesift.pipeline.query.encoding import word_counts, word_patches
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.errors import UsageError
from tests.pipeline.archives import run, write_photo, write_photos
from tests.samples import encode_image


def rows_by_source(index, field):
    snapshot = Snapshot.open(index)
    sources = [snapshot.keyframe(*snapshot.locate(keyframe)).source for keyframe in snapshot.live]
    return dict(zip(sources, snapshot.rows("encoding", field).toarray().tolist(), strict=True))


@pytest.mark.parametrize("features", ["dense", "index"])
def test_rows_need_no_source_match_a_querys_and_follow_changes(tmp_path, archive, index, client, features):
    photos = write_photos(archive, range(4))
    (archive / "dot.png").write_bytes(encode_image(np.zeros((1, 1), np.uint8), "PNG").read())
    build([archive], index, client)
    archive.rename(tmp_path / "offline")
    summary = encode(index, client, features=features, words=20, levels=1)
    (tmp_path / "offline").rename(archive)
    assert summary == {"keyframes": 5, "features": features, "words": 20, "levels": 1, "dimensions": 100}

    snapshot, counts = Snapshot.open(index), rows_by_source(index, "words")
    for photo in photos:
        query = word_counts(snapshot, Index.open(index).read(photo))
        assert query.toarray()[0].tolist() == counts[str(photo)]
    for keyframe, pyramid in zip(snapshot.live, snapshot.rows("encoding", "pyramids").toarray(), strict=True):
        words, centres, extents = word_patches(snapshot, keyframe)
        cells = (centres >= 0.5) @ [1, 2]
        expected = np.bincount(20 * cells + words, minlength=80) / max(2 * len(words), 1)
        np.testing.assert_allclose(pyramid[20:], expected, atol=1e-6)
        assert extents.shape == centres.shape

    copy = write_photo(tmp_path / "more" / "copy.jpg", 0)
    add(index, [copy], client)
    remove(index, [photos[0]], client)
    counts[str(copy)] = counts.pop(str(photos[0]))
    assert rows_by_source(index, "words") == counts


def test_the_command_on_fewer_patches_than_words(archive, index, client):
    build(write_photos(archive, [0]), index, client)
    status, output, _ = run("encode", index, "--levels", 3, "--format", "json")
    assert (status, json.loads(output)["dimensions"]) == (0, 34_000)
    assert Snapshot.open(index).rows("encoding", "words").sum() == 19 * 14


def test_wrong_settings_are_refused(archive, index, client):
    build(write_photos(archive, [0]), index, client)
    for settings in {"words": 1025}, {"levels": -1}, {"step": 6}, {"features": "index", "scales": 2}:
        with pytest.raises(UsageError, match=[*settings][-1]):
            encode(index, **settings)


def test_a_small_archive_gets_the_same_words_wherever_it_lies(tmp_path, client):
    centres = []
    for place in tmp_path / "here", tmp_path / "there":
        build(write_photos(place, range(6)), place / "index", client)
        encode(place / "index", client, words=20)
        centres.append(Snapshot.open(place / "index").analysis("encoding").model["centres"])
    np.testing.assert_array_equal(*centres)
