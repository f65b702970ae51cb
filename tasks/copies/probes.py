"""The few features by which a keyframe looks for its copies."""

from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Bools, Int64s, UInt8s, UInt16s, UInt32s, UInt64s, stable_order
from framesift.tasks.retrieval.postings import Postings, words_of

PROBES = 192  # the largest features, which outlast shrinking and compression


class Probes(NamedTuple):
    """Keyframe k owns rows starts[k]:starts[k + 1], largest first. The columns are as in `Postings`."""

    starts: Int64s
    words: UInt32s
    signatures: UInt64s
    positions: UInt16s
    poses: UInt8s


def choose_probes(postings: Postings, wanted: Bools) -> Probes:
    """The probes of a segment's keyframes; those that aren't `wanted` get none."""
    order = stable_order(postings.keyframes.astype(np.int32) << 8 | postings.poses[:, 0])
    held = postings.feature_counts.astype(np.int64)
    counts = np.minimum(held, PROBES) * wanted
    starts = np.concatenate([[0], np.cumsum(counts)])
    rows = order[np.repeat(np.cumsum(held) - held - starts[:-1], counts) + np.arange(starts[-1])]
    columns = words_of(postings), postings.signatures, postings.positions, postings.poses
    return Probes._make([starts, *(column.take(rows, axis=0) for column in columns)])
