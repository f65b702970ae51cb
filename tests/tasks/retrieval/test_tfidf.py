import numpy as np
import pytest

from framesift.tasks.retrieval.consistency import NEIGHBOURS, consistency, neighbours
from framesift.tasks.retrieval.corpus import Corpus
from framesift.tasks.retrieval.inversion import invert
from framesift.tasks.retrieval.postings import document_frequencies, words_of
from framesift.tasks.retrieval.tfidf import TfIdf
from tests.tasks.retrieval.scenes import described, query, vocabulary


def test_cosines_equal_those_of_dense_vectors_without_the_stopped_words():
    postings, words = invert([described(seed) for seed in range(20)], vocabulary()), vocabulary().words
    frequencies = document_frequencies(postings, words, np.ones(20, bool))
    counts = np.zeros((21, words))
    np.add.at(counts, (postings.keyframes, words_of(postings)), 1)
    np.add.at(counts[20], query(3).words[:, 0], 1)
    stopped = frequencies > np.quantile(frequencies, 0.95)
    vectors = counts * np.log(21 / np.maximum(frequencies, 1)) * ~stopped
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = TfIdf(Corpus([postings], np.arange(20)), frequencies, 20).cosines(query(3))
    assert stopped.any()
    assert np.allclose(cosines, vectors[:20] @ vectors[20], atol=1e-5)
    assert cosines.argmax() == 3


@pytest.mark.parametrize("noise", [0, 30, 3000])
def test_consistency_counts_the_neighbours_that_both_pictures_share(noise):
    random = np.random.default_rng(0)
    here = random.uniform(4000, 6000, (200, 2)).astype(np.float32)
    there = (here + random.uniform(-noise, noise, here.shape)).astype(np.uint16)
    words = np.arange(200)
    pairs = zip(neighbours(here), neighbours(there), strict=True)
    plain = sum(len(set(a) & set(b) - {-1}) for a, b in pairs)
    beyond_chance = max(plain - NEIGHBOURS**2, 0)
    assert consistency(words, neighbours(here), words, there) == pytest.approx(beyond_chance, abs=3)  # ties
    assert (plain > 100 * NEIGHBOURS) == (noise < 100)
