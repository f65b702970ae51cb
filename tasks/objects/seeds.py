"""Where EM starts: from the most telling regions of a single picture, as they lie in it.

Such a start settles in a few rounds, and decides which way the model faces.
"""

import numpy as np

from framesift.tasks.arrays import Doubles
from framesift.tasks.objects.constellation import Constellation, slack
from framesift.tasks.objects.regions import Regions
from framesift.tasks.objects.salience import overlapping

_EXEMPLARS, _WITNESSES = 24, 64  # pictures that offer regions, and pictures of each class that judge them
_APART = 2.5  # sigmas between parts
_TRUST = 0.7  # in one patch as the mean of its part


def seed_constellations(category: Regions, background: Regions, parts: int) -> list[Constellation]:
    """One from each exemplar that has enough separate regions, the most promising first."""
    category, background = _spread(category, _WITNESSES), _spread(background, _WITNESSES)
    exemplars = _spread(category, _EXEMPLARS)
    merits = _merits(exemplars.looks[:, 0], category, background)
    seeds = []
    for poses, looks, count, merit in zip(*exemplars, merits, strict=True):
        crowded = overlapping(poses[0, :, :2], _APART * np.exp(poses[0, :, 2]))
        chosen: list[int] = []
        for region in np.argsort(-merit[:count]):
            if len(chosen) < parts and not crowded[region, chosen].any():
                chosen.append(region)
        if len(chosen) == parts:
            seeds.append((merit[chosen].sum(), _constellation(poses[0, chosen], looks[0, chosen])))
    return [seed for _, seed in sorted(seeds, key=lambda pair: -pair[0])]


def separation(ours: Doubles, theirs: Doubles) -> Doubles:
    """How far two classes' values lie apart, in standard deviations. Pictures are the first axis."""
    return np.asarray((ours.mean(0) - theirs.mean(0)) / np.sqrt(ours.var(0) + theirs.var(0) + 1e-6))


def _spread(regions: Regions, most: int) -> Regions:
    return regions.take(np.random.default_rng(0).permutation(len(regions.counts))[:most])


def _merits(looks: Doubles, category: Regions, background: Regions) -> Doubles:
    """(exemplars, regions): how much better a region is matched in the category than in the background."""
    flat = looks.reshape(-1, looks.shape[2])
    ours, theirs = (
        np.array(
            [
                (seen[real] @ flat.T).max(0, initial=0)
                for seen, real in zip(side.looks, side.real, strict=True)
            ]
        )
        for side in (category, background)
    )
    others = np.sort(ours, axis=0)[:-1]  # a region's best match is itself
    return separation(others, theirs).reshape(looks.shape[:2])


def _constellation(poses: Doubles, looks: Doubles) -> Constellation:
    layout = (poses - poses.mean(axis=0)).astype(np.float64)
    layout[:, :2] /= np.exp(poses[:, 2].mean())
    looks = _TRUST * looks.astype(np.float64)
    return Constellation(
        looks, np.full_like(looks, _TRUST), layout, 2 * slack(layout), np.full(len(looks), 0.6)
    )
