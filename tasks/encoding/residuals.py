"""Residual pooling: Fisher vectors of a picture and of its bands (Sánchez et al. 2013).

A word is a Gaussian here. A picture is told by how its patches stray from each word's mean and spread.
"""

import math
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Floats, Int8s, Int32s, UInt8s
from framesift.tasks.encoding.dense import Patches
from framesift.tasks.kernels.compiler import kernel
from framesift.tasks.kernels.simd import bitmask, load, lowest_bit, scratch, store

WORDS = 128
AXES = 48  # principal components of a descriptor
BANDS = 3  # one above the other: things move sideways between pictures more than up and down
MOMENTS = 2 * AXES  # a patch's coordinates, then their squares
LANES = 32
_ROUNDS = 10
_FAINT = 7.0  # a word whose log-likelihood is this far below the best one's gets no share
_SPREAD = 16  # the root mean square of a vector's bytes


class Mixture(NamedTuple):
    """Gaussians with diagonal covariance, over the principal components of descriptors."""

    origin: Floats  # (AXES,): the mean descriptor, projected
    axes: Floats  # (128, AXES)
    priors: Floats  # (WORDS, 1)
    means: Floats  # (WORDS, AXES)
    variances: Floats


def learn_mixture(descriptors: UInt8s) -> Mixture:
    """Fit by EM, from randomly drawn descriptors."""
    mean = descriptors.mean(axis=0)
    centred = (descriptors - mean).astype(np.float32)
    axes = np.ascontiguousarray(np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :AXES])
    points = centred @ axes
    floor = 0.02 * points.var(axis=0) + 0.1  # else a patch that recurs draws a Gaussian onto itself
    means = points[np.resize(np.random.default_rng(0).permutation(len(points)), WORDS)]
    priors = np.full((WORDS, 1), 1 / WORDS, np.float32)
    mixture = Mixture((mean @ axes).astype(np.float32), axes, priors, means, np.full_like(means, 50))
    for _ in range(_ROUNDS):
        counts, sums = Pooler(mixture).statistics(descriptors, np.zeros(len(points), np.int32))
        means, squares = np.split(sums[0] / (counts[0] + 1e-3), 2, axis=1)
        priors = (counts[0] + 1) / (len(points) + WORDS)
        mixture = mixture._replace(priors=priors, means=means, variances=squares - means**2 + floor)
    return mixture


class Pooler:
    """A mixture, laid out for describing pictures."""

    def __init__(self, mixture: Mixture) -> None:
        self._mixture = mixture
        _, _, priors, means, variances = mixture
        self._slopes = np.hstack([means / variances, -0.5 / variances]).T.copy()
        self._offsets = np.log(priors[:, 0]) - 0.5 * (means**2 / variances + np.log(variances)).sum(axis=1)
        self._scales = np.hstack([1 / np.sqrt(priors * variances), 1 / (np.sqrt(2 * priors) * variances)])

    def statistics(self, descriptors: UInt8s, cells: Int32s) -> tuple[Floats, Floats]:
        """In each cell: every word's share of the patches, and the weighted sum of their moments."""
        moments = np.empty((len(descriptors), MOMENTS), np.float32)
        _moments(descriptors.astype(np.float32) @ self._mixture.axes, self._mixture.origin.copy(), moments)
        counts = np.zeros((1 + BANDS, WORDS, 1), np.float32)
        sums = np.zeros((1 + BANDS, WORDS, MOMENTS), np.float32)
        _accumulate(moments, moments @ self._slopes, self._offsets, cells, counts, sums)
        return counts, sums

    def vector(self, patches: Patches) -> Int8s:
        """The whole and the bands end to end, each rooted and then brought to the same length."""
        bands = 1 + (patches.places[:, 1] * BANDS).astype(np.int32)
        counts, sums = self.statistics(patches.descriptors, bands)
        counts[0], sums[0] = counts.sum(axis=0), sums.sum(axis=0)
        means, variances = self._mixture.means, self._mixture.variances
        first, second = sums[..., :AXES], sums[..., AXES:]
        second -= 2 * means * first - counts * (means**2 - variances)
        first -= counts * means
        residuals = (sums * self._scales).reshape(1 + BANDS, -1)
        sizes = np.abs(residuals)
        sizes *= _SPREAD**2 / (sizes.mean(axis=1, keepdims=True) + 1e-9)
        return np.asarray(np.copysign(np.minimum(np.sqrt(sizes) + 0.5, 127), residuals).ravel(), np.int8)


@kernel
def _moments(projected: Floats, origin: Floats, moments: Floats) -> None:
    for patch in range(len(projected)):
        point = load(projected, patch * AXES, AXES) - load(origin, 0, AXES)
        store(moments, patch * MOMENTS, point)
        store(moments, patch * MOMENTS + AXES, point * point)


@kernel
def _accumulate(
    moments: Floats, fits: Floats, offsets: Floats, cells: Int32s, counts: Floats, sums: Floats
) -> None:
    """Share each patch between the few words that explain it. `fits` plus `offsets` are log-likelihoods."""
    logs, peaks = scratch(WORDS, np.float32), scratch(LANES, np.float32)
    words, shares = scratch(WORDS, np.int64), scratch(WORDS, np.float32)
    for patch in range(len(moments)):
        store(logs, 0, load(fits, patch * WORDS, WORDS) + load(offsets, 0, WORDS))
        store(peaks, 0, load(logs, 0, LANES))
        for at in range(LANES, WORDS, LANES):
            store(peaks, 0, max(load(peaks, 0, LANES), load(logs, at, LANES)))
        best, found, whole = peaks[0], 0, np.float32(0)
        for lane in range(1, LANES):
            best = max(best, peaks[lane])
        for at in range(0, WORDS, 64):
            near = bitmask(load(logs, at, 64) >= best - _FAINT)
            while near:
                words[found] = at + lowest_bit(near)
                shares[found] = math.exp(logs[words[found]] - best)
                whole += shares[found]
                found, near = found + 1, near & (near - 1)
        point = load(moments, patch * MOMENTS, MOMENTS)
        for place in range(found):
            share, at = shares[place] / whole, (cells[patch] * WORDS + words[place]) * MOMENTS
            counts[cells[patch], words[place], 0] += share
            store(sums, at, load(sums, at, MOMENTS) + point * share)
