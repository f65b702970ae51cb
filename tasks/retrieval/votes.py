"""Score every side by its matches, before any geometry but rotation."""

import math

import numpy as np

from framesift.tasks.arrays import Doubles, Floats, Int32s
from framesift.tasks.kernels.compiler import kernel, routine
from framesift.tasks.retrieval.geometry import ANGLE_STEPS
from framesift.tasks.retrieval.matching import PLACES, Match, Matches, Sides, place_of
from framesift.tasks.retrieval.query import Query

ROTATION_BINS = 16
NEIGHBOUR_SHARE = 0.7  # of the next bins' votes, since a change of view spreads rotations


@kernel
def damp_bursts(sides: Sides, features: int) -> None:
    """Lower the vote of matches that share a feature: a brick wall must not outvote the object.

    After Jégou, Douze and Schmid 2009, but on the stored feature as well as the query's.
    """
    _damp(sides, np.zeros(features, np.float32), np.zeros(PLACES, np.float32))


@routine
def _damp(sides: Sides, by_feature: Floats, by_place: Floats) -> None:
    """As a routine, it counts no references for each side's slice."""
    for side in range(len(sides.starts) - 1):
        own = sides.matches[sides.starts[side] : sides.starts[side + 1]]
        for match in own:
            by_feature[match.feature] += match.weight
            by_place[place_of(match.x, match.y)] += match.weight
        for match in own:
            shared = by_feature[match.feature] * by_place[place_of(match.x, match.y)]
            match.vote = match.weight**2 / math.sqrt(shared)
        for match in own:
            by_feature[match.feature] = by_place[place_of(match.x, match.y)] = 0


def idf(sides: Sides, features: int, keyframes: int) -> Floats:
    """Each query feature's inverse document frequency, from 0 to 1.

    It counts the votes that the feature casts: signatures make that much finer than its word's frequency.
    """
    frequency = _votes_cast(sides.matches, features)
    return np.asarray(np.log1p(keyframes / (1 + frequency)) / np.log1p(keyframes), np.float32)


@kernel
def _votes_cast(matches: Matches, features: int) -> Doubles:
    votes = np.zeros(features)
    for match in matches:
        votes[match.feature] += match.vote
    return votes


def centrality(query: Query) -> Floats:
    """1 in the middle of the box and 1/e at its edges: people aim at the thing that they ask about."""
    low, high = query.box[:2], query.box[2:]
    return np.asarray(np.exp(-(((2 * query.xy - low - high) / (high - low)) ** 2).sum(axis=1)), np.float32)


@routine
def rotation_bin(match: Match, angles: Int32s) -> int:
    angle = ANGLE_STEPS // 2 - angles[match.feature] if match.side & 1 else angles[match.feature]
    turn = match.angle - angle + ANGLE_STEPS // ROTATION_BINS // 2
    return int(turn & (ANGLE_STEPS - 1)) // (ANGLE_STEPS // ROTATION_BINS)


@routine
def pool_rotations(matches: Matches, angles: Int32s, importance: Floats, bins: Floats) -> None:
    """Fill `bins` with the votes for each rotation and its neighbours."""
    for at in range(ROTATION_BINS):
        bins[at] = 0
    for match in matches:
        at, votes = rotation_bin(match, angles), match.vote * importance[match.feature]
        bins[at] += votes
        bins[(at - 1) & (ROTATION_BINS - 1)] += NEIGHBOUR_SHARE * votes
        bins[(at + 1) & (ROTATION_BINS - 1)] += NEIGHBOUR_SHARE * votes


@kernel
def count_votes(sides: Sides, angles: Int32s, importance: Floats, by_rotation: bool) -> Floats:
    """Each side's votes for its best rotation, or for all of them."""
    scores, bins = np.zeros(len(sides.starts) - 1, np.float32), np.empty(ROTATION_BINS, np.float32)
    _count(sides, angles, importance, by_rotation, bins, scores)
    return scores


@routine
def _count(
    sides: Sides, angles: Int32s, importance: Floats, by_rotation: bool, bins: Floats, scores: Floats
) -> None:
    for side in range(len(scores)):
        if sides.starts[side] < sides.starts[side + 1]:
            pool_rotations(
                sides.matches[sides.starts[side] : sides.starts[side + 1]], angles, importance, bins
            )
            best, total = np.float32(0), np.float32(0)
            for at in range(ROTATION_BINS):
                best, total = max(best, bins[at]), total + bins[at]
            scores[side] = best if by_rotation else total
