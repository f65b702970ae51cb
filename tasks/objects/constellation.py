"""The constellation model (Fergus, Perona and Zisserman 2003): its likelihood ratio, E step and M step.

In the background, regions lie anywhere, at any scale, and look like standard normal noise.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from framesift.tasks.arrays import Doubles, Floats
from framesift.tasks.objects.regions import Regions
from framesift.tasks.objects.salience import LOG_SCALE_RANGE
from framesift.tasks.objects.shape import Conditionals, conditionals, without_motion

if TYPE_CHECKING:
    from framesift.tasks.objects.search import Hypotheses

PLACES = 64  # hypotheses kept for a picture
_NEGLIGIBLE = 1e-3  # a posterior that the E step leaves out
# Priors keep a few dozen pictures from being learnt by heart.
_PRIOR = 25.0  # pictures' worth
_LOOK_VARIANCE = 0.7
_SLACK = np.array([1.0, 1.0, 0.25])  # in x and y, in a part's own sigmas, and in log scale
_MOST_PRESENCE = 0.9


class Constellation(NamedTuple):
    looks: Doubles  # (parts, components): mean appearance
    variances: Doubles  # (parts, components)
    layout: Doubles  # (parts, 3): mean x, y and log scale
    covariance: Doubles  # (3 parts, 3 parts): of the poses, jointly
    presence: Doubles  # (parts,): the chance that a part is neither occluded nor overlooked

    @property
    def log_absence(self) -> float:
        """The log likelihood ratio of the hypothesis that sees no part."""
        return float(np.log1p(-self.presence).sum())


class Statistics(NamedTuple):
    """Sums over pictures, each hypothesis weighted by its posterior. They add up field by field."""

    log_ratio: float
    pictures: int
    looks: Doubles  # (parts, 1 + 2 components): of one, the appearance and its square
    offsets: Doubles  # (1 + 3 parts, 1 + 3 parts): of the outer product of one and the offsets


def slack(layout: Doubles) -> Doubles:
    """The covariance of parts that stray independently, each by about its own size."""
    size = np.exp(layout[:, 2:] * [1, 1, 0])
    return np.diag((_SLACK * size).ravel() ** 2)


def region_gains(model: Constellation, regions: Regions) -> Floats:
    """(pictures, views, parts, regions): the log ratios of appearance and occlusion."""
    looks, precision = regions.looks.transpose(0, 1, 3, 2), 1 / model.variances
    constant = np.log(model.presence) + 0.5 * (np.log(precision) - model.looks**2 * precision).sum(axis=1)
    gains = (0.5 - 0.5 * precision).astype(np.float32) @ looks**2
    gains += (model.looks * precision).astype(np.float32) @ looks
    # A part could have been any of the picture's regions.
    gains += constant[:, None] - np.log(np.maximum(regions.counts, 1))[:, None, None, None]
    return np.where(regions.real[:, :, None], gains, -np.inf)


def best_hypotheses(
    model: Constellation, regions: Regions, shape: Conditionals | None = None
) -> "Hypotheses":
    """Search each picture. All views are equally likely, so an object may face either way."""
    from framesift.tasks.objects.search import MISSING, Hypotheses, Terms, search

    shape = shape or conditionals(model.layout, model.covariance)
    gains = region_gains(model, regions)
    pictures, views, parts, _ = gains.shape
    peaks, misses = shape.peaks + math.log(LOG_SCALE_RANGE), np.log1p(-model.presence)
    highest = np.maximum.reduceat(peaks, 1 << np.arange(parts))
    terms = Terms(
        regions.poses, gains, np.argsort(-gains), misses, model.layout, shape.whiten, peaks, highest
    )
    found = Hypotheses(
        np.full((pictures, PLACES), -np.inf),
        np.zeros((pictures, PLACES), np.int64),
        np.full((pictures, PLACES, parts), MISSING),
        np.zeros((pictures, PLACES, 3 * parts)),
    )
    search(terms, found)
    found.scores[:] -= math.log(views)
    return found


def log_ratios(model: Constellation, found: "Hypotheses") -> Doubles:
    """Each picture's log likelihood ratio: of its hypotheses, and of the one that sees nothing."""
    return np.asarray(np.logaddexp(np.logaddexp.reduce(found.scores, axis=1), model.log_absence))


def expect(model: Constellation, regions: Regions) -> Statistics:
    """The E step. A missing part's pose is filled in by its expectation, given the parts that are seen."""
    shape = conditionals(model.layout, model.covariance)
    found = best_hypotheses(model, regions, shape)
    ratios = log_ratios(model, found)
    weights = np.exp(found.scores - ratios[:, None])
    kept = np.nonzero(weights > _NEGLIGIBLE)
    weights, chosen = weights[kept], found.regions[kept]
    seen = chosen >= 0

    looks = regions.looks[kept[0][:, None], found.views[kept][:, None], chosen]
    powers = np.concatenate([np.ones((*seen.shape, 1)), looks, looks**2], axis=2)

    patterns = seen @ (1 << np.arange(seen.shape[1]))
    filled = np.einsum("hij,hj->hi", shape.fill[patterns], found.offsets[kept])
    filled = np.column_stack([np.ones(len(filled)), filled])
    offsets = filled.T * weights @ filled
    offsets[1:, 1:] += np.tensordot(np.bincount(patterns, weights, len(shape.doubt)), shape.doubt, 1)
    return Statistics(
        float(ratios.sum()), len(ratios), np.einsum("hp,hpk->pk", seen * weights[:, None], powers), offsets
    )


def maximise(model: Constellation, sums: Statistics) -> Constellation:
    """The M step."""
    seen, (first, second) = sums.looks[:, :1], np.split(sums.looks[:, 1:], 2, axis=1)
    looks = first / (seen + 1)
    variances = (second - looks * first + _PRIOR * _LOOK_VARIANCE) / (seen + _PRIOR)
    presence = np.minimum((seen[:, 0] + 1) / (sums.pictures + 2), _MOST_PRESENCE)

    count, total = sums.offsets[0, 0], sums.offsets[0, 1:]
    shift = total / (count + 1e-6)
    layout = model.layout + shift.reshape(-1, 3)
    scatter = without_motion(layout, sums.offsets[1:, 1:] - np.outer(shift, total))
    covariance = (scatter + _PRIOR * slack(layout)) / (count + _PRIOR)
    return Constellation(looks, variances, layout, covariance, presence)
