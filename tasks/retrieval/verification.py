"""Geometric verification: the affine map that most of a side's matches agree on (Philbin et al. 2007)."""

import math

import numpy as np

from framesift.tasks.arrays import Floats, Int64s
from framesift.tasks.kernels.compiler import kernel, routine
from framesift.tasks.kernels.simd import scratch
from framesift.tasks.retrieval.affine import LANES, Affine, Pairs, agree, propose, refit, zoom_of
from framesift.tasks.retrieval.evidence import FIT, Fits, weigh_inliers
from framesift.tasks.retrieval.geometry import COSINES, POSITION_STEPS, SCALE_STEPS, SINES
from framesift.tasks.retrieval.matching import PLACES, Matches, Sides
from framesift.tasks.retrieval.query import Query
from framesift.tasks.retrieval.votes import ROTATION_BINS, pool_rotations, rotation_bin

HYPOTHESES = 32
TOLERANCE = 0.035  # of the box's size in the keyframe; wide enough for things that aren't flat
STIFFNESS = 0.02  # of the box's size
SPREAD = 0.25  # how wrong one match's similarity gets, per distance from it

_SLACK = ((1.5 * np.exp2(np.arange(256) / -SCALE_STEPS)) ** 2).astype(np.float32)  # 1.5 sigmas, by smallness


def verify(query: Query, importance: Floats, sides: Sides, chosen: Int64s) -> Fits:
    """The best map for each of the `chosen` sides."""
    fits = np.zeros(len(chosen), FIT)
    fits["side"] = chosen
    most = (sides.starts[chosen + 1] - sides.starts[chosen]).max(initial=0)
    pairs = Pairs(*np.zeros((len(Pairs._fields), most + LANES), np.float32))
    _fit_all(query, importance, sides, pairs, fits)
    return fits


@kernel
def _fit_all(query: Query, importance: Floats, sides: Sides, pairs: Pairs, fits: Fits) -> None:
    size = math.sqrt((query.box[2] - query.box[0]) * (query.box[3] - query.box[1]))
    promise, support = np.zeros_like(pairs.vote), np.zeros_like(pairs.vote)
    claims = np.full((2, PLACES), -1, np.int64)
    for fit in fits:
        matches = sides.matches[sides.starts[fit.side] : sides.starts[fit.side + 1]]
        _tabulate(query, importance, matches, pairs, promise)
        a, b, c, d, e, f = affine = _search(pairs, len(matches), size, promise, support)
        agree(pairs, len(matches), affine, _tolerance(affine, size), 0, 0.0, support)
        weigh_inliers(query, importance, matches, support, claims, fit)
        flip = -1 if fit.side & 1 else 1
        for at, entry in enumerate((flip * a, b, c, flip * d, e, f)):
            fit.affine[at] = entry


@routine
def _tabulate(query: Query, importance: Floats, matches: Matches, pairs: Pairs, promise: Floats) -> None:
    """Fill `pairs`, the query mirrored for a mirrored side, and say how promising a start each match is."""
    rotations = scratch(ROTATION_BINS, np.float32)
    pool_rotations(matches, query.angle, importance, rotations)
    for at in range(len(matches)):
        match = matches[at]
        feature, flip = match.feature, -1 if match.side & 1 else 1
        pairs.x[at], pairs.y[at] = flip * query.xy[feature, 0], query.xy[feature, 1]
        pairs.dx[at], pairs.dy[at] = flip * COSINES[query.angle[feature]], SINES[query.angle[feature]]
        pairs.u[at], pairs.v[at] = match.x * (1 / POSITION_STEPS), match.y * (1 / POSITION_STEPS)
        pairs.du[at], pairs.dv[at] = COSINES[match.angle], SINES[match.angle]
        pairs.shrink[at], pairs.slack[at] = (
            match.smallness - query.smallness[feature],
            _SLACK[match.smallness],
        )
        pairs.vote[at] = match.vote * importance[feature]
        promise[at] = pairs.vote[at] * rotations[rotation_bin(match, query.angle)]
    pairs.vote[len(matches) : len(matches) + LANES] = 0


@routine
def _tolerance(affine: Affine, size: float) -> float:
    return TOLERANCE * min(size * zoom_of(affine), 1.0)


@routine
def _search(pairs: Pairs, count: int, size: float, promise: Floats, support: Floats) -> Affine:
    """Try the most promising matches' similarities, and refine those that rival the best so far."""
    best, best_support, best_start = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0), 0.0, 0.0
    for _ in range(HYPOTHESES):
        anchor, highest = -1, np.float32(0)
        for at in range(count):
            if promise[np.uint64(at)] > highest:
                anchor, highest = at, promise[np.uint64(at)]
        if anchor < 0:
            break
        promise[anchor] = 0
        affine = propose(pairs, anchor)
        votes = agree(pairs, count, affine, _tolerance(affine, size), anchor, SPREAD, support)
        if votes <= 0.8 * best_start:
            continue
        best_start = max(best_start, votes)
        for looseness in 1.5, 1.0, 1.0:
            affine = refit(pairs, count, support, affine, STIFFNESS * size)
            votes = agree(pairs, count, affine, looseness * _tolerance(affine, size), 0, 0.0, support)
        if votes > best_support:
            best, best_support = affine, votes
        for at in range(count):
            if support[at] > 0:  # it would only propose this map again
                promise[at] = 0
    return best
