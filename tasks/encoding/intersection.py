"""The histogram intersection of sparse rows. On spatial pyramids, that is the pyramid match kernel."""

import numpy as np
from scipy.sparse import csr_array

from framesift.tasks.arrays import Floats, Int32s, Int64s
from framesift.tasks.kernels.compiler import frozen, kernel
from framesift.tasks.kernels.simd import load, splat, store

TILE = 32  # rows of `right` that are made dense together, and met by each entry of `left` at once

Rows = tuple[Int64s, Int32s, Floats]  # the starts, columns and entries of a CSR matrix


def intersection_kernel(left: csr_array, right: csr_array | None = None) -> Floats:
    """[i, j] is the sum of min(left[i], right[j]). No entry may be negative. `right` defaults to `left`."""
    other = left if right is None else right
    if left.shape[1] != other.shape[1]:
        raise ValueError(f"Rows of {left.shape[1]} and of {other.shape[1]} columns cannot be compared.")
    sums = np.zeros((left.shape[0], -(-other.shape[0] // TILE) * TILE), np.float32)
    _intersect(_rows(left), _rows(other), left.shape[1], right is None, sums)
    sums = sums[:, : other.shape[0]]
    return np.maximum(sums, sums.T) if right is None else sums


def _rows(matrix: csr_array) -> Rows:
    return (
        frozen(np.asarray(matrix.indptr, np.int64)),
        frozen(np.asarray(matrix.indices, np.int32)),
        frozen(np.asarray(matrix.data, np.float32)),
    )


@kernel
def _intersect(left: Rows, right: Rows, width: int, lower_half: bool, sums: Floats) -> None:
    (starts, columns, entries), (right_starts, right_columns, right_entries) = left, right
    tile = np.empty((width, TILE), np.float32)
    for first in range(0, len(right_starts) - 1, TILE):
        tile[:] = 0
        for row in range(first, min(first + TILE, len(right_starts) - 1)):
            for at in range(right_starts[row], right_starts[row + 1]):
                tile[right_columns[at], row - first] = right_entries[at]
        for row in range(first if lower_half else 0, len(starts) - 1):
            shared = splat(np.float32(0), TILE)
            for at in range(starts[row], starts[row + 1]):
                shared += min(load(tile, columns[np.uint64(at)] * TILE, TILE), entries[np.uint64(at)])
            store(sums, row * sums.shape[1] + first, shared)
