"""Lloyd's k-means over blocks of rows. For the cosine and Hellinger distances, centres stay on the sphere."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from framesift.tasks.arrays import Int64s
from framesift.tasks.maps.settings import ClusterSettings
from framesift.tasks.maps.vectors import Array, Matrix, Vectors, dense, squared_lengths

_ROUNDS = 100
_TOLERANCE = 2e-4  # the share by which a round must lower the distortion


class Centres(NamedTuple):
    """Centres as columns, which is how a product with sparse rows needs them."""

    columns: Array
    squares: Array  # their squared lengths

    @classmethod
    def of(cls, centres: Array) -> "Centres":
        return cls(np.ascontiguousarray(centres.T), squared_lengths(centres))

    def assign(self, rows: Matrix, labels: Int64s | None = None) -> tuple[Int64s, Array]:
        """Give each row's centre, the nearest unless `labels` name it, and the squared distance to it."""
        gaps = self.squares - 2 * (rows @ self.columns)
        chosen = gaps.argmin(axis=1) if labels is None else labels
        return chosen, np.maximum(gaps[np.arange(len(chosen)), chosen] + squared_lengths(rows), 0)


def kmeans(vectors: Vectors, k: int, settings: ClusterSettings) -> Array:
    """Give up to `k` centres, largest cluster first. Restarts compete on the sample; the best goes on."""
    random, spherical = np.random.RandomState(settings.seed), settings.distance != "euclidean"
    sample = Vectors.of(vectors.sample)
    runs = (
        _lloyd(sample, _start(vectors.sample, k, settings.start, random), spherical)
        for _ in range(settings.restarts)
    )
    centres, _ = min(runs, key=lambda run: run[1])
    return centres if vectors.count == sample.count else _lloyd(vectors, centres, spherical)[0]


def centres_of(rows: Matrix, labels: Int64s, spherical: bool) -> Array:
    """Give the centre of each cluster. They are numbered from 0, and none is empty."""
    return _centres(_sums(rows, labels, labels.max() + 1), np.bincount(labels), spherical)


def spread_out(rows: Matrix, k: int, random: np.random.RandomState) -> list[int]:
    """Choose `k` rows by greedy k-means++ (Arthur and Vassilvitskii 2007).

    scikit-learn has it too, but takes longer to import than most clusterings take.
    """
    rows = rows.astype(np.float64)
    squares = squared_lengths(rows)
    chosen, gaps = [], np.full(len(squares), np.inf)
    candidates = np.array([int(random.random_sample() * len(squares))])
    while True:
        reached = squares + squares[candidates, None] - 2 * (rows @ dense(rows[candidates]).T).T
        reached = reached.clip(0, gaps)
        best = reached.sum(axis=1).argmin()
        chosen.append(int(candidates[best]))
        if len(chosen) == k:
            return chosen
        gaps = reached[best]
        draws = random.random_sample(2 + int(math.log(k))) * gaps.sum()
        candidates = np.minimum(gaps.cumsum().searchsorted(draws), len(gaps) - 1)


def _start(rows: Matrix, k: int, start: str, random: np.random.RandomState) -> Array:
    if start == "random":
        return dense(rows[random.choice(rows.shape[0], k, replace=False)])
    return dense(rows[spread_out(rows, k, random)])


def _lloyd(vectors: Vectors, centres: Array, spherical: bool) -> tuple[Array, float]:
    before = np.inf
    for _ in range(_ROUNDS):
        sums, sizes, distortion = vectors.total(_step, Centres.of(centres))
        filled = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        centres = _centres(sums[filled], sizes[filled], spherical)
        if len(filled) < len(sizes):  # start the empty ones again, at the rows that are served worst
            _, gaps = Centres.of(centres).assign(vectors.sample)
            worst = np.argsort(-gaps, kind="stable")[: len(sizes) - len(filled)]
            centres = np.concatenate([centres, dense(vectors.sample[worst])])
        if distortion >= before * (1 - _TOLERANCE):
            break
        before = distortion
    return centres[: len(filled)], distortion


def _step(rows: Matrix, centres: Centres) -> tuple[Matrix, Int64s, float]:
    (labels, gaps), k = centres.assign(rows), len(centres.squares)
    return _sums(rows, labels, k), np.bincount(labels, minlength=k), gaps.sum(dtype=np.float64)


def _sums(rows: Matrix, labels: Int64s, k: int) -> Matrix:
    """They are sparse if the rows are, so a large vocabulary costs little to send."""
    places = labels.astype(np.int32), np.arange(len(labels), dtype=np.int32)
    return sparse.csr_array((np.ones(len(labels), rows.dtype), places), (k, len(labels))) @ rows


def _centres(sums: Matrix, sizes: Int64s, spherical: bool) -> Array:
    centres = dense(sums)
    divisors = np.sqrt(squared_lengths(centres)) if spherical else sizes
    centres /= np.maximum(divisors, 1e-12).astype(centres.dtype)[:, None]
    return centres
