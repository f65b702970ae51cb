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
    return _sorted_by_word(words, [owners, signatures, pack_positions(xy), pack_poses(scale, angle)], counts)


def merge(postings: Sequence[Postings], keep: Sequence[Bools]) -> Postings:
    """One inverted file of the kept keyframes, renumbered in order."""
    parts, counts, first = [], [], 0
    for part, kept in zip(postings, keep, strict=True):
        numbers = (first + np.cumsum(kept) - 1).astype(np.uint16)
        columns: list[np.ndarray] = [
            words_of(part),
            numbers[part.keyframes],
            part.signatures,
            part.positions,
            part.poses,
        ]
        parts.append(columns if kept.all() else [column[kept[part.keyframes]] for column in columns])
        counts.append(part.feature_counts[kept])
        first += len(counts[-1])
    words, *merged = map(np.concatenate, zip(*parts, strict=True))
    return _sorted_by_word(words, merged, np.concatenate(counts))


def words_of(postings: Postings) -> UInt32s:
    """The word of every feature."""
    return np.repeat(postings.words, np.diff(postings.offsets))


def run_starts(postings: Postings) -> Int64s:
    """The first row of each run of features that share their word and keyframe."""
    starts = np.ones(len(postings.keyframes), bool)
    starts[1:] = postings.keyframes[1:] != postings.keyframes[:-1]
    starts[postings.offsets[:-1]] = True
    return np.flatnonzero(starts)


def document_frequencies(postings: Postings, words: int, keep: Bools) -> UInt32s:
    """For each of the vocabulary's words, how many of the kept keyframes hold it."""
    starts = run_starts(postings)
    counted = starts[keep[postings.keyframes[starts]]]
    return np.bincount(words_of(postings)[counted], minlength=words).astype(np.uint32)


def _sorted_by_word(words: np.ndarray, columns: list[np.ndarray], feature_counts: UInt32s) -> Postings:
    if len(feature_counts) > MAX_KEYFRAMES:
        raise ValueError(f"a segment holds at most {MAX_KEYFRAMES} keyframes")
    order = stable_order(words)
    sizes = np.bincount(words)
    present = np.flatnonzero(sizes).astype(np.uint32)
    offsets = np.concatenate([[0], np.cumsum(sizes[present])]).astype(np.uint32)
    keyframes, signatures, positions, poses = (column.take(order, axis=0) for column in columns)
    return Postings(present, offsets, keyframes, signatures, positions, poses, feature_counts)
