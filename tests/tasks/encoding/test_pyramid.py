from collections import Counter

import numpy as np
import pytest
from scipy.sparse import random_array

from framesift.tasks.encoding.intersection import intersection_kernel
from framesift.tasks.encoding.pyramid import PlacedWords, encode_pictures
from framesift.tasks.encoding.settings import EncodingSettings


def scattered(seed, count, words):
    random = np.random.default_rng(seed)
    return PlacedWords(
        random.integers(words, size=count, dtype=np.int32), random.random((count, 2), np.float32)
    )


def matches(first, second, level):
    """Equation 1 of the paper, on histograms that are normalised by all of a picture's features."""
    one, other = (
        Counter(zip(words.tolist(), *(places * 2**level).astype(int).T.tolist(), strict=True))
        for words, places in (first, second)
    )
    return sum(min(one[key] / len(first.words), other[key] / len(second.words)) for key in one & other)


@pytest.mark.parametrize("levels", range(4))
def test_the_kernel_weighs_each_levels_new_matches(levels):
    pictures = [scattered(seed, count, 5) for seed, count in enumerate([1, 30, 200, 333])]
    _, pyramids = encode_pictures(pictures, EncodingSettings(words=5, levels=levels))
    kernel = intersection_kernel(pyramids)
    for row, column in np.ndindex(kernel.shape):
        found = [matches(pictures[row], pictures[column], level) for level in range(levels + 1)] + [0]
        expected = sum(
            (found[level] - found[level + 1]) / 2 ** (levels - level) for level in range(levels + 1)
        )
        assert kernel[row, column] == pytest.approx(expected, abs=1e-5)


def test_sizes_counts_and_a_picture_without_features():
    corner = PlacedWords(np.array([7], np.int32), np.ones((1, 2), np.float32))
    pictures = [scattered(0, 500, 400), scattered(1, 0, 400), corner]
    counts, pyramids = encode_pictures(pictures, EncodingSettings(words=400, levels=3))
    assert pyramids.shape == (3, 34_000)
    np.testing.assert_array_equal(
        counts.toarray(), [np.bincount(own.words, minlength=400) for own in pictures]
    )
    np.testing.assert_allclose(pyramids.sum(axis=1), [1, 0, 1], atol=1e-5)
    assert pyramids[[2]].indices.tolist() == [7, 4 * 400 + 7, 20 * 400 + 7, 84 * 400 + 7]


@pytest.mark.parametrize(("left", "right"), [(1, 1), (33, 70), (64, 5)])
def test_intersection_of_any_two_matrices(left, right):
    one, other = (random_array((rows, 40), density=0.2, format="csr", rng=rows) for rows in (left, right))
    expected = np.minimum(one.toarray()[:, None], other.toarray()).sum(axis=2)
    np.testing.assert_allclose(intersection_kernel(one, other), expected, atol=1e-5)
    np.testing.assert_array_equal(intersection_kernel(other), intersection_kernel(other, other))
    with pytest.raises(ValueError, match="columns"):
        intersection_kernel(one, other[:, :39])
