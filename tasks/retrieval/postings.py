"""The inverted file of one segment: its features in the order of their words."""

from typing import NamedTuple

from framesift.tasks.arrays import UInt8s, UInt16s, UInt32s, UInt64s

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
