"""The gradients of a region, on a fixed grid that is laid through the region's frame.

A frame is (x, y, ux, uy, vx, vy): a centre, and where one step along each axis of the grid leads.
Every detector's regions, round or not, are thus described by the same code.
"""

import math

import numpy as np

from framesift.tasks.arrays import Floats, Int32s
from framesift.tasks.features.levels import INTERVALS, SIGMA
from framesift.tasks.features.scale_space import ScaleSpace
from framesift.tasks.kernels.compiler import routine
from framesift.tasks.kernels.simd import absolute, convert, gather_pairs, load, scratch, sqrt, store, where

GRID = 16  # gradients along each side
SIDE = GRID + 2  # samples along each side
LANES = 8
SAMPLES = -(-SIDE * SIDE // LANES) * LANES
GRADIENTS = GRID * GRID
DIRECTIONS = 256  # steps in a full turn

_V, _U = (np.array(np.divmod(np.arange(SAMPLES) % SIDE**2, SIDE)) - (SIDE - 1) / 2).astype(np.float32)

Frame = tuple[float, float, float, float, float, float]


def gaussian_window(sigma: float, radius: float = math.inf) -> Floats:
    """A weight for each gradient, by its distance in grid steps from the centre."""
    steps = np.arange(GRID) - (GRID - 1) / 2
    distance = np.hypot(steps, steps[:, None]).ravel()
    return np.asarray(np.exp(-0.5 * (distance / sigma) ** 2) * (distance <= radius), np.float32)


@routine
def sample(space: ScaleSpace, frame: Frame, blur: float, patch: Floats) -> None:
    """Fill `patch` from the level whose blur is nearest to `blur`. The picture's edge continues outwards."""
    level = max(0, math.floor(INTERVALS * math.log2(blur / SIGMA) + 0.5))
    octave = min(level // INTERVALS, len(space.octaves) - 1)
    level = min(level - octave * INTERVALS, INTERVALS)
    rows, columns, stride = space.octaves[octave, 0], space.octaves[octave, 1], space.octaves[octave, 2]
    upper = space.pixels[space.octaves[octave, 3] + level * rows * stride :]
    lower = upper[stride:]
    shrink = 1 / (1 << octave)
    x0, y0 = np.float32(frame[0] * shrink), np.float32(frame[1] * shrink)
    ux, uy = np.float32(frame[2] * shrink), np.float32(frame[3] * shrink)
    vx, vy = np.float32(frame[4] * shrink), np.float32(frame[5] * shrink)
    last_x, last_y = np.float32(columns - 1.01), np.float32(rows - 1.01)
    offsets = scratch(SAMPLES, np.uint32)
    across, down = scratch(SAMPLES, np.float32), scratch(SAMPLES, np.float32)
    for at in range(0, SAMPLES, LANES):
        u, v = load(_U, at, LANES), load(_V, at, LANES)
        x, y = min(max(u * ux + (v * vx + x0), 0), last_x), min(max(u * uy + (v * vy + y0), 0), last_y)
        column, row = convert(x, np.int32), convert(y, np.int32)
        store(offsets, at, row * stride + column)
        store(across, at, x - convert(column, np.float32))
        store(down, at, y - convert(row, np.float32))
    # A loop of its own lets the CPU wait for many cache misses at once.
    for at in range(0, SAMPLES, LANES):
        top, bottom = gather_pairs(upper, offsets, at, LANES), gather_pairs(lower, offsets, at, LANES)
        left, right = convert(top & 0xFFFF, np.float32), convert(top >> 16, np.float32)
        left += load(down, at, LANES) * (convert(bottom & 0xFFFF, np.float32) - left)
        right += load(down, at, LANES) * (convert(bottom >> 16, np.float32) - right)
        store(patch, at, left + load(across, at, LANES) * (right - left))


@routine
def row_gradient(patch: Floats, row: int) -> tuple[Floats, Floats]:
    """The derivatives along u and v of one row of the grid, as vectors."""
    at = (row + 1) * SIDE + 1
    du = load(patch, at + 1, GRID) - load(patch, at - 1, GRID)
    return du, load(patch, at + SIDE, GRID) - load(patch, at - SIDE, GRID)


@routine
def polar_gradients(patch: Floats, window: Floats, magnitudes: Floats, directions: Int32s) -> None:
    """Each gradient's windowed length, and its direction from u towards v, rounded down."""
    for row in range(GRID):
        du, dv = row_gradient(patch, row)
        store(magnitudes, row * GRID, sqrt(du * du + dv * dv) * load(window, row * GRID, GRID))
        across, along = absolute(du), absolute(dv)
        ratio = (along - across) / (along + across + 1e-9)
        # A polynomial for the arctangent, right to a tenth of a step; angles are in turns.
        square = ratio * ratio
        angle = 0.125 + ratio * (0.158412 + square * (-0.045946 + square * 0.012534))
        angle = where(du < 0, 0.5 - angle, angle)
        angle = where(dv < 0, 1 - angle, angle)
        store(directions, row * GRID, min(convert(angle * DIRECTIONS, np.int32), DIRECTIONS - 1))
