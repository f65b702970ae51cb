"""Where the query's box, and its matching points, lie in a verified keyframe."""

import math

import numpy as np

from framesift.tasks.arrays import Doubles
from framesift.tasks.kernels.compiler import kernel, routine
from framesift.tasks.retrieval.evidence import Fit
from framesift.tasks.retrieval.geometry import POSITION_STEPS
from framesift.tasks.retrieval.matching import Sides
from framesift.tasks.retrieval.query import Query
from framesift.tasks.retrieval.verification import TOLERANCE

MIN_POINTS = 15  # for perspective
ROUNDS = 4
MAX_DEPTH_RATIO = 2.5  # of the box's furthest corner to its nearest; more is a fit gone wild


def outline(query: Query, sides: Sides, fit: Fit) -> Doubles:
    """The box's corners, from its top left and clockwise, in fractions of the keyframe's longer side.

    The affine map is refined, and becomes a homography where the matches clearly show perspective.
    """
    x0, y0, x1, y1 = query.box.tolist()
    corners = np.array([[x0, y0, 1], [x1, y0, 1], [x1, y1, 1], [x0, y1, 1]])
    points, reach = _points(query, sides, fit), _reach(query, fit)
    affine, homography = np.array([[*fit["affine"].tolist(), 0, 0, 1]] * 2)
    flat_support = _refine(points, reach, 6, affine)
    support = _refine(points, reach, 8, homography)
    depths = corners @ homography[6:]
    sane = fit["inliers"] >= MIN_POINTS and 0 < depths.max() < MAX_DEPTH_RATIO * depths.min()
    mapped = corners @ (homography if sane and support > 1.15 * flat_support else affine).reshape(3, 3).T
    return np.asarray(mapped[:, :2] / mapped[:, 2:])


def matching_points(query: Query, sides: Sides, fit: Fit) -> Doubles:
    """The matches that agree with `fit`, strongest first, with no place twice.

    A row is x and y in the query, then in the keyframe, in fractions of that picture's longer side.
    """
    points, affine = _points(query, sides, fit), fit["affine"].reshape(2, 3)
    errors = np.hypot(*(points[:, :2] @ affine[:, :2].T + affine[:, 2] - points[:, 2:4]).T)
    points = points[errors <= _reach(query, fit)]
    points = points[np.argsort(-points[:, 4], kind="stable"), :4]
    for x in 0, 2:
        _, firsts = np.unique(points[:, x] + 1j * points[:, x + 1], return_index=True)
        points = points[np.sort(firsts)]
    return np.asarray(points)


def _points(query: Query, sides: Sides, fit: Fit) -> Doubles:
    """Rows (x, y, u, v, vote): the matches of the fit's side."""
    matches = sides.matches[sides.starts[fit["side"]] : sides.starts[fit["side"] + 1]]
    points = np.empty((len(matches), 5))
    points[:, :2], points[:, 4] = query.xy[matches["feature"]], matches["vote"]
    points[:, 2], points[:, 3] = matches["x"] / POSITION_STEPS, matches["y"] / POSITION_STEPS
    return points


def _reach(query: Query, fit: Fit) -> float:
    """How far off an inlier may lie in the keyframe."""
    (a, b, _, d, e, _), (x0, y0, x1, y1) = fit["affine"].tolist(), query.box.tolist()
    return TOLERANCE * min(math.sqrt(abs(a * e - b * d) * (x1 - x0) * (y1 - y0)), 1)


@kernel
def _refine(points: Doubles, reach: float, unknowns: int, transform: Doubles) -> float:
    """Refit the first entries of a flat 3×3 `transform` to rows (x, y, u, v, vote), ever less tolerantly.

    Return the support that it had for the last fit.
    """
    normal, equations, t = np.empty((8, 9)), np.zeros((2, 9)), transform
    support = 0.0
    for round_ in range(ROUNDS):
        normal[:] = 0
        support, scale = 0.0, reach / 2.0**round_
        for at in range(len(points)):
            x, y, u, v = points[at, 0], points[at, 1], points[at, 2], points[at, 3]
            depth = t[6] * x + t[7] * y + 1
            error = ((t[0] * x + t[1] * y + t[2]) / depth - u) ** 2 + (
                (t[3] * x + t[4] * y + t[5]) / depth - v
            ) ** 2
            if error < (2 * reach) ** 2:
                weight = points[at, 4] / (1 + error / scale**2) ** 2  # Geman and McClure's
                support += weight
                for axis, target in enumerate((u, v)):
                    row = equations[axis]
                    row[3 * axis], row[3 * axis + 1], row[3 * axis + 2] = x, y, 1
                    row[6], row[7], row[8] = -target * x, -target * y, target
                    for first in range(8):
                        for second in range(9):
                            normal[first, second] += weight * row[first] * row[second]
        # A slight pull towards the last fit decides only what the points leave open.
        for at in range(unknowns):
            pull = 1e-6 * normal[at, at] + 1e-12
            normal[at, at] += pull
            normal[at, 8] += pull * t[at]
        _solve(normal, unknowns, t)
    return support


@routine
def _solve(system: Doubles, unknowns: int, solution: Doubles) -> None:
    """Eliminate a positive definite system whose last column is its right side.

    Numba's own solver would load SciPy, which takes longer than a search.
    """
    for pivot in range(unknowns):
        for row in range(unknowns):
            factor = system[row, pivot] / system[pivot, pivot] * (row != pivot)
            for column in range(system.shape[1]):
                system[row, column] -= factor * system[pivot, column]
    for at in range(unknowns):
        solution[at] = system[at, -1] / system[at, at]
