"""Small random constellations, and every hypothesis of theirs scored by the textbook formula."""

from itertools import product

import numpy as np
from scipy.stats import multivariate_normal, norm

from framesift.tasks.objects.constellation import Constellation
from framesift.tasks.objects.regions import Regions
from framesift.tasks.objects.salience import LOG_SCALE_RANGE
from framesift.tasks.objects.shape import FLAT, motions


def small_case(seed, parts=3, count=6):
    """A model, and a picture with two views that holds about half of its parts."""
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(3 * parts, 3 * parts)) * np.tile([0.3, 0.3, 0.08], parts)[:, None]
    model = Constellation(
        rng.normal(size=(parts, 4)),
        rng.uniform(0.3, 1.2, (parts, 4)),
        rng.normal(size=(parts, 3)) * [4, 4, 0.2],
        mixing @ mixing.T + 0.01 * np.eye(3 * parts),
        rng.uniform(0.3, 0.9, parts),
    )
    poses = rng.uniform([-0.5, -0.5, -3.5], [0.5, 0.5, -2.5], (1, 2, count + 1, 3))
    looks = rng.normal(size=(1, 2, count + 1, 4))
    shown = np.flatnonzero(rng.random(parts) < 0.6)
    poses[0, seed % 2, : len(shown)] = model.layout[shown] * [0.05, 0.05, 1] + [0, 0, np.log(0.05)]
    looks[0, seed % 2, : len(shown)] = model.looks[shown]
    return model, Regions(poses.astype(np.float32), looks.astype(np.float32), np.array([count]))


def every_hypothesis(model, regions):
    """The log likelihood ratio of each (view, regions of the parts) that sees some part."""
    (poses,), (looks,), (count,) = regions
    joint = model.covariance + FLAT * motions(model.layout) @ motions(model.layout).T
    appearance = norm.logpdf(looks[:, :, None], model.looks, model.variances**0.5).sum(axis=3)
    appearance -= norm.logpdf(looks).sum(axis=2, keepdims=True)
    scores, densities = {}, {}

    def log_density(parts, offsets):
        if parts not in densities:
            rows = [3 * part + axis for part in parts for axis in range(3)]
            densities[parts] = multivariate_normal(cov=joint[np.ix_(rows, rows)])
        return densities[parts].logpdf(offsets.ravel())

    for view, chosen in product(range(len(poses)), product(range(-1, count), repeat=len(model.layout))):
        seen = [part for part, region in enumerate(chosen) if region >= 0]
        taken = [chosen[part] for part in seen]
        if not seen or len(set(taken)) < len(taken):
            continue
        unit = np.exp(poses[view, taken[0], 2] - model.layout[seen[0], 2])
        relative = (poses[view, taken].astype(float) - poses[view, taken[0]]) / [unit, unit, 1]
        offsets = relative - (model.layout[seen] - model.layout[seen[0]])
        shape = log_density(tuple(seen), offsets) - log_density((seen[0],), offsets[0])
        shape += (len(seen) - 1) * np.log(LOG_SCALE_RANGE / unit**2)
        occlusion = np.log(np.where(np.array(chosen) >= 0, model.presence / count, 1 - model.presence)).sum()
        scores[view, chosen] = appearance[view, taken, seen].sum() + shape + occlusion - np.log(len(poses))
    return scores
