"""A picture's Gaussian pyramid and the blobs in it."""

import threading
from typing import NamedTuple

import cv2
import numpy as np

from framesift.tasks.arrays import Floats, Int64s, UInt8s, UInt16s
from framesift.tasks.features.extrema import DOG_ROWS
from framesift.tasks.features.levels import INTERVALS, LEVELS, MARGIN, SIGMA
from framesift.tasks.features.octave import LANES, RING_ROWS, blur_taps, build_octave

SMALLEST_SIDE = 12  # an octave narrower than this holds no whole feature
CAMERA_BLUR = 0.5  # in a picture's own pixels


class ScaleSpace(NamedTuple):
    """Valid until the same thread builds another: the memory is reused."""

    pixels: UInt16s
    octaves: Int64s  # (octaves, 4): rows, columns, stride, start of level 0. Levels follow each other.


class Blobs(NamedTuple):
    """In pixels of the finest octave."""

    xy: Floats
    sigma: Floats
    contrast: Floats  # grey levels


class _Memory(threading.local):
    """Fresh memory costs more in page faults than blurring it does."""

    pixels = np.empty(0, np.uint16)

    def take(self, count: int) -> UInt16s:
        if len(self.pixels) < count + MARGIN:
            self.pixels = np.zeros(count + MARGIN, np.uint16)
        return self.pixels[-self.pixels.ctypes.data % 64 // 2 :]


_memory = _Memory()


def resize(grey: UInt8s, zoom: float) -> UInt8s:
    """`grey` about `zoom` times as wide and high."""
    size = max(1, round(grey.shape[1] * zoom)), max(1, round(grey.shape[0] * zoom))
    # The first blur removes what a mild linear reduction aliases, and linear is much the quicker.
    method = cv2.INTER_AREA if zoom < 0.6 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(grey, size, interpolation=method), np.uint8)


def build_scale_space(grey: UInt8s, zoom: float, threshold: float) -> tuple[ScaleSpace, Blobs]:
    """Blur `grey`, which was enlarged by `zoom`, and find the blobs of more contrast than `threshold`."""
    height, width = grey.shape
    widest = _stride(width)
    ring = RING_ROWS * widest
    layout, end = [], 3 * ring
    while min(height, width) >= SMALLEST_SIDE:
        layout.append((height, width, _stride(width), end))
        end += (INTERVALS + 1) * height * _stride(width)
        height, width = (height + 1) // 2, (width + 1) // 2
    space = ScaleSpace(_memory.take(end), np.array(layout, np.int64).reshape(-1, 4))

    taps = blur_taps(CAMERA_BLUR * max(zoom, 1))
    line = np.zeros(widest + 2 * MARGIN, np.uint16)
    differences = np.zeros((LEVELS - 1) * DOG_ROWS * widest + MARGIN, np.int16)
    found = np.empty((grey.size // 16, 4), np.float32)
    count, finer = 0, np.zeros(2, np.int64)
    for octave, size in enumerate(space.octaves):
        rows, _, stride, start = size
        starts = np.array([0, *(start + np.arange(INTERVALS + 1) * rows * stride), ring, 2 * ring])
        added = build_octave(
            grey, space.pixels, starts, finer, size, taps, threshold, line, differences, found[count:]
        )
        points = found[count : count + added]
        points[:, :2] *= 2**octave
        points[:, 2] = SIGMA * np.exp2(octave + points[:, 2] / INTERVALS)
        count, finer = count + added, np.array([starts[INTERVALS + 1], stride])
    return space, Blobs(found[:count, :2], found[:count, 2], found[:count, 3])


def _stride(width: int) -> int:
    """Whole vectors, plus an odd number of cache lines so that a column's rows don't evict each other."""
    return -(-width // LANES) * LANES + MARGIN
