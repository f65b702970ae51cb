"""The steps of k-means on byte rows. Sums are integers, so the order of adding them changes nothing."""

import numpy as np

from framesift.tasks.arrays import Doubles, Int32s, Int64s, UInt8s
from framesift.tasks.features.layout import DIMENSIONS
from framesift.tasks.kernels.compiler import frozen, kernel
from framesift.tasks.kernels.simd import convert, load, store, total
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


def cluster(rows: UInt8s, count: int, rounds: int, seed: int) -> tuple[UInt8s, Doubles]:
    """Up to `count` centres by Lloyd's algorithm, none of them empty, and each one's median distance."""
    centres = distinct_rows(rows, count, seed)
    for _ in range(rounds):
        labels = nearest(rows, centres)[:, 0]
        sums = statistics(rows, labels, len(centres))
        centres = move(centres, sums)
    sizes = sums[:, -1]
    ordered = np.sort(labels.astype(np.int64) << 32 | _distances(frozen(rows), frozen(labels), centres))
    middles = (np.cumsum(sizes) - (sizes + 1) // 2)[sizes > 0]
    return centres[sizes > 0], np.sqrt(ordered[middles] & 0xFFFFFFFF)


@kernel
def _distances(rows: UInt8s, labels: Int32s, centres: UInt8s) -> Int64s:
    """Squared, from each row to its centre."""
    distances = np.empty(len(rows), np.int64)
    for row in range(len(rows)):
        gap = convert(load(rows, row * DIMENSIONS, DIMENSIONS), np.int32)
        gap -= convert(load(centres, labels[row] * DIMENSIONS, DIMENSIONS), np.int32)
        distances[row] = total(gap * gap)
    return distances


@kernel
def _accumulate(rows: UInt8s, labels: Int32s, sums: Statistics) -> None:
    for row in range(len(rows)):
        at = labels[row] * (DIMENSIONS + 1)
        entries = convert(load(rows, row * DIMENSIONS, DIMENSIONS), np.int64)
        store(sums, at, load(sums, at, DIMENSIONS) + entries)
        sums[labels[row], DIMENSIONS] += 1
