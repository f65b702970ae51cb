"""The joint Gaussian over the poses (x, y, log scale) of a constellation's parts.

Moving or enlarging the whole object must cost nothing, so the Gaussian is all but flat in those three
directions. Given any one part, it then describes the others relative to that part, and every part can be the
landmark when those before it are missing. Lengths are in units of a typical part's scale.
"""

import math
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Doubles

FLAT = 1e4  # the variance of the whole object's position and log scale


class Conditionals(NamedTuple):
    """One row for each pattern of seen parts: bit p of the row's number is set if part p is seen."""

    whiten: Doubles  # (patterns, 3, 3 parts): offsets to the last seen part's standardised surprise
    peaks: Doubles  # (patterns,): its log density where that surprise is zero
    fill: Doubles  # (patterns, 3 parts, 3 parts): the seen parts' offsets to the expected offsets of all
    doubt: Doubles  # (patterns, 3 parts, 3 parts): the covariance about that expectation


def motions(layout: Doubles) -> Doubles:
    """(3 parts, 3): how the poses change as the object moves along x, along y, and grows."""
    change = np.tile(np.eye(3), (len(layout), 1, 1))
    change[:, :2, 2] = layout[:, :2] - layout[:, :2].mean(axis=0)
    return change.reshape(-1, 3)


def without_motion(layout: Doubles, covariance: Doubles) -> Doubles:
    """What is left of `covariance` once position and size are taken out."""
    moves = motions(layout)
    keep = np.eye(len(moves)) - moves @ np.linalg.pinv(moves)
    return keep @ covariance @ keep


def conditionals(layout: Doubles, covariance: Doubles) -> Conditionals:
    parts, moves = len(layout), motions(layout)
    joint = covariance + FLAT * moves @ moves.T
    patterns = np.arange(1 << parts)
    seen = (patterns[:, None] >> np.arange(parts) & 1).repeat(3, axis=1)
    both = seen[:, :, None] & seen[:, None, :]
    # Row by row, the inverse of a Cholesky factor standardises each variable given those before it.
    inverse = np.linalg.inv(np.linalg.cholesky(np.where(both, joint, np.eye(3 * parts))))
    last = 3 * np.log2(np.maximum(patterns, 1)).astype(int)[:, None] + np.arange(3)
    peaks = np.log(inverse[patterns[:, None], last, last]).sum(axis=1) - 1.5 * math.log(2 * math.pi)
    explained = (inverse * both) @ joint
    across = explained.transpose(0, 2, 1)
    return Conditionals(inverse[patterns[:, None], last], peaks, across @ inverse, joint - across @ explained)
