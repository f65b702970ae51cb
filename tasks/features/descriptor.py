"""Pool a patch's gradients into a RootSIFT descriptor (Lowe 2004; Arandjelović and Zisserman 2012)."""

import numpy as np

from framesift.tasks.arrays import Floats, Int32s, UInt8s
from framesift.tasks.features.layout import CELLS, DIMENSIONS, LENGTH, ORIENTATIONS
from framesift.tasks.features.patch import DIRECTIONS, GRID
from framesift.tasks.kernels.compiler import routine
from framesift.tasks.kernels.simd import convert, load, scratch, splat, sqrt, store, total
from framesift.tasks.kernels.vector import Vector

ROW = CELLS * ORIENTATIONS
HALF = GRID // CELLS // 2  # gradients across half a cell
POOLED_ROWS = GRID * ROW
CLIP = 0.2  # of the descriptor's length; keeps one strong edge from deciding a match


def _triangle(distance: np.ndarray) -> Floats:
    return np.asarray(np.maximum(1 - np.abs(distance), 0), np.float32)


_turns = (np.arange(DIRECTIONS)[:, None] + 0.5) / DIRECTIONS - np.arange(ORIENTATIONS) / ORIENTATIONS
_BIN_SHARES = _triangle((_turns - np.round(_turns)) * ORIENTATIONS)  # (direction, orientation)
_CELL_SHARES = _triangle((np.arange(GRID)[:, None] + 0.5) * CELLS / GRID - 0.5 - np.arange(CELLS))


@routine
def _bins(magnitudes: Floats, directions: Int32s, at: int) -> Vector:
    """One gradient, shared between the orientations."""
    return (
        load(_BIN_SHARES, directions[np.uint64(at)] * ORIENTATIONS, ORIENTATIONS) * magnitudes[np.uint64(at)]
    )


@routine
def pool(magnitudes: Floats, directions: Int32s, descriptor: UInt8s) -> None:
    """Write the descriptor: cell rows along v, then cell columns along u, then orientations."""
    rows = scratch(POOLED_ROWS, np.float32)
    for row in range(GRID):
        # Between the centres of two cells, a gradient belongs to those two alone.
        at, pooled = row * GRID, splat(np.float32(0), ORIENTATIONS)
        for column in range(HALF):
            pooled += _bins(magnitudes, directions, at + column) * _CELL_SHARES[column, 0]
        for cell in range(CELLS - 1):
            following = splat(np.float32(0), ORIENTATIONS)
            for column in range(HALF, 3 * HALF):
                bins = _bins(magnitudes, directions, at + cell * 2 * HALF + column)
                pooled += bins * _CELL_SHARES[column, 0]
                following += bins * _CELL_SHARES[column, 1]
            store(rows, row * ROW + cell * ORIENTATIONS, pooled)
            pooled = following
        for column in range(GRID - HALF, GRID):
            pooled += _bins(magnitudes, directions, at + column) * _CELL_SHARES[column, CELLS - 1]
        store(rows, (row + 1) * ROW - ORIENTATIONS, pooled)

    cells = scratch(DIMENSIONS, np.float32)
    for cell in range(CELLS):
        cell_row = splat(np.float32(0), ROW)
        for row in range(GRID):
            cell_row += load(rows, row * ROW, ROW) * _CELL_SHARES[row, cell]
        store(cells, cell * ROW, cell_row)

    histogram = load(cells, 0, DIMENSIONS)
    histogram = min(histogram, CLIP * np.sqrt(total(histogram * histogram)))
    roots = sqrt(histogram * (LENGTH**2 / (total(histogram) + 1e-9)))
    store(descriptor, 0, convert(min(roots + 0.5, 127), np.int32))
