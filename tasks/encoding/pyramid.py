"""Bags of words and spatial pyramids (Lazebnik, Schmid and Ponce 2006), as sparse rows.

A pyramid's columns run through the levels from 0, a level's cells row by row, and a cell's words.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from framesift.tasks.arrays import Floats, Int32s
from framesift.tasks.encoding.settings import EncodingSettings
from framesift.tasks.kernels.compiler import frozen, kernel


class PlacedWords(NamedTuple):
    """The features of one picture."""

    words: Int32s
    places: Floats  # (features, 2): x and y, as shares of the picture's width and height


def level_weights(levels: int) -> Floats:
    """Equation 3: a match that is new at level l weighs 1/2^(L−l), and every coarser level holds it too."""
    return np.array([0.5 ** (levels - max(level - 1, 0)) for level in range(levels + 1)], np.float32)


def encode_pictures(
    pictures: Iterable[PlacedWords], settings: EncodingSettings
) -> tuple[csr_array, csr_array]:
    """Each picture's word counts, and its pyramid, which sums to 1 unless there are no features."""
    words, weights = settings.words, level_weights(settings.levels)
    tally = np.zeros(settings.dimensions, np.int32)
    rows = [_tally(frozen(own), frozen(places), words, weights, tally) for own, places in pictures]
    columns, counts, shares = zip(*rows, strict=True)
    bag_columns = [own[: len(bag)] for own, bag in zip(columns, counts, strict=True)]
    return _matrix(counts, bag_columns, words), _matrix(shares, columns, len(tally))


def _matrix(entries: Sequence[np.ndarray], columns: Sequence[Int32s], width: int) -> csr_array:
    starts = np.cumsum([0, *map(len, entries)], dtype=np.int32)
    return csr_array((np.concatenate(entries), np.concatenate(columns), starts), (len(entries), width))


@kernel
def _tally(
    own: Int32s, places: Floats, words: int, weights: Floats, tally: Int32s
) -> tuple[Int32s, Int32s, Floats]:
    """The occupied columns, the counts in those of level 0, and the weighted shares in all."""
    room = min(len(tally), len(own) * len(weights)) + 1
    columns, counts, shares = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    first = filled = bag = 0
    for level in range(len(weights)):
        side = 1 << level
        for feature in range(len(own)):
            x = min(max(int(places[feature, 0] * side), 0), side - 1)
            y = min(max(int(places[feature, 1] * side), 0), side - 1)
            tally[np.uint64(first + (y * side + x) * words + own[feature])] += 1
        start = filled
        for column in range(first, first + side * side * words):
            count = tally[np.uint64(column)]
            columns[np.uint64(filled)], counts[np.uint64(filled)] = column, count
            filled += count > 0  # no branch: which columns are occupied can't be predicted
        for entry in range(start, filled):
            shares[entry] = counts[entry] * (weights[level] / np.float32(len(own)))
            tally[np.uint64(columns[entry])] = 0
        first += side * side * words
        bag = bag if level else filled
    return columns[:filled], counts[:bag], shares[:filled]
