"""Tiny copies of frames: all that shot detection looks at."""

import cv2
import numpy as np

from framesift.tasks.arrays import UInt8s

COLUMNS, ROWS = 64, 36
LENGTH = COLUMNS * ROWS * 3 // 2


def miniature(planes: list[UInt8s]) -> UInt8s:
    """Return LENGTH bytes: ROWS × COLUMNS of luma, then each chroma plane at half that size."""
    luma, blue, red = planes
    # Each cell is the mean of 16 pixels. Reading all of them would cost a fifth as much as decoding.
    sampled = cv2.resize(luma, (2 * COLUMNS, 2 * ROWS))
    half = COLUMNS // 2, ROWS // 2
    parts = cv2.resize(sampled, (COLUMNS, ROWS)), cv2.resize(blue, half), cv2.resize(red, half)
    return np.concatenate(parts, axis=None)


def luma_of(miniatures: UInt8s) -> UInt8s:
    """View miniatures of shape (..., LENGTH) as (..., ROWS, COLUMNS)."""
    return miniatures[..., : COLUMNS * ROWS].reshape(*miniatures.shape[:-1], ROWS, COLUMNS)
