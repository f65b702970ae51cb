"""RootSIFT on a regular grid (Lazebnik, Schmid and Ponce 2006; Arandjelović and Zisserman 2012).

Patches overlap by whole cells, so each cell is pooled once and shared by up to sixteen descriptors.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from framesift.tasks.arrays import Floats, Int32s, UInt8s
from framesift.tasks.encoding.grid import CELL, PATCH, Grid
from framesift.tasks.features.layout import CELLS, DIMENSIONS, LENGTH, ORIENTATIONS
from framesift.tasks.kernels.compiler import kernel, routine
from framesift.tasks.kernels.simd import absolute, convert, load, scratch, splat, sqrt, store, total, where
from framesift.tasks.kernels.vector import Vector
from framesift.tasks.media.geometry import resize

FLAT = 800.0  # a patch whose gradients sum to this much gets half the energy, so that noise stays short
CLIP = 0.2  # of a descriptor's length, as Lowe has it
MARGIN = CELL // 2 + 1  # pixels round the grid that its outer cells' gradients read
LANES = 8
STEPS = 64  # of direction in a quarter turn
ROW = CELLS * ORIENTATIONS


def _triangle(distance: np.ndarray) -> Floats:
    return np.asarray(np.maximum(1 - np.abs(distance), 0), np.float32)


def _bin_shares() -> Floats:
    """(direction, orientation). Directions step evenly round a diamond, which needs no arctangent."""
    quarters, along = np.divmod(np.arange(4 * STEPS + 1) / STEPS, 1)
    turns = (quarters + np.arctan2(along, 1 - along) / (np.pi / 2))[:, None] / 4
    turns = turns - np.arange(ORIENTATIONS) / ORIENTATIONS
    return _triangle((turns - np.round(turns)) * ORIENTATIONS)


_BIN_SHARES = _bin_shares()
_CELL_SHARES = _triangle((np.arange(2 * CELL) + 0.5) / CELL - 1)  # of the pixels that a cell reaches
_falloff = np.exp(-0.5 * ((np.arange(CELLS) - (CELLS - 1) / 2) / (CELLS / 2)) ** 2)
_WINDOW = np.outer(_falloff, _falloff).repeat(ORIENTATIONS).astype(np.float32)


class Patches(NamedTuple):
    descriptors: UInt8s  # (patches, 128), within 0–127
    places: Floats  # (patches, 2): x and y of the centres, as shares of the picture's width and height


def dense_sift(grey: UInt8s, grid: Grid) -> Patches:
    """Describe the patches of every scale, row by row. Any picture has at least one."""
    parts: list[Patches] = []
    for size in grid.sizes(*grey.shape[::-1]):
        # Steps of √2 are small enough for the quick, linear filter.
        grey = np.asarray(cv2.resize(grey, size)) if parts else resize(grey, size)
        parts.append(Patches(_describe_scale(grey, grid.step), grid.places(*size)))
    return parts[0] if len(parts) == 1 else Patches(*map(np.concatenate, zip(*parts, strict=True)))


def _describe_scale(grey: UInt8s, step: int) -> UInt8s:
    rows, columns = ((side - PATCH) // step + 1 for side in grey.shape)
    stride = step // CELL
    cells = np.zeros(
        ((rows - 1) * stride + CELLS + 2, (columns - 1) * stride + CELLS, ORIENTATIONS), np.float32
    )
    padded = cv2.copyMakeBorder(grey, MARGIN, MARGIN, MARGIN, MARGIN + LANES, cv2.BORDER_REPLICATE)
    descriptors = np.empty((rows, columns, DIMENSIONS), np.uint8)
    _pool(np.asarray(padded), cells)
    _normalise(cells[1:], stride, descriptors)
    return descriptors.reshape(-1, DIMENSIONS)


@kernel
def _pool(padded: UInt8s, cells: Floats) -> None:
    """Share each gradient between orientations and cells. The first and last row of cells are spare."""
    width, columns = padded.shape[1], cells.shape[1]
    magnitudes, directions = np.empty(width, np.float32), np.empty(width, np.int32)
    for y in range((len(cells) - 1) * CELL):
        _polar_gradients(padded, (y + 1) * width + 1, (columns + 1) * CELL, magnitudes, directions)
        upper, share = y // CELL * columns * ORIENTATIONS, _CELL_SHARES[y % CELL]
        lower = upper + columns * ORIENTATIONS
        pooled = splat(np.float32(0), ORIENTATIONS)
        for column in range(columns + 1):
            # Between the centres of two cells, a gradient belongs to those two alone.
            following = splat(np.float32(0), ORIENTATIONS)
            for x in range(CELL):
                at = np.uint64(column * CELL + x)
                bins = load(_BIN_SHARES, directions[at], ORIENTATIONS) * magnitudes[at]
                pooled += bins * _CELL_SHARES[CELL + x]
                following += bins * _CELL_SHARES[x]
            if column:
                cell = (column - 1) * ORIENTATIONS
                store(cells, upper + cell, load(cells, upper + cell, ORIENTATIONS) + pooled * (1 - share))
                store(cells, lower + cell, load(cells, lower + cell, ORIENTATIONS) + pooled * share)
            pooled = following


@routine
def _polar_gradients(padded: UInt8s, start: int, count: int, magnitudes: Floats, directions: Int32s) -> None:
    """The gradients of one row. A direction is an offset into _BIN_SHARES."""
    width = padded.shape[1]
    for x in range(0, count, LANES):
        at = start + x
        dx = _difference(padded, at, 1)
        dy = _difference(padded, at, width)
        store(magnitudes, x, sqrt(dx * dx + dy * dy))
        quarters = absolute(dy) / (absolute(dx) + absolute(dy) + 1e-9)
        quarters = where(dx < 0, 2 - quarters, quarters)
        quarters = where(dy < 0, 4 - quarters, quarters)
        store(directions, x, convert(quarters * STEPS + 0.5, np.int32) * ORIENTATIONS)


@routine
def _difference(padded: UInt8s, at: int, gap: int) -> Vector:
    ahead, behind = load(padded, at + gap, LANES), load(padded, at - gap, LANES)
    return convert(convert(ahead, np.int32) - convert(behind, np.int32), np.float32)


@kernel
def _normalise(cells: Floats, stride: int, descriptors: UInt8s) -> None:
    patch = scratch(DIMENSIONS, np.float32)
    for row in range(descriptors.shape[0]):
        for column in range(descriptors.shape[1]):
            squares = splat(np.float32(0), ROW)
            for down in range(CELLS):
                first = ((row * stride + down) * cells.shape[1] + column * stride) * ORIENTATIONS
                bins = load(cells, first, ROW) * load(_WINDOW, down * ROW, ROW)
                store(patch, down * ROW, bins)
                squares += bins * bins
            most, sums = np.float32(CLIP) * math.sqrt(total(squares)), splat(np.float32(0), ROW)
            for at in range(0, DIMENSIONS, ROW):
                sums += min(load(patch, at, ROW), most)
            scale = np.float32(LENGTH**2) / (total(sums) + np.float32(FLAT))
            first = (row * descriptors.shape[1] + column) * DIMENSIONS
            for at in range(0, DIMENSIONS, ROW):
                roots = sqrt(min(load(patch, at, ROW), most) * scale)
                store(descriptors, first + at, convert(min(roots + 0.5, 127), np.int32))
