"""The segments that a search runs over, as one run of keyframes."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np

from framesift.tasks.arrays import Bools, Int64s, UInt16s
from framesift.tasks.kernels.compiler import frozen, kernel
from framesift.tasks.kernels.simd import bitmask, load, lowest_bit
from framesift.tasks.retrieval.postings import Postings

LANES = 64


class Corpus:
    """`groups` gives each keyframe a number that is equal only within one shot."""

    def __init__(self, segments: Sequence[Postings], groups: Int64s) -> None:
        self.segments, self.groups, self.keyframes = segments, groups, len(groups)
        counts = [postings.feature_counts for postings in segments]
        self.firsts = list(accumulate(map(len, counts), initial=0))
        self.feature_counts = np.concatenate([np.empty(0, np.int64), *counts])

    def locate(self, keyframe: int) -> tuple[int, int]:
        """A keyframe's segment, and its number there."""
        segment = bisect_right(self.firsts, keyframe) - 1
        return segment, keyframe - self.firsts[segment]

    def split(self, mask: Bools) -> Iterator[Bools]:
        return (mask[first:beyond] for first, beyond in pairwise(self.firsts))

    def features(self, keyframe: int) -> tuple[Postings, Int64s]:
        """The postings that hold a keyframe's features, and their rows.

        A scan of two bytes a feature is quick enough, and saves storing a forward index.
        """
        segment, number = self.locate(keyframe)
        rows = np.empty(self.feature_counts[keyframe], np.int64)
        _find_rows(frozen(self.segments[segment].keyframes), number, rows)
        return self.segments[segment], rows


def words_at(postings: Postings, rows: Int64s) -> Int64s:
    return postings.words[postings.offsets.searchsorted(rows.astype(np.uint32), side="right") - 1].astype(
        np.int64
    )


@kernel
def _find_rows(keyframes: UInt16s, wanted: int, rows: Int64s) -> None:
    count, whole = 0, len(keyframes) // LANES * LANES
    for start in range(0, whole, LANES):
        equal = bitmask((load(keyframes, start, LANES) ^ wanted) < 1)
        while equal and count < len(rows):
            rows[count] = start + lowest_bit(equal)
            equal &= equal - 1
            count += 1
    for row in range(whole, len(keyframes)):
        if keyframes[row] == wanted and count < len(rows):
            rows[count] = row
            count += 1
