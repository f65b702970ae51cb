"""Salient regions: the strongest blobs, by the determinant of the Hessian over position and scale."""

import math

import cv2
import numpy as np

from framesift.tasks.arrays import Bools, Doubles, Floats, UInt8s

REGIONS = 32
PIXELS = 20_000  # pictures are scaled to about this many
STEP = 2 ** (1 / 3)  # between scales
SIGMAS = 1.6 * STEP ** np.arange(11)  # in those pixels
LOG_SCALE_RANGE = math.log(SIGMAS[-2] / SIGMAS[0])
SCALE_PREFERENCE = 2.0  # without it, small clutter takes the places of an object's large parts
MIN_CONTRAST = 0.5  # grey levels
_LONGEST = 1000  # pixels; only a mere strip reaches it


def scaled(grey: UInt8s, pixels: int) -> Floats:
    """The picture with about this many pixels, and its shadows lifted by a square root."""
    zoom = math.sqrt(pixels / grey.size)
    size = [min(max(1, round(side * zoom)), _LONGEST) for side in grey.shape[::-1]]
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return np.asarray(
        cv2.resize(16 * np.sqrt(grey, dtype=np.float32), size, interpolation=method), np.float32
    )


def salient_regions(grey: UInt8s) -> Doubles:
    """(at most REGIONS, 3), strongest first: x and y from the centre, and sigma. The picture's area is 1."""
    small = scaled(grey, PIXELS)
    contrast = _contrast(small)
    around = np.array([cv2.dilate(level, np.ones((3, 3), np.uint8)) for level in contrast])
    highest = np.maximum(np.maximum(around[:-2], around[2:]), np.maximum(around[1:-1], MIN_CONTRAST))
    level, y, x = np.nonzero((contrast[1:-1] >= highest)[:, 1:-1, 1:-1])
    y, x = y + 1, x + 1
    below, peak, above = (contrast[level + step, y, x] for step in range(3))
    sigma = SIGMAS[level + 1] * STEP ** (0.5 * (below - above) / np.minimum(below + above - 2 * peak, -1e-6))
    regions = np.column_stack([x - (small.shape[1] - 1) / 2, y - (small.shape[0] - 1) / 2, sigma])
    regions = regions[np.argsort(-peak * sigma**SCALE_PREFERENCE, kind="stable")[: 4 * REGIONS]]
    alone = ~np.tril(overlapping(regions[:, :2], regions[:, 2]), -1).any(axis=1)
    return np.asarray(regions[alone][:REGIONS] / math.sqrt(small.size))


def overlapping(xy: Doubles, radii: Doubles) -> Bools:
    """For each pair of circles, whether each holds the other's centre."""
    return np.asarray(np.linalg.norm(xy - xy[:, None], axis=2) < np.minimum(radii, radii[:, None]))


def _contrast(picture: Floats) -> Floats:
    """(sigmas, rows, columns): high on bright and dark blobs, and zero along straight edges."""
    levels = []
    for sigma, blur in zip(SIGMAS, np.sqrt(np.diff(SIGMAS**2, prepend=0.25)), strict=True):
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), blur), np.float32)
        xx, yy, xy = (cv2.Sobel(picture, -1, dx, dy, ksize=1) for dx, dy in ((2, 0), (0, 2), (1, 1)))
        levels.append(np.sqrt(np.maximum(xx * yy - xy * xy / 16, 0)) * float(sigma**2))
    return np.array(levels, np.float32)
