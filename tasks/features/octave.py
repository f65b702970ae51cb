"""One octave of the Gaussian scale space, blurred row by row in 16-bit fixed point.

A row passes through every level and the search for extrema while it is in the cache. Only the levels
that descriptors read are kept whole; the others are rings of a few rows.
Plane 0 holds the input, and plane l + 1 level l.
"""

from functools import lru_cache

import numpy as np

from framesift.tasks.arrays import Floats, Int16s, Int64s, UInt8s, UInt16s
from framesift.tasks.features.extrema import DOG_ROWS, find_extrema
from framesift.tasks.features.levels import GREY_SHIFT, INTERVALS, LEVELS, MARGIN, SIGMA
from framesift.tasks.kernels.compiler import kernel, routine
from framesift.tasks.kernels.simd import convert, load, scratch, splat, store
from framesift.tasks.kernels.vector import Vector

LANES = 64
RING_ROWS = 32
MAX_RADIUS = 12


@lru_cache  # for a tiny picture, this would be a tenth of the time
def blur_taps(input_sigma: float) -> UInt16s:
    """For each level, half of the Gaussian that leads to it from the plane before, in 65,536ths."""
    sigmas = np.array([input_sigma, *(SIGMA * 2 ** (np.arange(LEVELS) / INTERVALS))])
    steps = np.sqrt(np.maximum(np.diff(sigmas**2), 0.1))[:, None]
    distance = np.arange(MAX_RADIUS + 1)
    weights = np.exp(-0.5 * (distance / steps) ** 2) * (distance <= np.ceil(2.9 * steps))
    taps = np.round(65536 * weights / (2 * weights.sum(axis=1, keepdims=True) - 1))
    taps[:, 0] = 65536 - 2 * taps[:, 1:].sum(axis=1)
    return np.asarray(taps, np.uint16)


@routine
def _weigh(pixels: Vector, tap: np.uint16) -> Vector:
    """The high half of each product; in this form LLVM makes it one instruction."""
    product = convert(pixels, np.uint32) * convert(splat(tap, LANES), np.uint32)
    return convert(product >> 16, np.uint16)


@routine
def _convolve(
    source: UInt16s, before: Int64s, after: Int64s, taps: UInt16s, radius: int, target: UInt16s, width: int
) -> None:
    """Weigh source[before[k] + x] and source[after[k] + x] by taps[k]; the centre, k = 0, counts once."""
    for x in range(0, width, LANES):
        # Each product is cut by half a unit on average.
        blurred = splat(np.uint16((radius + 1) // 2), LANES)
        blurred += _weigh(load(source, before[0] + x, LANES), taps[0])
        for k in range(1, radius + 1):
            blurred += _weigh(load(source, before[k] + x, LANES) + load(source, after[k] + x, LANES), taps[k])
        store(target, x, blurred)


@routine
def _row_start(starts: Int64s, plane: int, y: int, stride: int) -> int:
    whole = 1 <= plane <= INTERVALS + 1
    return int(starts[plane] + (y if whole else y & (RING_ROWS - 1)) * stride)


@kernel
def build_octave(
    grey: UInt8s,
    pixels: UInt16s,
    starts: Int64s,
    finer: Int64s,
    size: Int64s,
    taps: UInt16s,
    threshold: float,
    line: UInt16s,
    differences: Int16s,
    found: Floats,
) -> int:
    """Fill the planes at `starts` in `pixels`, write the octave's extrema to `found`, and count them.

    `size` is (rows, columns, stride). Level 0 is blurred from `grey`, or, where `finer` gives the
    (start, stride) of a level of the previous octave, is every other pixel of that.
    """
    height, width, stride = size[0], size[1], size[2]
    before, after = scratch(16, np.int64), scratch(16, np.int64)
    radii = scratch(LEVELS, np.int64)
    for level in range(LEVELS):
        radius = MAX_RADIUS
        while taps[level, radius] == 0:
            radius -= 1
        radii[level] = radius
    count = 0
    for step in range(height + LEVELS * MAX_RADIUS):
        if step < height and finer[1]:
            source, target = finer[0] + 2 * step * finer[1], starts[1] + step * stride
            for x in range(width):
                pixels[np.uint64(target + x)] = pixels[np.uint64(source + 2 * x)]
        elif step < height:
            row = pixels[_row_start(starts, 0, step, stride) :]
            for x in range(width):
                row[np.uint64(x)] = np.uint16(grey[step, np.uint64(x)]) << GREY_SHIFT
        y = step
        for level in range(1 if finer[1] else 0, LEVELS):
            radius = radii[level]
            y -= radius
            if not 0 <= y < height:
                continue
            for k in range(radius + 1):
                before[k] = _row_start(starts, level, max(y - k, 0), stride)
                after[k] = _row_start(starts, level, min(y + k, height - 1), stride)
            _convolve(pixels, before, after, taps[level], radius, line[MARGIN:], width)
            for k in range(radius + 1):
                before[k], after[k] = MARGIN - k, MARGIN + k
                line[MARGIN - k], line[MARGIN + width - 1 + k] = line[MARGIN], line[MARGIN + width - 1]
            row = pixels[_row_start(starts, level + 1, y, stride) :]
            _convolve(line, before, after, taps[level], radius, row, width)
        if 0 <= y < height:
            for level in range(LEVELS - 1):
                lower, upper = (
                    _row_start(starts, level + 1, y, stride),
                    _row_start(starts, level + 2, y, stride),
                )
                target = (level * DOG_ROWS + y % DOG_ROWS) * stride
                for x in range(0, width, LANES):
                    store(
                        differences,
                        target + x,
                        load(pixels, upper + x, LANES) - load(pixels, lower + x, LANES),
                    )
            if y >= 2:
                count = find_extrema(differences, y - 1, width, stride, threshold, found, count)
    return count
