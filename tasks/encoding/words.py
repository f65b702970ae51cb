"""The small vocabulary: learn it, and give its words to dense patches or to an index's features."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from framesift.tasks.arrays import Doubles, Int32s, Int64s, UInt8s, UInt16s, stable_order
from framesift.tasks.encoding.dense import dense_sift
from framesift.tasks.encoding.grid import Grid
from framesift.tasks.encoding.pyramid import PlacedWords
from framesift.tasks.retrieval.geometry import POSITION_STEPS
from framesift.tasks.retrieval.postings import Postings
from framesift.tasks.vocabulary.kmeans import cluster
from framesift.tasks.vocabulary.mirror import with_mirrors
from framesift.tasks.vocabulary.nearest import MAX_GROUP, nearest, nearest_keys, pack

_ROUNDS = 8


def sample_descriptors(grey: UInt8s, grid: Grid, count: int) -> UInt8s:
    """At most `count` of a picture's descriptors. The choice depends on the picture alone."""
    descriptors = dense_sift(grey, grid).descriptors
    return descriptors[np.random.default_rng(int(grey.sum())).permutation(len(descriptors))[:count]]


def learn_centres(descriptors: UInt8s, words: int) -> UInt8s:
    """At most `words` centres; fewer if the descriptors are too few or too alike."""
    return cluster(descriptors, words, _ROUNDS, seed=0)[0]


def group_words(leaves: UInt8s, words: int, sample: int) -> Int32s:
    """Cluster an index's vocabulary, from a sample of its words, and give the small word of each."""
    large = with_mirrors(leaves)
    centres = learn_centres(large[np.random.default_rng(0).permutation(len(large))[:sample]], words)
    return nearest(large, centres)[:, 0]


def dense_words(pictures: Iterable[UInt8s], grid: Grid, centres: UInt8s) -> Iterator[PlacedWords]:
    panels = pack(centres)
    for grey in pictures:
        descriptors, places = dense_sift(grey, grid)
        keys = nearest_keys(descriptors, np.arange(len(places)), np.zeros(len(places), np.int32), panels, 1)
        yield PlacedWords(keys[:, 0] & (MAX_GROUP - 1), places)


def feature_rows(postings: Postings, keyframes: UInt16s) -> list[Int64s]:
    """The rows that each of some keyframes, in ascending order, has in its segment's postings."""
    wanted = np.zeros(len(postings.feature_counts), np.bool_)
    wanted[keyframes] = True
    rows = np.flatnonzero(wanted[postings.keyframes])
    rows = rows[stable_order(postings.keyframes[rows])]
    return np.split(rows, np.cumsum(postings.feature_counts[keyframes])[:-1])


def stored_words(
    postings: Postings, rows: Sequence[Int64s], sizes: Doubles, groups: Int32s
) -> Iterator[PlacedWords]:
    """The features at each keyframe's `rows`, given the keyframes' widths and heights."""
    words = groups[postings.words].repeat(np.diff(postings.offsets))
    for own, size in zip(rows, sizes, strict=True):
        places = postings.positions.take(own, axis=0) * (size.max() / size / POSITION_STEPS)
        yield PlacedWords(words[own], places.astype(np.float32))
