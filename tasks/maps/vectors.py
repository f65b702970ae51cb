"""The rows that are mapped or grouped: dense or sparse, and perhaps spread over a cluster."""

import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from framesift.tasks.arrays import Int64s
from framesift.tasks.errors import UsageError

Matrix = Any  # a NumPy array or a SciPy CSR array, with a row for each thing
Array = NDArray[Any]
Model = dict[str, Array]
Step = Callable[[Matrix, Any], Any]

_CHUNK = 1024  # rows whose distances are held at once


class Vectors(NamedTuple):
    """Prepared rows, as methods see them."""

    count: int  # type: ignore[assignment]
    sample: Matrix  # some of them, all different, in random order
    total: Callable[[Step, Any], Any]  # adds up step(block, shared) over all blocks, field by field

    @classmethod
    def of(cls, rows: Matrix) -> "Vectors":
        """Take different rows as one block, which is its own sample."""
        return cls(rows.shape[0], rows, lambda step, shared: step(rows, shared))


def as_matrix(vectors: Any, width: int | None = None) -> Matrix:
    """Check what a user gave, without copying an array."""
    rows = sparse.csr_array(vectors) if sparse.issparse(vectors) else np.asarray(vectors)
    if rows.ndim != 2 or 0 in rows.shape or rows.dtype.kind not in "biuf":
        raise UsageError(f"Give numbers with a row for each vector, not {rows.dtype} of shape {rows.shape}.")
    if width not in (None, rows.shape[1]):
        raise UsageError(f"The model takes vectors of length {width:,}, not {rows.shape[1]:,}.")
    if not np.isfinite(rows.data if sparse.issparse(rows) else rows).all():
        raise UsageError("The vectors hold NaN or infinity.")
    return rows


def prepared(rows: Matrix, distance: str) -> Matrix:
    """Give rows whose Euclidean distances order pairs as `distance` does. They may be on the unit sphere."""
    rows = rows.astype(np.result_type(rows.dtype, np.float32))
    if sparse.issparse(rows):
        rows.sum_duplicates()
    values = rows.data if sparse.issparse(rows) else rows
    if distance == "euclidean":
        return rows
    if distance == "hellinger":
        if (values < 0).any():
            raise UsageError(
                "The Hellinger distance is for counts and shares, and these have negative values."
            )
        np.sqrt(values, out=values)
    lengths = np.sqrt(squared_lengths(rows))
    blank = lengths == 0
    lengths[blank] = 1
    values /= np.repeat(lengths, np.diff(rows.indptr)) if sparse.issparse(rows) else lengths[:, None]
    if not blank.any():
        return rows
    # Blank pictures get one direction. At the origin, they would be nearer to all than any other is.
    places = np.flatnonzero(blank)
    return rows + sparse.csr_array((np.ones(len(places), rows.dtype), (places, 0 * places)), rows.shape)


def stacked(parts: list[Matrix]) -> Matrix:
    return sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


def dense(rows: Matrix) -> Array:
    return np.asarray(rows.toarray() if sparse.issparse(rows) else rows)


def distinct(rows: Matrix) -> Matrix:
    """Keep the first of equal rows. Copies would be each other's only neighbours."""
    if sparse.issparse(rows):
        spans = map(slice, rows.indptr, rows.indptr[1:])
        contents = (rows.indices[span].tobytes() + rows.data[span].tobytes() for span in spans)
    else:
        contents = (row.tobytes() for row in rows)
    return rows[np.sort(np.unique([hashlib.sha256(own).digest() for own in contents], return_index=True)[1])]


def squared_lengths(rows: Matrix) -> Array:
    if sparse.issparse(rows):
        return np.asarray(type(rows)((rows.data**2, rows.indices, rows.indptr), rows.shape).sum(axis=1))
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def squared_distances(rows: Matrix, others: Matrix) -> Array:
    """(rows, others)"""
    squares = -2 * dense(rows @ others.T)
    squares += squared_lengths(rows)[:, None]
    squares += squared_lengths(others)
    return np.asarray(squares.clip(0, out=squares))


def distances_among(points: Array) -> Array:
    distances = np.sqrt(squared_distances(points, points))
    np.fill_diagonal(distances, 0)
    return np.asarray(distances)


def nearest(points: Array, landmarks: Array, count: int) -> Int64s:
    """For each point, its `count` nearest landmarks in no order; all of them, if there are fewer."""
    count, halves = min(count, len(landmarks)), squared_lengths(landmarks) / 2
    found = np.empty((len(points), count), np.int64)
    for at in range(0, len(points), _CHUNK):
        gaps = halves - points[at : at + _CHUNK] @ landmarks.T
        best = gaps.argmin(axis=1)[:, None] if count == 1 else gaps.argpartition(count - 1, axis=1)
        found[at : at + _CHUNK] = best[:, :count]
    return found


def votes(points: Array, voters: Array, classes: Int64s, count: int, power: int = 1) -> Array:
    """(points, classes): the shares of the `count` nearest voters, each weighing 1 / distance^power."""
    around = nearest(points, voters, count)
    tally = np.zeros((len(points), classes.max() + 1))
    for voter in around.T:
        weights = np.maximum(np.linalg.norm(points - voters[voter], axis=1), 1e-12) ** -power
        tally[np.arange(len(points)), classes[voter]] += weights
    return np.asarray(tally / tally.sum(axis=1, keepdims=True))
