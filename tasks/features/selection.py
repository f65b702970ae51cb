"""Which blobs are worth a place in the budget of features."""

import cv2
import numpy as np

from framesift.tasks.arrays import Floats, Int64s, stable_order
from framesift.tasks.features.scale_space import Blobs

SCALE_PREFERENCE = 0.5  # larger blobs survive more changes, so they outrank smaller ones of equal contrast
CLUTTER_DISCOUNT = 0.6  # without it, sunlit foliage takes the whole budget from the tower behind it
CLUTTER_CELL = 32  # pixels
CLUTTER_FLOOR = 0.3  # of the picture's mean, so that noise in an empty sky gains little


def strengths(blobs: Blobs, shape: tuple[int, ...]) -> Floats:
    """Each blob's contrast, raised by its size and lowered by the contrast of the blobs around it."""
    rows, columns = shape[0] // CLUTTER_CELL + 2, shape[1] // CLUTTER_CELL + 2
    x, y = (blobs.xy / CLUTTER_CELL).astype(np.int64).T
    cells = y * columns + x
    sums = np.bincount(cells, blobs.contrast, rows * columns).astype(np.float32)
    clutter = cv2.GaussianBlur(sums.reshape(rows, columns), (0, 0), 1).ravel() + CLUTTER_FLOOR * sums.mean()
    strength = blobs.contrast * blobs.sigma**SCALE_PREFERENCE / clutter[cells] ** CLUTTER_DISCOUNT
    return np.asarray(strength, np.float32)


def strongest(strength: Floats, count: int) -> Int64s:
    """The indices of the `count` highest, highest first."""
    return stable_order(-strength.view(np.int32))[:count]  # positive floats order as their bits do
