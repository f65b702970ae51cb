"""Affine maps between the two ends of matches: propose one, test it, fit it."""

import math
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Floats
from framesift.tasks.kernels.compiler import routine
from framesift.tasks.kernels.simd import absolute, load, splat, store, total, where
from framesift.tasks.retrieval.geometry import SCALE_STEPS

LANES = 8
MIN_COSINE_SQUARED = 0.75  # directions agree within 30°
MAX_SCALE_ERROR = 11  # steps, or a factor of 1.6
MAX_STRETCH = 4.0  # of one axis against the other

Affine = tuple[float, float, float, float, float, float]  # u = [0]x + [1]y + [2], v = [3]x + [4]y + [5]


class Pairs(NamedTuple):
    """Matches by column, with LANES entries to spare. (x, y) is in the query and (u, v) in the keyframe."""

    x: Floats
    y: Floats
    dx: Floats  # the feature's direction
    dy: Floats
    u: Floats
    v: Floats
    du: Floats
    dv: Floats
    shrink: Floats  # in steps of scale
    slack: Floats  # how far off a feature of this size may lie, squared
    vote: Floats  # 0 in the spare entries


@routine
def zoom_of(affine: Affine) -> float:
    return math.sqrt(affine[0] * affine[4] - affine[1] * affine[3])


@routine
def propose(pairs: Pairs, at: int) -> Affine:
    """The similarity that one match implies."""
    zoom = 2.0 ** (pairs.shrink[at] / -SCALE_STEPS)
    cos = zoom * (pairs.dx[at] * pairs.du[at] + pairs.dy[at] * pairs.dv[at])
    sin = zoom * (pairs.dx[at] * pairs.dv[at] - pairs.dy[at] * pairs.du[at])
    x, y = pairs.x[at], pairs.y[at]
    return cos, -sin, pairs.u[at] - cos * x + sin * y, sin, cos, pairs.v[at] - sin * x - cos * y


@routine
def agree(
    pairs: Pairs, count: int, affine: Affine, tolerance: float, anchor: int, spread: float, support: Floats
) -> float:
    """Write each match's support for `affine`, 0 for an outlier, and return their sum.

    The tolerance grows by `spread` of the distance from match `anchor`.
    """
    a, b, c = np.float32(affine[0]), np.float32(affine[1]), np.float32(affine[2])
    d, e, f = np.float32(affine[3]), np.float32(affine[4]), np.float32(affine[5])
    shrink = np.float32(-SCALE_STEPS * math.log2(zoom_of(affine)))
    floor, growth = np.float32(tolerance**2), np.float32(spread**2)
    sums = splat(np.float32(0), LANES)
    for at in range(0, count, LANES):
        x, y = load(pairs.x, at, LANES), load(pairs.y, at, LANES)
        u, v = load(pairs.u, at, LANES), load(pairs.v, at, LANES)
        off_u, off_v = x * a + y * b + c - u, x * d + y * e + f - v
        far_u, far_v = u - pairs.u[anchor], v - pairs.v[anchor]
        limit = load(pairs.slack, at, LANES) + floor + (far_u * far_u + far_v * far_v) * growth
        error = (off_u * off_u + off_v * off_v) / limit
        dx, dy = load(pairs.dx, at, LANES), load(pairs.dy, at, LANES)
        du, dv = dx * a + dy * b, dx * d + dy * e
        along = du * load(pairs.du, at, LANES) + dv * load(pairs.dv, at, LANES)
        aligned = along * absolute(along) > (du * du + dv * dv) * MIN_COSINE_SQUARED
        sized = absolute(load(pairs.shrink, at, LANES) - shrink) < MAX_SCALE_ERROR
        votes = where((error < 1) & aligned & sized, load(pairs.vote, at, LANES) * (1 - error * 0.5), 0)
        store(support, at, votes)
        sums += votes
    return float(total(sums))


@routine
def refit(pairs: Pairs, count: int, support: Floats, affine: Affine, stiffness: float) -> Affine:
    """The least-squares map of the inliers. Along an axis on which they spread less than `stiffness`,
    it stays near `affine`, which is also kept if the fit folds or flattens the picture."""
    weights = mx = my = mu = mv = xx = xy = yy = xu = yu = xv = yv = 0.0
    for at in range(count):
        if support[at] > 0:
            weight = np.float64(math.sqrt(support[at]))
            x, y, u, v = pairs.x[at], pairs.y[at], pairs.u[at], pairs.v[at]
            wx, wy = weight * x, weight * y
            weights, mx, my, mu, mv = weights + weight, mx + wx, my + wy, mu + weight * u, mv + weight * v
            xx, xy, yy = xx + wx * x, xy + wx * y, yy + wy * y
            xu, yu, xv, yv = xu + wx * u, yu + wy * u, xv + wx * v, yv + wy * v
    if weights == 0:
        return affine
    mx, my, mu, mv, ridge = mx / weights, my / weights, mu / weights, mv / weights, stiffness**2
    xx, xy, yy = xx / weights - mx * mx + ridge, xy / weights - mx * my, yy / weights - my * my + ridge
    xu, yu = xu / weights - mx * mu + ridge * affine[0], yu / weights - my * mu + ridge * affine[1]
    xv, yv = xv / weights - mx * mv + ridge * affine[3], yv / weights - my * mv + ridge * affine[4]
    scatter = xx * yy - xy * xy
    a, b = (xu * yy - yu * xy) / scatter, (yu * xx - xu * xy) / scatter
    d, e = (xv * yy - yv * xy) / scatter, (yv * xx - xv * xy) / scatter
    if a * a + b * b + d * d + e * e < (a * e - b * d) * (MAX_STRETCH + 1 / MAX_STRETCH):
        return a, b, mu - a * mx - b * my, d, e, mv - d * mx - e * my
    return affine
