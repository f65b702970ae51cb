"""The real analyses together, on photos and video."""

import numpy as np
from scipy import sparse

from framesift.pipeline import (
    add,
    build,
    classify,
    cluster_keyframes,
    compact,
    embed,
    encode,
    remove,
    retrain,
    topics,
    verify,
)
from framesift.pipeline.stages.analyses.batches import Keyframes
from framesift.pipeline.stages.analyses.method import FEATURES, method_of
from framesift.pipeline.store.snapshot import Snapshot
from tests.pipeline.archives import write_photos
from tests.samples import encode_video, panning


def assert_rows_follow_from_the_models(index):
    snapshot = Snapshot.open(index)
    assert len(snapshot.analyses) == 5
    for name, analysis in snapshot.analyses.items():
        method = method_of(name)
        needs = method.needs(analysis.settings)
        batches = Keyframes(snapshot, None if needs == FEATURES else needs).batches(99)
        fresh = [method.apply(analysis.model, analysis.settings, batch) for batch in batches]
        for field in fresh[0]:
            expected = sparse.vstack([sparse.csr_array(own[field]) for own in fresh]).toarray()
            stored = sparse.csr_array(snapshot.rows(name, field)).toarray()
            np.testing.assert_allclose(stored, expected, atol=1e-4, err_msg=f"{name}: {field}")


def test_rows_follow_from_the_models_after_every_change(client, archive, index):
    for label, seeds in ("a", range(2)), ("b", range(2, 4)):
        (archive / label).mkdir()
        write_photos(archive / label, seeds)
    (archive / "a" / "clip.mp4").write_bytes(encode_video(panning(0, 12, 160, 120)).read())
    build(archive, index, client, settings={"words": 64})
    encode(index, client, features="index", words=8)
    topics(index, client, topics=2, iterations=2)
    embed(index, client, over="topics")
    cluster_keyframes(index, client, over="pixels", k=2)
    classify(index, index, client, method="naive-bayes", over="words", words=8, scales=1, step=16)
    assert_rows_follow_from_the_models(index)
    remove(index, archive / "b", client)
    retrain(index, client)
    assert_rows_follow_from_the_models(index)
    remove(index, archive, client)
    add(index, archive / "b", client)
    compact(index, client)
    assert_rows_follow_from_the_models(index)
    assert verify(index) == []
