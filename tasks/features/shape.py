"""Adapt a round region to the ellipse in which its gradients are isotropic.

That ellipse follows the surface through a change of viewpoint (Baumberg 2000; Mikolajczyk and Schmid 2002).
"""

import math

import numpy as np

from framesift.tasks.arrays import Floats
from framesift.tasks.features.patch import GRID, SAMPLES, gaussian_window, row_gradient, sample
from framesift.tasks.features.scale_space import ScaleSpace
from framesift.tasks.kernels.compiler import kernel
from framesift.tasks.kernels.simd import load, scratch, splat, total

ROUNDS = 2  # more makes shapes less repeatable
STEP = 0.8  # of the grid, in sigmas
BLUR = 0.6  # in sigmas; less than the region's own, since a round blur biases the shape towards round
MAX_ELONGATION = 4.0
_WINDOW = gaussian_window(4.0, 8.0)


@kernel
def adapt_shapes(space: ScaleSpace, regions: Floats) -> None:
    """Reshape each of `regions` in place, keeping its area."""
    patch = scratch(SAMPLES, np.float32)
    for region in regions:
        x, y, sigma = float(region[0]), float(region[1]), float(region[2])
        ux, uy, vx, vy = 1.0, 0.0, 0.0, 1.0
        for _ in range(ROUNDS):
            step = STEP * sigma
            sample(space, (x, y, ux * step, uy * step, vx * step, vy * step), BLUR * sigma, patch)
            sum_uu = sum_uv = sum_vv = splat(np.float32(0), GRID)
            for row in range(GRID):
                du, dv = row_gradient(patch, row)
                weight = load(_WINDOW, row * GRID, GRID)
                sum_uu += weight * du * du
                sum_uv += weight * du * dv
                sum_vv += weight * dv * dv
            uu, uv, vv = float(total(sum_uu)), float(total(sum_uv)), float(total(sum_vv))
            root = math.sqrt(max(uu * vv - uv * uv, 0.0))
            if root == 0:
                break
            # The second moment matrix to the power -1/2, scaled to determinant 1.
            norm = 1 / math.sqrt(root * (uu + vv + 2 * root))
            a, b, c = (vv + root) * norm, -uv * norm, (uu + root) * norm
            shape = ux * a + vx * b, uy * a + vy * b, ux * b + vx * c, uy * b + vy * c
            if (
                shape[0] ** 2 + shape[1] ** 2 + shape[2] ** 2 + shape[3] ** 2
                > MAX_ELONGATION + 1 / MAX_ELONGATION
            ):
                break
            ux, uy, vx, vy = shape
            if a + c < 2.002:
                break
        region[3], region[4], region[5], region[6] = ux, uy, vx, vy
