"""Principal axes by randomised SVD (Halko, Martinsson and Tropp), in a few passes over blocks of rows.

Dask's `svd_compressed` would need the rows centred, which makes sparse ones dense. Here the mean is taken
from the products.
"""

import numpy as np
from scipy.linalg import qr

from framesift.tasks.maps.vectors import Array, Matrix, Model, Vectors, squared_lengths

_SPARE = 10  # directions beyond those wanted, which speed up convergence
_PASSES = 6
_CHUNK = 512  # rows that are widened to doubles at once
_NOISE = 1e-7  # of the first axis's variance


def principal_axes(vectors: Vectors, count: int, seed: int) -> Model:
    """Give `axes` (width, count), the `offset` that centres them, and each one's `share` of the variance.

    Axes beyond the rank of the rows are zero.
    """
    (different, width), dtype = vectors.sample.shape, vectors.sample.dtype
    sums, squares = vectors.total(_moments, None)
    mean = sums / vectors.count
    axes, shares = np.zeros((width, count), dtype), np.zeros(count)
    if different > 1:
        product = np.random.default_rng(seed).standard_normal((width, min(count + _SPARE, width)), dtype)
        for _ in range(_PASSES):
            basis = np.ascontiguousarray(qr(product, mode="economic", check_finite=False)[0])
            product, drift = vectors.total(_scatter, (basis, (mean @ basis).astype(dtype)))
            product -= np.outer(mean.astype(dtype), drift)
        variances, turn = np.linalg.eigh((basis.T @ product).astype(np.float64))
        kept = np.flatnonzero(variances > _NOISE * variances[-1])[::-1][: min(count, different - 1)]
        found = basis @ turn[:, kept].astype(dtype)
        axes[:, : len(kept)] = found * np.sign(found[np.abs(found).argmax(axis=0), np.arange(len(kept))])
        shares[: len(kept)] = variances[kept] / max(squares - sums @ mean, variances[kept].sum())
    return {"axes": axes, "offset": (mean @ axes).astype(dtype), "shares": shares}


def project(model: Model, rows: Matrix) -> Array:
    return np.asarray(rows @ model["axes"] - model["offset"], np.float64)


def _moments(rows: Matrix, _: None) -> tuple[Array, float]:
    sums, squares = np.zeros(rows.shape[1]), 0.0
    for start in range(0, rows.shape[0], _CHUNK):
        exact = rows[start : start + _CHUNK].astype(np.float64)
        sums, squares = sums + exact.sum(axis=0), squares + squared_lengths(exact).sum()
    return sums, squares


def _scatter(rows: Matrix, shared: tuple[Array, Array]) -> tuple[Array, Array]:
    basis, offset = shared
    projected = rows @ basis - offset
    return rows.T @ projected, projected.sum(axis=0)
