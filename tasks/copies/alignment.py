"""The exact map between two keyframes, from all of their stored features.

A copy is moved, turned, mirrored and scaled as a whole, so its features fit far more tightly than those of
another photo of the same thing, which perspective and parallax shift.
"""

import math
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Doubles
from framesift.tasks.kernels.compiler import kernel
from framesift.tasks.retrieval.corpus import Corpus, words_at
from framesift.tasks.retrieval.geometry import POSITION_STEPS, SCALE_STEPS
from framesift.tasks.retrieval.matching import find_matches, group_by_side
from framesift.tasks.retrieval.postings import Postings, words_of
from framesift.tasks.retrieval.query import OWN, Query
from framesift.tasks.retrieval.verification import verify
from framesift.tasks.retrieval.votes import damp_bursts

SIGMAS = 0.35  # how far a feature of a copy may lie from its place, by its size
FLOOR = 0.001  # and at any size, in fractions of the longer side
STRETCH_GAIN = 1.25  # a change of proportions is believed if it fits this much better
CORNER = 0.003  # or at all better, if it leaves the top left corner this near its place, as resizing does
REACH = 4  # tolerances within which a match still tells of a bend
BEND_POINTS, BEND_GAIN = 12, 1.22  # a bend is believed if this many points fit it this much better

# A map's linear part is a sum of two of these: the first two turn, the next mirror, the last stretch.
_BASES = np.array(
    [[1, 0, 0, 1], [0, -1, 1, 0], [-1, 0, 0, 1], [0, 1, 1, 0], [1, 0, 0, 0], [0, 0, 0, 1]], float
)


class Alignment(NamedTuple):
    """Lengths are fractions of each keyframe's longer side."""

    affine: Doubles  # (2, 3), from the first keyframe to the second
    inliers: int  # places whose features fit it tightly
    bend: float  # how far, in the second, the features systematically stray from it; 0 if by chance alone


def features_of(postings: Postings, keyframe: int) -> Postings:
    """The postings of one keyframe alone."""
    _, rows = Corpus([postings], np.empty(0, np.int64)).features(keyframe)
    words, firsts = np.unique(words_at(postings, rows), return_index=True)
    columns = postings.signatures, postings.positions, postings.poses
    return Postings._make(
        [
            words.astype(np.uint32),
            np.append(firsts, len(rows)).astype(np.uint32),
            np.zeros(len(rows), np.uint16),
            *(column.take(rows, axis=0) for column in columns),
            np.array([len(rows)], np.uint32),
        ]
    )


def align(first: Postings, second: Postings) -> Alignment:
    """Verify one keyframe against another as a search does, and then fit again without its tolerance."""
    query = _as_query(first)
    sides = group_by_side([find_matches(query, [second], [np.ones(1, bool)])], 1)
    damp_bursts(sides, len(query.xy))
    fits = verify(query, np.ones(len(query.xy), np.float32), sides, np.arange(2))
    fit = fits[side := fits["support"].argmax()]
    matches = sides.matches[sides.starts[side] : sides.starts[side + 1]]
    points = np.empty((len(matches), 6))
    points[:, :2], points[:, 5] = query.xy[matches["feature"]], matches["vote"]
    points[:, 2], points[:, 3] = matches["x"] / POSITION_STEPS, matches["y"] / POSITION_STEPS
    points[:, 4] = FLOOR + SIGMAS * np.exp2(matches["smallness"] / -SCALE_STEPS)
    affine, stretched = np.array([fit["affine"]] * 2)
    support = _tighten(points, _BASES[2 * side : 2 * side + 2], affine)
    stretched_support = _tighten(points, _BASES[4:], stretched)
    resized = np.abs(stretched[2::3]).max() < CORNER
    if stretched_support > (1 if resized else STRETCH_GAIN) * support:
        affine = stretched
    affine = affine.reshape(2, 3)
    points[:, :2] = points[:, 2:4] - points[:, :2] @ affine[:, :2].T - affine[:, 2]
    errors = np.hypot(points[:, 0], points[:, 1]) / points[:, 4]
    near = np.flatnonzero(errors < REACH)
    near = near[errors[near].argsort(kind="stable")]
    places = matches["x"][near].astype(np.int64) << 16 | matches["y"][near]
    near = near[np.unique(places, return_index=True)[1]]
    return Alignment(affine, int(np.count_nonzero(errors[near] < 1)), _bend(points[near]))


