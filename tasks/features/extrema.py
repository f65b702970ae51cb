"""Extrema of the difference of Gaussians, located to a fraction of a pixel (Lowe 2004, section 4)."""

import numpy as np

from framesift.tasks.arrays import Floats, Int16s
from framesift.tasks.features.levels import GREY_SHIFT, INTERVALS
from framesift.tasks.kernels.compiler import routine
from framesift.tasks.kernels.simd import bitmask, load, lowest_bit
from framesift.tasks.kernels.vector import Vector

LANES = 16
DOG_ROWS = 3  # rows of each difference that are held at a time
EDGE_RATIO = 20.0  # the most that one curvature may exceed the other by; twice Lowe's, for smooth objects


@routine
def _range_around(differences: Int16s, above: int, middle: int, below: int) -> tuple[Vector, Vector]:
    """The least and greatest of each lane's 3×3 neighbourhood."""
    low = high = load(differences, middle, LANES)
    for at in above - 1, above, above + 1, middle - 1, middle + 1, below - 1, below, below + 1:
        neighbour = load(differences, at, LANES)
        low, high = min(low, neighbour), max(high, neighbour)
    return low, high


@routine
def find_extrema(
    differences: Int16s, y: int, width: int, stride: int, threshold: float, found: Floats, count: int
) -> int:
    """Append row y's extrema to `found` as (x, y, level, contrast in grey levels); return the new count."""
    above, middle, below = (y - 1) % DOG_ROWS * stride, y % DOG_ROWS * stride, (y + 1) % DOG_ROWS * stride
    plane = DOG_ROWS * stride
    floor = np.int16(threshold * (1 << GREY_SHIFT))
    for x in range(1, width - 1, LANES):
        extreme = 0
        low_under, high_under = _range_around(differences, above + x, middle + x, below + x)
        at = plane + x
        low, high = _range_around(differences, above + at, middle + at, below + at)
        for level in range(INTERVALS):
            value = load(differences, middle + at, LANES)
            at += plane
            low_over, high_over = _range_around(differences, above + at, middle + at, below + at)
            highest = max(max(high_under, high), max(high_over, floor))
            lowest = min(min(low_under, low), min(low_over, -floor))
            extreme |= bitmask((value >= highest) | (value <= lowest)) << (level * LANES)
            low_under, high_under, low, high = low, high, low_over, high_over
        while extreme:
            bit = lowest_bit(extreme)
            extreme &= extreme - 1
            level, column = bit // LANES + 1, x + bit % LANES
            at = level * plane + column
            if column < width - 1 and count < len(found):
                point = found[count]
                if _refine(differences, above + at, middle + at, below + at, plane, point):
                    point[0] += column
                    point[1] += y
                    point[2] += level
                    count += 1
    return count


@routine
def _refine(differences: Int16s, above: int, middle: int, below: int, plane: int, point: Floats) -> bool:
    """Fit a quadratic round an extremum, and write its peak's offset and height. False for an edge."""

    def at(offset: int) -> float:
        return float(differences[np.uint64(offset)])

    value = at(middle)
    if value == at(middle - 1) or value == at(above) or value == at(middle - plane):
        return False  # a plateau counts once
    dxx = at(middle + 1) + at(middle - 1) - 2 * value
    dyy = at(below) + at(above) - 2 * value
    dxy = (at(below + 1) - at(below - 1) - at(above + 1) + at(above - 1)) / 4
    spatial = dxx * dyy - dxy * dxy
    if (dxx + dyy) ** 2 * EDGE_RATIO >= (EDGE_RATIO + 1) ** 2 * spatial:
        return False
    dx, dy = (at(middle + 1) - at(middle - 1)) / 2, (at(below) - at(above)) / 2
    ds = (at(middle + plane) - at(middle - plane)) / 2
    dss = at(middle + plane) + at(middle - plane) - 2 * value
    dxs = (
        at(middle + plane + 1) - at(middle + plane - 1) - at(middle - plane + 1) + at(middle - plane - 1)
    ) / 4
    dys = (at(below + plane) - at(above + plane) - at(below - plane) + at(above - plane)) / 4
    # Eliminate x and y, solve for the level, and substitute back.
    x_per_s, y_per_s = (dyy * dxs - dxy * dys) / spatial, (dxx * dys - dxy * dxs) / spatial
    s = -(ds - dx * x_per_s - dy * y_per_s) / (dss - dxs * x_per_s - dys * y_per_s)
    s = min(max(s, -0.7), 0.7) if s == s else 0.0
    x = -(dyy * dx - dxy * dy) / spatial - s * x_per_s
    y = -(dxx * dy - dxy * dx) / spatial - s * y_per_s
    point[0], point[1], point[2] = x, y, s
    point[3] = abs(value + (dx * x + dy * y + ds * s) / 2) / (1 << GREY_SHIFT)
    return abs(x) < 1 and abs(y) < 1
