"""The rows that classifiers learn from: sparse histograms, or dense vectors of any type of number."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from framesift.tasks.arrays import Floats

Rows = Any  # a NumPy array, or a SciPy CSR array of histograms
Arrays = Mapping[str, NDArray[Any]]

_BLOCK = 1 << 23  # entries that are widened to floats at once


def stack(rows: Sequence[Rows]) -> Rows:
    """Join matrices of one row each."""
    if not issparse(rows[0]):
        return np.concatenate(rows)
    starts = np.cumsum([0, *(row.nnz for row in rows)])
    entries, columns = (
        np.concatenate([row.data for row in rows]),
        np.concatenate([row.indices for row in rows]),
    )
    return csr_array((entries, columns, starts), (len(rows), rows[0].shape[1]))


def shares(histograms: csr_array) -> csr_array:
    """Each row divided by its sum."""
    entries = histograms.data / histograms.sum(axis=1).repeat(np.diff(histograms.indptr))
    return csr_array((entries.astype(np.float32), histograms.indices, histograms.indptr), histograms.shape)


def dense(rows: Rows) -> Floats:
    """Vectors to compare by Euclidean distance. For histograms, that is Hellinger's."""
    return np.asarray(shares(rows).sqrt().toarray() if issparse(rows) else rows, np.float32)


def dense_blocks(rows: Rows) -> Iterator[Floats]:
    """`dense`, a few rows at a time."""
    size = max(1, _BLOCK // rows.shape[1])
    return (dense(rows[start : start + size]) for start in range(0, rows.shape[0], size))
