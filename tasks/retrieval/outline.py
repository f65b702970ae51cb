"""Where the query's box lies in a verified keyframe."""

import cv2
import numpy as np

from framesift.tasks.arrays import Doubles
from framesift.tasks.retrieval.geometry import POSITION_STEPS
from framesift.tasks.retrieval.matching import Sides
from framesift.tasks.retrieval.query import Query
from framesift.tasks.retrieval.verification import TOLERANCE, Fit

MIN_POINTS, MAX_POINTS = 15, 200
ROUNDS = 3
MAX_DEPTH_RATIO = 2.5  # of the box's furthest corner to its nearest; more is a fit gone wild


def outline(query: Query, sides: Sides, fit: Fit) -> Doubles:
    """The box's corners from its top left, clockwise in the query, in fractions of the keyframe's longer side.

    The affine map is refined, and becomes a homography where the matches clearly show perspective.
    """
    x0, y0, x1, y1 = query.box
    corners = np.array([[x0, y0, 1], [x1, y0, 1], [x1, y1, 1], [x0, y1, 1]])
    affine = np.vstack([fit["affine"].reshape(2, 3), [0, 0, 1]])
    matches = sides.matches[sides.starts[fit["side"]] : sides.starts[fit["side"] + 1]]
    here = query.xy[matches["feature"]].astype(np.float64)
    there = np.column_stack([matches["x"], matches["y"]]) / POSITION_STEPS
    reach = 2 * TOLERANCE * min(np.sqrt(abs(np.linalg.det(affine)) * (x1 - x0) * (y1 - y0)), 1)
    near = np.flatnonzero(_errors(affine, here, there) < reach)
    near = near[np.argsort(-matches["vote"][near], kind="stable")[:MAX_POINTS]]
    best = affine
    if len(near) >= MIN_POINTS:
        here, there = here[near], there[near]
        best, flat_error = _trimmed_fit(affine, here, there, perspective=False)
        homography, error = _trimmed_fit(best, here, there, perspective=True)
        depths = corners @ homography[2]
        if error < 0.8 * flat_error and 0 < depths.max() < MAX_DEPTH_RATIO * depths.min():
            best = homography
    mapped = corners @ best.T
    return np.asarray(mapped[:, :2] / mapped[:, 2:])


def _errors(transform: Doubles, here: Doubles, there: Doubles) -> Doubles:
    return np.asarray(np.hypot(*(cv2.perspectiveTransform(here[None], transform)[0] - there).T))


def _trimmed_fit(
    transform: Doubles, here: Doubles, there: Doubles, perspective: bool
) -> tuple[Doubles, float]:
    """Least squares on the points that the last fit explains, and the median error."""
    points = np.column_stack([here, np.ones(len(here))])
    # Two equations a point, linear in the first eight entries of the transform.
    equations = np.zeros((len(here), 2, 8))
    equations[:, 0, :3] = equations[:, 1, 3:6] = points
    equations[:, :, 6:] = -there[:, :, None] * here[:, None, :] * perspective
    errors = _errors(transform, here, there)
    for _ in range(ROUNDS):
        kept = errors <= 3 * np.sort(errors)[len(errors) // 2]
        rows = equations[kept].reshape(-1, 8)
        # The slight pull towards the last fit decides only what the points leave open.
        normal, pull = rows.T @ rows + 1e-9 * np.eye(8), 1e-9 * transform.ravel()[:8]
        transform = np.append(np.linalg.solve(normal, rows.T @ there[kept].ravel() + pull), 1).reshape(3, 3)
        errors = _errors(transform, here, there)
    return transform, float(np.sort(errors)[len(errors) // 2])
