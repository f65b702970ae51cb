"""How alike two aligned thumbnails are, cell by cell, so that a caption spoils only what it hides."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from framesift.tasks.arrays import Floats, UInt8s
from framesift.tasks.copies.look import median

CELLS = 14  # along each side
SMALLEST_CELL = 4  # pixels
BLUR = 0.9  # pixels; finer detail is the thumbnail's own compression
FAINT, PLAIN = 0.5, 6.0  # squared gradients at which there is some detail, and too much to be noise
OTHER_TONE = 25  # grey levels
FEWEST_CELLS = 6
LEAST_DETAIL, MOST_CHANGE = 1.5, 16  # grey levels: over a whole picture, and at any spot of its copy
MOST_NOISE = 0.3  # of its detail


class Likeness(NamedTuple):
    """A cell agrees, clashes, or holds too little to tell."""

    agreement: float  # of the cells that tell, the share that agree, those in the middle counting most
    extent: float  # the share of the whole area that they cover
    blur: float  # in those, the typical share of detail that differs
    shading: float  # and the typical difference in grey levels that no one tone curve explains
    plain: float  # that difference in the worst tenth of all cells, empty ones included


def likeness(first: UInt8s, second: UInt8s, mask: UInt8s) -> Likeness | None:
    """Compare two pictures where `mask` is 1. None if next to nothing agrees."""
    tone, other_tone, detail, other_detail, shared, centrality = _cells(first, second, mask)
    correlation = shared / np.sqrt(detail * other_detail + 1e-6)
    alike = (correlation > 0.7) & (np.minimum(detail, other_detail) > FAINT)
    if np.count_nonzero(alike) < FEWEST_CELLS:
        return None
    gain = median(np.sqrt(other_detail[alike] / detail[alike]))
    detail, other_detail = detail * gain, other_detail / gain
    weaker, stronger = np.minimum(detail, other_detail), np.maximum(detail, other_detail)
    similarity = 2 * shared / (detail + other_detail + 1e-6)
    agrees = (similarity > 0.7) & (weaker > FAINT)
    if np.count_nonzero(agrees) < FEWEST_CELLS:
        return None
    shading = _unexplained(tone, other_tone - gain * tone, agrees)
    differs = (similarity < 0.5) & (stronger > PLAIN)
    clashes = differs | (~agrees & (shading > OTHER_TONE))
    related = agrees | (correlation > 0.5) & (weaker > np.maximum(FAINT, stronger / 4))
    return Likeness(
        float(centrality[agrees].sum() / centrality[agrees | clashes].sum()),
        float(agrees.mean()),
        float(np.quantile(1 - correlation[related], 0.5, weights=weaker[related], method="inverted_cdf")),
        median(shading[related]),
        float(np.sort(shading)[len(shading) * 9 // 10]),
    )


def equal_as_wholes(first: UInt8s, second: UInt8s) -> bool:
    """Whether two pictures that aren't blank differ only as resizing and compression make them."""
    size = np.minimum(first.shape, second.shape)[::-1].tolist()
    a, b = (
        cv2.GaussianBlur(cv2.resize(grey.astype(np.float32), size, interpolation=cv2.INTER_AREA), (0, 0), 0.8)
        for grey in (first, second)
    )
    detail = min((grey - cv2.GaussianBlur(grey, (0, 0), 2)).std() for grey in (a, b))
    change = np.abs(a - b)
    noise = math.sqrt((change**2).mean())
    return bool(detail >= LEAST_DETAIL and change.max() <= MOST_CHANGE and noise <= MOST_NOISE * detail)


def _cells(first: UInt8s, second: UInt8s, mask: UInt8s) -> Floats:
    """For the cells in the mask: both mean greys, both squared gradients, their product, and a weight."""
    left, top, width, height = cv2.boundingRect(mask)
    cell = max(int(math.sqrt(cv2.countNonZero(mask)) / CELLS), SMALLEST_CELL)
    columns, rows = width // cell, height // cell
    if not columns or not rows:
        return np.empty((6, 0), np.float32)
    left, top = left + width % cell // 2, top + height % cell // 2
    window = np.s_[top : top + rows * cell, left : left + columns * cell]
    inside = mask[window].astype(np.float32)
    a, b = (cv2.GaussianBlur(grey[window].astype(np.float32), (5, 5), BLUR) for grey in (first, second))
    ax, ay, bx, by = (cv2.Sobel(grey, -1, x, 1 - x, scale=1 / 8) for grey in (a, b) for x in (1, 0))
    filled, *sums = (
        cv2.resize(inside * values, (columns, rows), interpolation=cv2.INTER_AREA)
        for values in (1, a, b, ax * ax + ay * ay, bx * bx + by * by, ax * bx + ay * by)
    )
    centrality = np.exp(-0.7 * np.add.outer(np.linspace(-1, 1, rows) ** 2, np.linspace(-1, 1, columns) ** 2))
    kept = filled > 0.5
    return np.array([*(values[kept] / filled[kept] for values in sums), centrality[kept]], np.float32)


def _unexplained(tone: Floats, change: Floats, trusted: np.ndarray) -> Floats:
    """How far each cell's `change` lies from the parabola in `tone` that most `trusted` cells follow."""
    low, high = tone[trusted].min(), tone[trusted].max()
    terms = np.vander((tone.clip(low, high) - (low + high) / 2) / 128, 3)  # flat beyond what was seen
    errors = np.abs(change - median(change[trusted]))
    for _ in range(3):
        weighted = terms.T * (trusted / (1 + (errors / 4) ** 2))
        errors = np.abs(
            change - terms @ np.linalg.solve(weighted @ terms + 1e-3 * np.eye(3), weighted @ change)
        )
    return np.asarray(errors, np.float32)
