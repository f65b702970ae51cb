"""Spatial consistency (Sivic and Zisserman 2003): matches vote for those near them in both pictures."""

import numpy as np
from scipy.spatial import KDTree

from framesift.tasks.arrays import Doubles, Floats, Int32s, Int64s, UInt16s
from framesift.tasks.kernels.compiler import kernel

NEIGHBOURS = 15
MAX_PAIRINGS = 16  # a word that pairs up in more ways is a texture, and says nothing of layout


def neighbours(xy: Floats) -> Int64s:
    """(n, NEIGHBOURS + 1): the points nearest to each, with -1 for none and for any at its own place."""
    distances, nearest = KDTree(xy).query(xy, NEIGHBOURS + 1)
    return np.where((distances > 0) & np.isfinite(distances), nearest, -1)


def consistency(asked: Int32s, around: Int64s, held: Int64s, positions: UInt16s) -> float:
    """The votes between a query's words and a keyframe's, which are sorted.

    The matches of a repeated word share one vote, or a brick wall would outvote the object.
    What chance would give is taken off, or a keyframe of few features would be near everything.
    """
    firsts, beyonds = held.searchsorted(asked), held.searchsorted(asked, side="right")
    _, word, repeats = np.unique(asked, return_inverse=True, return_counts=True)
    pairings = repeats[word] * (beyonds - firsts)
    beyonds = np.where(pairings <= MAX_PAIRINGS, beyonds, firsts)
    x, y = np.ascontiguousarray(positions.T, np.float32)
    return _count_votes(firsts, beyonds, 1 / np.maximum(pairings, 1), around, x, y)


@kernel
def _count_votes(
    firsts: Int64s, beyonds: Int64s, shares: Doubles, around: Int64s, x: Floats, y: Floats
) -> float:
    votes, chance = 0.0, min(NEIGHBOURS / max(len(x), 1), 1.0)
    for feature in range(len(firsts)):
        for match in range(firsts[feature], beyonds[feature]):
            too_far = np.float32(np.inf)
            for neighbour in around[feature]:
                if neighbour < 0:
                    continue
                for other in range(firsts[neighbour], beyonds[neighbour]):
                    reach = (x[other] - x[match]) ** 2 + (y[other] - y[match]) ** 2
                    votes -= chance * shares[feature] * shares[neighbour]
                    if 0 < reach < too_far:
                        nearer = np.int32(0)
                        for at in range(len(x)):
                            nearer += (x[at] - x[match]) ** 2 + (y[at] - y[match]) ** 2 < reach
                        if nearer <= NEIGHBOURS:
                            votes += shares[feature] * shares[neighbour]
                        else:
                            too_far = reach
    return max(votes, 0.0)
