"""Whether two miniatures show the same scene, allowing for motion and lighting."""

import cv2
import numpy as np

from framesift.tasks.arrays import Floats, UInt8s
from framesift.tasks.media.miniatures import COLUMNS, ROWS, luma_of

UNRELATED = 0.52  # below this, two pictures have nothing in common; chance gives about 0.37
_TILE_COLUMNS, _TILE_ROWS = 16, 12
_SEARCH = 6  # cells that a tile may move by
_PANNED = 0.65  # correlation where the two overlap
_NOISE = 1.5  # grey levels


def likeness(first: UInt8s, second: UInt8s) -> float:
    """How well the tiles of one miniature correlate with the other near their place: 0 to 1."""
    a, b = _detail(first), _detail(second)
    padded = cv2.copyMakeBorder(b, _SEARCH, _SEARCH, _SEARCH, _SEARCH, cv2.BORDER_REFLECT)
    scores, weights = [], []
    for y in range(0, ROWS, _TILE_ROWS):
        for x in range(0, COLUMNS, _TILE_COLUMNS):
            tile, same = (image[y : y + _TILE_ROWS, x : x + _TILE_COLUMNS] for image in (a, b))
            around = padded[y : y + _TILE_ROWS + 2 * _SEARCH, x : x + _TILE_COLUMNS + 2 * _SEARCH]
            scores.append(cv2.matchTemplate(around, tile, cv2.TM_CCORR_NORMED).max())
            weights.append(cv2.norm(tile, same) ** 0.5 + 1e-3)
    return float(np.average(scores, weights=weights))


def is_pan(first: UInt8s, second: UInt8s) -> bool:
    """Whether one miniature is the other moved as a whole, by up to half the frame."""
    a, b = _detail(first), _detail(second)
    margins = (ROWS // 2,) * 2, (COLUMNS // 2,) * 2
    products = cv2.matchTemplate(np.pad(b, margins), a, cv2.TM_CCORR)
    overlap = np.outer(*(size - np.abs(np.arange(size + 1) - size // 2) for size in (ROWS, COLUMNS)))
    return bool((products / overlap).max() > _PANNED * max(np.mean(a * a), np.mean(b * b), 0.1))


def _detail(miniature: UInt8s) -> Floats:
    luma = luma_of(miniature).astype(np.float32)
    detail = cv2.GaussianBlur(luma, (3, 3), 0) - cv2.blur(luma, (7, 7))
    return np.asarray(detail / (cv2.blur(np.abs(detail), (7, 7)) + _NOISE), np.float32)
