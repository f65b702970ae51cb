"""The steps of k-means on byte rows. Sums are integers, so the order of adding them changes nothing."""

import numpy as np

from framesift.tasks.arrays import Int32s, Int64s, UInt8s
from framesift.tasks.features.layout import DIMENSIONS
from framesift.tasks.kernels.compiler import frozen, kernel
from framesift.tasks.kernels.simd import convert, load, store
from framesift.tasks.vocabulary.nearest import nearest

Statistics = Int64s  # (centres, 129): the sum of each centre's rows, then their count


def distinct_rows(rows: UInt8s, count: int, seed: int) -> UInt8s:
    """Up to `count` different rows, drawn at random."""
    drawn = rows[np.random.default_rng(seed).permutation(len(rows))[: 2 * count]]
    _, first = np.unique(drawn.view(f"V{DIMENSIONS}").ravel(), return_index=True)
    return np.asarray(drawn[np.sort(first)[:count]])


def statistics(rows: UInt8s, labels: Int32s, centres: int) -> Statistics:
    sums = np.zeros((centres, DIMENSIONS + 1), np.int64)
    _accumulate(frozen(rows), frozen(labels), sums)
    return sums


def move(centres: UInt8s, sums: Statistics) -> UInt8s:
    """Each centre at the rounded mean of its rows; one without rows stays."""
    counts = sums[:, -1:]
    return np.where(counts > 0, sums[:, :-1] / np.maximum(counts, 1) + 0.5, centres).astype(np.uint8)


def cluster(rows: UInt8s, count: int, rounds: int, seed: int) -> UInt8s:
    """Up to `count` centres by Lloyd's algorithm, none of them empty."""
    centres = distinct_rows(rows, count, seed)
    for _ in range(rounds):
        sums = statistics(rows, nearest(rows, centres)[:, 0], len(centres))
        centres = move(centres, sums)[sums[:, -1] > 0]
    return centres


@kernel
def _accumulate(rows: UInt8s, labels: Int32s, sums: Statistics) -> None:
    for row in range(len(rows)):
        at = labels[row] * (DIMENSIONS + 1)
        entries = convert(load(rows, row * DIMENSIONS, DIMENSIONS), np.int64)
        store(sums, at, load(sums, at, DIMENSIONS) + entries)
        sums[labels[row], DIMENSIONS] += 1
