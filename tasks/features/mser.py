"""Maximally stable extremal regions (Matas et al. 2002), as the ellipses of their second moments."""

import cv2
import numpy as np

from framesift.tasks.arrays import Floats, UInt8s

DELTA, MAX_VARIATION = 2, 0.5  # laxer than OpenCV's defaults, which find nothing in a dull picture
MIN_AREA = 30  # pixels
MAX_AREA_SHARE = 0.02  # of the picture
MAX_ELONGATION = 6.0


def stable_regions(grey: UInt8s) -> Floats:
    """Rows as in regions.py."""
    detector = cv2.MSER.create(DELTA, MIN_AREA, max(int(MAX_AREA_SHARE * grey.size), MIN_AREA), MAX_VARIATION)
    found = detector.detectRegions(grey)[0]
    if not len(found):
        return np.empty((0, 7), np.float32)
    areas = np.array([len(pixels) for pixels in found])
    x, y = np.concatenate(found).T.astype(np.float64)
    starts = np.cumsum(areas) - areas
    mx, my, xx, xy, yy = (np.add.reduceat(term, starts) / areas for term in (x, y, x * x, x * y, y * y))
    xx, xy, yy = (
        xx - mx * mx + 1 / 12,
        xy - mx * my,
        yy - my * my + 1 / 12,
    )  # a pixel has a variance of its own
    root = np.sqrt(xx * yy - xy * xy)
    # The covariance to the power 1/2, scaled to determinant 1.
    norm = 1 / np.sqrt(root * (xx + yy + 2 * root))
    regions = np.column_stack(
        [mx, my, np.sqrt(root), (xx + root) * norm, xy * norm, xy * norm, (yy + root) * norm]
    )
    regions = regions[xx + yy < root * (MAX_ELONGATION + 1 / MAX_ELONGATION)]
    # A stable region repeats at many thresholds; one of each place and size is enough.
    sigma = np.exp2(np.round(2 * np.log2(regions[:, 2:3])) / 2)
    _, firsts = np.unique(np.hstack([sigma, np.round(regions[:, :2] / sigma)]), axis=0, return_index=True)
    return np.asarray(regions[firsts], np.float32)
