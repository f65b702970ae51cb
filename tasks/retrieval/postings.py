"""The inverted file of one segment: its features in the order of their words. It needs no Numba."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Bools, Int64s, UInt8s, UInt16s, UInt32s, UInt64s

MAX_KEYFRAMES = 65_535


class Postings(NamedTuple):
    """The features of words[i] are rows offsets[i]:offsets[i + 1], in the order of their keyframes."""

    words: UInt32s  # those that occur, ascending
    offsets: UInt32s
    keyframes: UInt16s  # (features,)
    signatures: UInt64s  # (features, 2)
    positions: UInt16s  # (features, 2); see geometry.py
    poses: UInt8s  # (features, 2)
    feature_counts: UInt32s  # (keyframes,)


def merge(postings: Sequence[Postings], keep: Sequence[Bools]) -> Postings:
    """One inverted file of the kept keyframes, renumbered in order. Little more than it is held in memory."""
    parts = list(zip(postings, keep, strict=True))
    words = max(int(part.words.max(initial=0)) for part in postings) + 1

    def sizes_of(part: Postings, kept: Bools) -> Int64s:
        return np.bincount(words_of(part)[kept[part.keyframes]], minlength=words)

    sizes = sum((sizes_of(*part) for part in parts), np.zeros(words, np.int64))
    columns = [np.empty((sizes.sum(), *column.shape[1:]), column.dtype) for column in _columns(postings[0])]
    cursors, first = np.cumsum(sizes) - sizes, 0
    for part, kept in parts:
        own, rows = sizes_of(part, kept), np.flatnonzero(kept[part.keyframes])
        places = np.repeat(cursors - (np.cumsum(own) - own), own) + np.arange(len(rows))
        numbers = (first + np.cumsum(kept) - 1).astype(np.uint16)
        for merged, column in zip(
            columns, _columns(part._replace(keyframes=numbers[part.keyframes])), strict=True
        ):
            merged[places] = column.take(rows, axis=0)
        cursors, first = cursors + own, first + int(kept.sum())
    return from_columns(sizes, columns, np.concatenate([part.feature_counts[kept] for part, kept in parts]))


def words_of(postings: Postings) -> UInt32s:
    """The word of every feature."""
    return np.repeat(postings.words, np.diff(postings.offsets))


def begins_run(postings: Postings) -> Bools:
    """Which features are the first of their word in their keyframe."""
    begins = np.ones(len(postings.keyframes), bool)
    begins[1:] = postings.keyframes[1:] != postings.keyframes[:-1]
    begins[postings.offsets[:-1]] = True
    return begins


def document_frequencies(postings: Postings, words: int, keep: Bools) -> UInt32s:
    """For each of the vocabulary's words, how many of the kept keyframes hold it."""
    frequencies = np.zeros(words, np.uint32)
    counted = begins_run(postings) & keep[postings.keyframes]
    bounds = np.flatnonzero(counted).searchsorted(postings.offsets)
    frequencies[postings.words] = np.diff(bounds)
    return frequencies


def _columns(postings: Postings) -> list[np.ndarray]:
    """The arrays that have a row for each feature."""
    return [postings.keyframes, postings.signatures, postings.positions, postings.poses]


def from_columns(sizes: Int64s, columns: list[np.ndarray], feature_counts: UInt32s) -> Postings:
    """From the number of features of each word, and their columns in that order."""
    if len(feature_counts) > MAX_KEYFRAMES:
        raise ValueError(f"a segment holds at most {MAX_KEYFRAMES} keyframes")
    present = np.flatnonzero(sizes).astype(np.uint32)
    offsets = np.concatenate([[0], np.cumsum(sizes[present])]).astype(np.uint32)
    return Postings._make([present, offsets, *columns, feature_counts])
