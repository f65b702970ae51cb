"""Check a user's counts, and cut them into blocks."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from framesift.tasks.errors import UsageError
from framesift.tasks.topics.layout import Counts

_GREATEST = 1e9  # of a count; products of counts and inverse probabilities must fit a float32
_BLOCKS = 8  # wanted, so that a small corpus too keeps several workers busy
_SMALLEST, _LARGEST = 50_000, 4_000_000  # entries of a block
_ENTRIES_A_WORD = 12  # each block gives statistics with a row a word, which must be worth their cost


def checked(counts: Counts) -> Counts:
    """Give a matrix of counts as a CSR array, which shares its memory if it is one."""
    try:
        matrix = csr_array(counts)
    except (TypeError, ValueError) as error:
        raise UsageError(f"Counts are a matrix of numbers, documents × words: {error}") from error
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise UsageError(f"Counts are a matrix of real numbers, not {matrix.ndim}-D {matrix.dtype}.")
    if not matrix.nnz:
        return matrix
    least, greatest = matrix.data.min(), matrix.data.max()
    if not np.isfinite([least, greatest]).all():
        raise UsageError("Counts must be finite, but some are NaN or infinite.")
    if least < 0:
        raise UsageError(f"Counts can't be negative, but one is {least:g}.")
    if greatest > _GREATEST:
        raise UsageError(f"A count is at most {_GREATEST:,.0f}, but one is {greatest:g}.")
    if matrix.indices.min() < 0 or matrix.indices.max() >= matrix.shape[1]:
        raise UsageError(f"The counts name words outside their {matrix.shape[1]:,} columns.")
    return matrix


def block_count(entries: int, words: int) -> int:
    """How many blocks a corpus has. The workers have no say, as the order of sums follows from it."""
    size = max(min(entries // _BLOCKS, _LARGEST), _SMALLEST, _ENTRIES_A_WORD * words)
    count = max(entries // size, 1)
    return count if count < 2 else count + count % 2


def cut(counts: Counts) -> list[slice]:
    """Runs of rows that take about equal work."""
    rows, words = counts.shape
    work = counts.indptr + np.arange(rows + 1)  # an empty row takes room too
    marks = np.linspace(0, work[-1], block_count(work[-1], words) + 1)
    return [slice(*ends) for ends in pairwise(np.unique(work.searchsorted(marks)).tolist())]


class Rows(NamedTuple):
    """Some rows of CSR counts. SciPy would copy them; these are views, and pickle as just their own part."""

    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray
    words: int

    @classmethod
    def of(cls, counts: Counts, rows: slice) -> "Rows":
        indptr = counts.indptr[rows.start : rows.stop + 1]
        entries = slice(indptr[0], indptr[-1])
        return cls(counts.data[entries], counts.indices[entries], indptr, counts.shape[1])

    def matrix(self) -> Counts:
        shape = len(self.indptr) - 1, self.words
        return csr_array((self.data, self.indices, self.indptr - self.indptr[0]), shape)