def _bend(points: Doubles) -> float:
    """The size of the smooth field of shifts in rows (du, dv, u, v, tolerance, vote), unless by chance."""
    if len(points) < BEND_POINTS:
        return 0.0
    shifts, tolerance = points[:, :2], points[:, 4]
    u, v = (points[:, 2:4] - points[:, 2:4].mean(axis=0)).T
    terms = np.column_stack([np.ones_like(u), u, v, u * u, u * v, v * v])
    errors = before = np.hypot(*shifts.T) / tolerance
    for _ in range(3):
        weighted = terms.T * (points[:, 5] / ((1 + 2 * errors**2) * tolerance) ** 2)
        field = terms @ np.linalg.solve(weighted @ terms + 1e-6 * np.eye(6), weighted @ shifts)
        errors = np.hypot(*(shifts - field).T) / tolerance
    chance = math.sqrt((len(u) - 2) / (len(u) - 6))  # what more unknowns gain on pure noise
    explained = before.clip(max=1.5).mean() > BEND_GAIN * chance * (errors.clip(max=1.5).mean() + 0.01)
    return math.sqrt((field**2).sum(axis=1).mean()) if explained else 0.0


def _as_query(postings: Postings) -> Query:
    xy = (postings.positions / POSITION_STEPS).astype(np.float32)
    return Query(
        xy,
        postings.poses[:, 0].astype(np.float32),
        postings.poses[:, 1].astype(np.int32),
        words_of(postings).astype(np.int32)[:, None],
        postings.signatures.reshape(-1, 1, 2),
        np.full(len(xy), OWN, np.int32),
        np.array([0.0, 0.0, 1.0, 1.0]),
    )


@kernel
def _tighten(points: Doubles, bases: Doubles, affine: Doubles) -> float:
    """Refit the flat `affine` to rows (x, y, u, v, tolerance, vote), ever more tightly; give its support."""
    a, b, c, d, e, f = affine
    support = 0.0
    for looseness in 6.0, 3.0, 1.5, 1.0, 1.0, 1.0:
        support = total = mx = my = mu = mv = xx = yy = xu = yu = xv = yv = 0.0
        for at in range(len(points)):
            x, y, u, v = points[at, 0], points[at, 1], points[at, 2], points[at, 3]
            reach = (looseness * points[at, 4]) ** 2
            error = ((a * x + b * y + c - u) ** 2 + (d * x + e * y + f - v) ** 2) / reach
            vote = points[at, 5] * max(1 - error / 4, 0.0) ** 2  # Tukey's
            w = vote / math.sqrt(reach)
            support, total = support + vote, total + w
            mx, my, mu, mv = mx + w * x, my + w * y, mu + w * u, mv + w * v
            xx, yy = xx + w * x * x, yy + w * y * y
            xu, yu, xv, yv = xu + w * x * u, yu + w * y * u, xv + w * x * v, yv + w * y * v
        if not total:
            break
        mx, my, mu, mv = mx / total, my / total, mu / total, mv / total
        xx, yy = xx / total - mx * mx, yy / total - my * my
        xu, yu = xu / total - mx * mu, yu / total - my * mu
        xv, yv = xv / total - mx * mv, yv / total - my * mv
        a = b = d = e = 0.0
        for base in range(2):  # they take any point in orthogonal directions, so each is fitted alone
            p, q, r, s = bases[base, 0], bases[base, 1], bases[base, 2], bases[base, 3]
            spread = (p * p + r * r) * xx + (q * q + s * s) * yy
            share = (p * xu + q * yu + r * xv + s * yv) / (spread + 1e-12)
            a, b, d, e = a + share * p, b + share * q, d + share * r, e + share * s
        c, f = mu - a * mx - b * my, mv - d * mx - e * my
    affine[0], affine[1], affine[2], affine[3], affine[4], affine[5] = a, b, c, d, e, f
    return support
