"""The dominant directions of a region's gradients (Lowe 2004, section 5)."""

import math

import numpy as np

from framesift.tasks.arrays import Floats, Int32s
from framesift.tasks.features.patch import DIRECTIONS, GRADIENTS
from framesift.tasks.kernels.compiler import routine
from framesift.tasks.kernels.simd import bitmask, load, lowest_bit, scratch, splat, store

BINS = 32
PADDED = 3 * BINS
MAX_ORIENTATIONS = 2
PEAK_RATIO = 0.8  # a second peak this high gives a second feature

# A direction is shared between the two nearest bins.
_SHARES = ((np.arange(DIRECTIONS // BINS) + 0.5) * BINS / DIRECTIONS).astype(np.float32)


@routine
def dominant_angles(magnitudes: Floats, directions: Int32s, angles: Floats) -> int:
    """Write up to MAX_ORIENTATIONS angles, in radians and strongest first, and count them."""
    fine = scratch(DIRECTIONS, np.float32)
    for at in range(0, DIRECTIONS, BINS):
        store(fine, at, splat(np.float32(0), BINS))
    step = DIRECTIONS // BINS
    for at in range(GRADIENTS):
        direction = np.uint64(directions[at])
        # Transposed, so that each of a bin's directions forms one vector.
        fine[direction % np.uint64(step) * np.uint64(BINS) + direction // np.uint64(step)] += magnitudes[at]
    own = following = splat(np.float32(0), BINS)
    for part in range(step):
        own += load(fine, part * BINS, BINS) * (1 - _SHARES[part])
        following += load(fine, part * BINS, BINS) * _SHARES[part]

    ring = scratch(PADDED, np.float32)
    _repeat(ring, following)
    _repeat(ring, own + load(ring, BINS - 1, BINS))
    near = load(ring, BINS - 1, BINS) + load(ring, BINS + 1, BINS)
    far = load(ring, BINS - 2, BINS) + load(ring, BINS + 2, BINS)
    smooth = 6 * load(ring, BINS, BINS) + 4 * near + far
    _repeat(ring, smooth)
    peaks = bitmask((smooth > load(ring, BINS - 1, BINS)) & (smooth >= load(ring, BINS + 1, BINS)))

    highest = 0.0
    for count in range(MAX_ORIENTATIONS):
        best, height, rest = -1, PEAK_RATIO * highest, peaks
        while rest:
            peak = lowest_bit(rest)
            rest &= rest - 1
            if ring[peak] > height:
                best, height = peak, ring[peak]
        if best < 0:
            return count
        peaks ^= 1 << best
        highest = max(highest, height)
        left, right = ring[BINS + best - 1], ring[BINS + best + 1]
        angles[count] = (best + 0.5 * (left - right) / (left + right - 2 * height)) * (2 * math.pi / BINS)
    return MAX_ORIENTATIONS


@routine
def _repeat(ring: Floats, histogram: Floats) -> None:
    """Three copies end to end, so that a shifted load wraps round."""
    for at in range(0, PADDED, BINS):
        store(ring, at, histogram)
