"""How far a fitted map can be trusted."""

import math
from typing import Any

import numpy as np

from framesift.tasks.arrays import Bools, Doubles, Floats, Int64s
from framesift.tasks.kernels.compiler import routine
from framesift.tasks.kernels.simd import scratch
from framesift.tasks.retrieval.geometry import POSITION_STEPS
from framesift.tasks.retrieval.matching import Matches, place_of
from framesift.tasks.retrieval.query import OWN, Query

CELLS = 8  # along each side of the box
CELL_COUNT = CELLS * CELLS

# Unrelated pictures share a word of text or a row of windows, but rarely this much.
MIN_INLIERS = 8
MIN_EVIDENCE = 1.6
FULL_BREADTH = 0.4  # inliers in a narrower strip, such as a line of lettering, count in proportion

FIT = np.dtype(
    [
        ("side", np.int64),
        ("affine", np.float64, 6),  # from the query to the keyframe, mirroring included
        ("extent", np.float64, 4),  # the box round the inliers, in the query
        ("support", np.float64),  # for ranking: from all features, by their importance
        ("evidence", np.float64),  # for trust: from the query's own features, all alike
        ("inliers", np.int64),  # of the query's own features; a place on either side counts once
    ]
)
Fit = Any  # one record
Fits = np.ndarray


def is_verified(fits: Fits) -> Bools:
    return np.asarray((fits["inliers"] >= MIN_INLIERS) & (fits["evidence"] >= MIN_EVIDENCE))


@routine
def weigh_inliers(
    query: Query, importance: Floats, matches: Matches, support: Floats, claims: Int64s, fit: Fit
) -> None:
    """Sum the inliers' votes by cell of the box and add the roots, so that a clump counts for less.

    For evidence, a cell also counts only by the share of its votes that agree: any two pages of
    text have a word in common, amid letters that match all over the page.
    """
    cell_support, cell_evidence = scratch(CELL_COUNT, np.float32), scratch(CELL_COUNT, np.float32)
    agreeing, cast = scratch(CELL_COUNT, np.float32), scratch(CELL_COUNT, np.float32)
    for cell in range(CELL_COUNT):
        cell_support[cell] = cell_evidence[cell] = agreeing[cell] = cast[cell] = 0
    moments = scratch(6, np.float64)
    moments[:] = 0
    left, top, right, bottom = query.box[0], query.box[1], query.box[2], query.box[3]
    across, down = CELLS / (right - left), CELLS / (bottom - top)
    x0, y0, x1, y1 = right, bottom, left, top
    for at in range(len(matches)):
        match = matches[at]
        x, y = query.xy[match.feature, 0], query.xy[match.feature, 1]
        own = query.origins[match.feature] == OWN
        column, row = (x - left) * across, (y - top) * down
        cell = min(max(int(row), 0), CELLS - 1) * CELLS + min(max(int(column), 0), CELLS - 1)
        cast[cell] += match.vote * own
        if support[at] == 0:
            continue
        x0, y0, x1, y1 = min(x0, x), min(y0, y), max(x1, x), max(y1, y)
        cell_support[cell] += support[at]
        if own:
            agreeing[cell] += match.vote
            evidence = support[at] / importance[match.feature]
            cell_evidence[cell] += evidence
            for order, term in enumerate((1.0, column, row, column**2, column * row, row**2)):
                moments[order] += evidence * term
            here, there = place_of(x * POSITION_STEPS, y * POSITION_STEPS), place_of(match.x, match.y)
            if claims[0, here] != fit.side and claims[1, there] != fit.side:
                claims[0, here] = claims[1, there] = fit.side
                fit.inliers += 1
    fit.extent[0], fit.extent[1], fit.extent[2], fit.extent[3] = x0, y0, x1, y1
    for cell in range(CELL_COUNT):
        fit.support += math.sqrt(cell_support[cell])
        if agreeing[cell]:
            fit.evidence += math.sqrt(cell_evidence[cell]) * agreeing[cell] / cast[cell]
    if fit.inliers:
        fit.evidence *= min(_breadth(moments) / FULL_BREADTH, 1.0)


@routine
def _breadth(moments: Doubles) -> float:
    """The short axis of some points over their long one, from their sums of 1, x, y, x², xy and y²."""
    x, y = moments[1] / moments[0], moments[2] / moments[0]
    xx, xy, yy = (
        moments[3] / moments[0] - x * x,
        moments[4] / moments[0] - x * y,
        moments[5] / moments[0] - y * y,
    )
    mean, gap = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
    return math.sqrt(max(mean - gap, 0.0) / (abs(mean + gap) + 1e-12))
