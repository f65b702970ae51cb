from functools import cache

import numpy as np
import pytest
from scipy.cluster.vq import kmeans2, vq

from framesift.tasks import sift
from framesift.tasks.features.layout import MIRROR
from framesift.tasks.vocabulary.mirror import with_mirrors
from framesift.tasks.vocabulary.quantizer import NO_WORD, PROJECTION_SHIFT, Quantizer
from framesift.tasks.vocabulary.size import MAX_WORDS, vocabulary_size
from framesift.tasks.vocabulary.training import train
from tests.samples import grey_of, textured


@cache
def descriptors(seed):
    return sift(grey_of(textured(seed))).descriptors


@pytest.fixture(scope="module")
def vocabulary():
    return train([descriptors(seed) for seed in range(10)], 256)


def test_held_out_distortion_is_near_that_of_flat_k_means(vocabulary):
    rows = np.concatenate([descriptors(seed) for seed in range(10)]).astype(np.float32)
    flat, _ = kmeans2(rows, 256, minit="points", seed=0)
    held_out = descriptors(10).astype(np.float32)
    words, _ = Quantizer(vocabulary).encode(descriptors(10))
    ours = ((held_out - with_mirrors(vocabulary.leaves)[words[:, 0]]) ** 2).sum(axis=1).mean()
    assert vocabulary.words == 256
    assert ours < 1.03 * (vq(held_out, flat)[1] ** 2).mean()


def test_probing_every_branch_is_an_exact_search(vocabulary):
    rows, centres = descriptors(11)[:200], with_mirrors(vocabulary.leaves).astype(int)
    words, _ = Quantizer(vocabulary).encode(rows, 4, probes=1000)
    distances = ((rows[:, None] - centres) ** 2).sum(axis=2)
    assert np.array_equal(np.take_along_axis(distances, words, 1), np.sort(distances)[:, :4])


def test_a_signature_is_the_side_of_its_leaf_on_each_axis(vocabulary):
    rows = descriptors(11)
    words, signatures = Quantizer(vocabulary).encode(rows)
    folded = np.where(words & 1, rows[:, MIRROR], rows)
    axes = vocabulary.axes.T.astype(int)
    plain = folded @ axes >> PROJECTION_SHIFT > vocabulary.leaves[words[:, 0] >> 1] @ axes >> PROJECTION_SHIFT
    assert np.array_equal(np.unpackbits(signatures[:, 0].view(np.uint8), axis=1, bitorder="little"), plain)


def test_a_mirrored_feature_has_the_twin_word_and_the_same_signature(vocabulary):
    quantizer = Quantizer(vocabulary)
    words, signatures = quantizer.encode(descriptors(11))
    mirrored_words, mirrored_signatures = quantizer.encode(descriptors(11)[:, MIRROR])
    twins = mirrored_words == words ^ 1
    assert twins.mean() > 0.998  # but for exact ties
    assert np.array_equal(mirrored_signatures[twins], signatures[twins])


@pytest.mark.parametrize(("distinct", "copies"), [(0, 1), (1, 1), (5, 1), (5, 1000)])
def test_few_descriptors_give_no_empty_word(distinct, copies):
    rows = np.tile(descriptors(0)[:distinct], (copies, 1))
    vocabulary = train([rows], 1000)
    assert len(vocabulary.leaves) == max(distinct, 1)
    words, _ = Quantizer(vocabulary).encode(descriptors(1), 4)
    assert (words[:, 0] != NO_WORD).all()
    assert words.max() < vocabulary.words
    assert len(np.unique(Quantizer(vocabulary).encode(rows)[0] >> 1)) == distinct


def test_the_size_follows_the_corpus():
    sizes = [vocabulary_size(3000 * photos) for photos in (0, 1, 100, 10_000, 100_000_000)]
    assert sizes == sorted(set(sizes))
    assert (sizes[0], sizes[-1]) == (2, MAX_WORDS)


def test_features_that_recur_keep_useful_signatures():
    random = np.random.default_rng(0)

    def shaken(rows, noise):
        return np.clip(rows + random.normal(0.5, noise, rows.shape), 0, 127).astype(np.uint8)

    scene = descriptors(0)[:100]
    quantizer = Quantizer(train([shaken(np.tile(scene, (300, 1)), 1)], vocabulary_size(30_000)))
    words, signatures = quantizer.encode(shaken(scene, 1))
    asked_words, asked_signatures = quantizer.encode(shaken(scene, 7), 4)
    distances = np.bitwise_count(signatures ^ asked_signatures).sum(axis=2)
    assert ((words == asked_words) & (distances < 40)).any(axis=1).mean() > 0.7
