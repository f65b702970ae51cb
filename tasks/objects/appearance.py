"""Principal components of patches, and the Gaussian over all of a picture's regions that gives context."""

import math
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Doubles, Floats, Int64s
from framesift.tasks.objects.regions import Regions

COMPONENTS = 48
CONTEXT_WEIGHT = 0.5  # patches overlap, so each is worth less than an independent one
_SAMPLE = 10_000  # patches of each class that the components are taken from
_NOISE = 1.0  # the variance that a patch's bytes always have
_CONTEXT_PRIOR = 100.0  # regions' worth of standard normal noise


class Basis(NamedTuple):
    """Principal components, scaled so that the background's patches are white noise in them."""

    centre: Floats  # (dimensions,)
    axes: Floats  # (dimensions, components)

    def project(self, regions: Regions) -> Regions:
        looks = np.array([(picture - self.centre) @ self.axes for picture in regions.looks])
        # One length for all: otherwise a freak patch, such as a drawn line, outweighs a whole constellation.
        looks /= np.sqrt((looks**2).mean(axis=3, keepdims=True)) + 1e-6
        return regions._replace(looks=looks)


def fit_basis(category: Regions, background: Regions) -> Basis:
    ours, theirs = _sample(category), _sample(background)
    axes = np.linalg.eigh(np.cov(np.concatenate([ours, theirs]).T))[1][:, -COMPONENTS:]
    variances, turn = np.linalg.eigh(np.cov((theirs @ axes).T))
    return Basis(theirs.mean(axis=0), (axes @ turn / np.sqrt(variances + _NOISE)).astype(np.float32))


def _sample(regions: Regions) -> Floats:
    patches = regions.looks[regions.real]
    return np.asarray(np.random.default_rng(0).permutation(patches)[:_SAMPLE], np.float32)


def context_moments(regions: Regions, views: Int64s | None = None) -> Doubles:
    """The summed outer products of one and each region's look: in one view of each picture, or on average."""
    real = regions.real
    if views is not None:
        real = real & (np.arange(real.shape[1]) == views[:, None])[:, :, None]
    looks = _after_one(regions.looks[real])
    return np.asarray(looks.T @ looks, np.float64) / (real.shape[1] if views is None else 1)


def fit_context(category: Doubles, background: Doubles) -> Doubles:
    """From two classes' moments, their Gaussians' log ratio as a quadratic form in one and the look."""
    return CONTEXT_WEIGHT * (_log_density(category) - _log_density(background))


def context_ratios(context: Doubles, regions: Regions) -> Doubles:
    """Each picture's log ratio for its regions taken as a bag, with all views equally likely."""
    looks = _after_one(regions.looks)
    ratios = ((looks @ context.astype(np.float32)) * looks).sum(axis=3, where=regions.real[..., None])
    by_view = ratios.sum(axis=2, dtype=np.float64)
    return np.asarray(np.logaddexp.reduce(by_view, axis=1) - math.log(by_view.shape[1]))


def _log_density(moments: Doubles) -> Doubles:
    """Up to a constant. The inverse of the moments holds the precision and the mean's terms alike."""
    moments = moments + _CONTEXT_PRIOR * np.eye(len(moments))
    moments /= moments[0, 0]
    form = -0.5 * np.linalg.inv(moments)
    form[0, 0] -= 0.5 * np.linalg.slogdet(moments)[1]
    return np.asarray(form, np.float64)


def _after_one(looks: Floats) -> Floats:
    return np.concatenate([np.ones((*looks.shape[:-1], 1), np.float32), looks], axis=-1)
