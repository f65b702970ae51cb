"""Tiny copies of frames: all that shot detection looks at."""

import cv2
import numpy as np

from framesift.tasks.arrays import Doubles, UInt8s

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


def distances(miniatures: UInt8s, lag: int = 1) -> Doubles:
    """The mean absolute difference between each miniature and the one `lag` later."""
    differences = cv2.absdiff(miniatures[lag:], miniatures[:-lag])
    return np.asarray(
        cv2.reduce(differences, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[:, 0] / miniatures.shape[1]
    )


def distances_from(origin: UInt8s, miniatures: UInt8s) -> Doubles:
    """The mean absolute difference between one miniature and each of several."""
    return np.array([cv2.norm(origin, other, cv2.NORM_L1) / LENGTH for other in miniatures])


def ranges(miniatures: UInt8s) -> UInt8s:
    """The spread of each miniature's luma, over cells joined in fours to calm the noise of a tape."""
    joined = cv2.resize(luma_of(miniatures).reshape(-1, COLUMNS), None, fx=0.5, fy=0.5)
    return np.asarray(np.ptp(joined.reshape(len(miniatures), -1), axis=1), np.uint8)


def is_noise(miniature: UInt8s, step: float) -> bool:
    """Whether cells resemble neither those below them nor their own in the frame before, `step` away."""
    luma = luma_of(miniature)
    contrast = np.abs(luma - luma.mean()).mean()
    # For pure noise these ratios are √2, and two thirds of that since the step includes chroma.
    return bool(step > 0.7 * contrast and cv2.absdiff(luma[1:], luma[:-1]).mean() > 1.15 * contrast)


def contrasts(miniatures: UInt8s) -> Doubles:
    """The mean deviation of each miniature's luma, on a sample of its cells."""
    cells = luma_of(miniatures)[:, 1::3, 1::3].astype(np.float32)
    return np.asarray(np.abs(cells - cells.mean(axis=(1, 2), keepdims=True)).mean(axis=(1, 2)), np.float64)
