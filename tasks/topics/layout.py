"""How documents and topics lie in memory for the kernels.

A *table* has a row a word and *shares* have a row a document. Both have a column a topic, and then columns
of zeros up to a whole number of vectors.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from framesift.tasks.arrays import Floats, Int32s, Int64s
from framesift.tasks.kernels.compiler import frozen

Counts = Any  # a SciPy sparse matrix, documents × words

LANES = 16
FLOOR = 1e-12  # of every probability: a product of two stays a normal float32, and no word is impossible
_CACHE_LINE = 64  # bytes


class Documents(NamedTuple):
    """Document d has words[starts[d]:starts[d + 1]], each so many times as `counts` says."""

    starts: Int64s
    words: Int32s
    counts: Floats
    lengths: Floats  # the sum of each document's counts

    @classmethod
    def of(cls, counts: Counts) -> "Documents":
        """Take a copy of CSR counts, with each word once in a document, in order, and no zeros."""
        # SciPy's own astype would sort the caller's arrays.
        own = csr_array(
            (counts.data.astype(np.float32), counts.indices.copy(), counts.indptr.copy()), counts.shape
        )
        own.sum_duplicates()
        own.eliminate_zeros()
        return _documents(own.indptr.astype(np.int64), own.indices.astype(np.int32, copy=False), own.data)

    def frozen(self) -> "Documents":
        """As kernels take them."""
        return Documents(frozen(self.starts), frozen(self.words), frozen(self.counts), frozen(self.lengths))

    def recounted(self, counts: Floats) -> "Documents":
        """The same documents with other counts."""
        kept = np.flatnonzero(counts)
        return _documents(kept.searchsorted(self.starts), self.words[kept], counts[kept])


def _documents(starts: Int64s, words: Int32s, counts: Floats) -> Documents:
    lengths, filled = np.zeros(len(starts) - 1, np.float32), starts[:-1] < starts[1:]
    lengths[filled] = np.add.reduceat(counts, starts[:-1][filled])
    return Documents(starts, words, counts, lengths)


def zeros(rows: int, topics: int) -> Floats:
    """A table or shares, whose rows start on cache lines."""
    width = -(-topics // LANES) * LANES
    room = np.zeros(rows * width + LANES, np.float32)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + rows * width].reshape(rows, width)


def padded(values: np.ndarray) -> Floats:
    """A matrix with a column a topic, as a table or shares."""
    result = zeros(*values.shape)
    result[:, : values.shape[1]] = values
    return result
