import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from framesift.tasks.retrieval.corpus import Corpus, words_at
from framesift.tasks.retrieval.geometry import POSITION_STEPS
from framesift.tasks.retrieval.inversion import invert
from framesift.tasks.retrieval.postings import document_frequencies, merge
from framesift.tasks.vocabulary.quantizer import Quantizer
from tests.tasks.retrieval.scenes import described, vocabulary


def words_in(seed):
    return Quantizer(vocabulary()).encode(described(seed).descriptors)[0][:, 0]


def test_a_keyframe_reads_back_from_any_segment():
    segments = [
        invert([described(seed) for seed in seeds], vocabulary()) for seeds in ((0, 1), (), (2, 3, 4))
    ]
    corpus = Corpus(segments, np.arange(5))
    for seed in range(5):
        postings, rows = corpus.features(seed)
        order = np.argsort(words_in(seed), kind="stable")
        assert np.array_equal(words_at(postings, rows), words_in(seed)[order])
        assert np.allclose(postings.positions[rows] / POSITION_STEPS, described(seed).xy[order], atol=1e-5)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.lists(st.tuples(st.integers(0, 4), st.booleans()), max_size=3), min_size=1, max_size=3))
def test_merging_equals_inverting_what_is_kept(segments):
    parts = [invert([described(seed) for seed, _ in segment], vocabulary()) for segment in segments]
    keep = [np.array([kept for _, kept in segment], bool) for segment in segments]
    seeds = [seed for segment in segments for seed, kept in segment if kept]
    for merged, fresh in zip(merge(parts, keep), invert([*map(described, seeds)], vocabulary()), strict=True):
        assert merged.dtype == fresh.dtype
        assert np.array_equal(merged, fresh)
    frequencies = sum(
        document_frequencies(part, vocabulary().words, kept) for part, kept in zip(parts, keep, strict=True)
    )
    plain = np.zeros(vocabulary().words)
    for seed in seeds:
        plain[words_in(seed)] += 1
    assert np.array_equal(frequencies, plain)
