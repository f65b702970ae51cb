"""Make, merge and count postings."""

from collections.abc import Sequence

import numpy as np

from framesift.tasks.arrays import Bools, Int64s, UInt32s, stable_order
from framesift.tasks.features.layout import DIMENSIONS
from framesift.tasks.retrieval.geometry import pack_poses, pack_positions
from framesift.tasks.retrieval.keyframe import Described
from framesift.tasks.retrieval.postings import MAX_KEYFRAMES, Postings
from framesift.tasks.vocabulary.quantizer import Quantizer
from framesift.tasks.vocabulary.tree import Vocabulary


def invert(keyframes: Sequence[Described], vocabulary: Vocabulary) -> Postings:
    """The postings of `keyframes`, which are numbered from 0."""
    quantizer = Quantizer(vocabulary)
    nothing = np.empty(0, np.float32)
    none = Described(nothing.reshape(0, 2), nothing, nothing, np.empty((0, DIMENSIONS), np.uint8))
    xy, scale, angle, descriptors = map(np.concatenate, zip(none, *keyframes, strict=True))
    batches = np.array_split(descriptors, len(descriptors) // 8192 + 1)
    words, signatures = (
        np.concatenate(parts)[:, 0] for parts in zip(*map(quantizer.encode, batches), strict=True)
    )
    counts = np.array([len(keyframe.xy) for keyframe in keyframes], np.uint32)
    owners = np.repeat(np.arange(len(keyframes), dtype=np.uint16), counts)
    order = stable_order(words)
    columns = owners, signatures, pack_positions(xy), pack_poses(scale, angle)
    return _postings(np.bincount(words), [column.take(order, axis=0) for column in columns], counts)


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
    return _postings(sizes, columns, np.concatenate([part.feature_counts[kept] for part, kept in parts]))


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


def _postings(sizes: Int64s, columns: list[np.ndarray], feature_counts: UInt32s) -> Postings:
    """From the number of features of each word, and their columns in that order."""
    if len(feature_counts) > MAX_KEYFRAMES:
        raise ValueError(f"a segment holds at most {MAX_KEYFRAMES} keyframes")
    present = np.flatnonzero(sizes).astype(np.uint32)
    offsets = np.concatenate([[0], np.cumsum(sizes[present])]).astype(np.uint32)
    return Postings._make([present, offsets, *columns, feature_counts])
