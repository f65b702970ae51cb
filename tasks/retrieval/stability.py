"""Video Google's stability test (Sivic and Zisserman 2003): keep regions that persist between frames."""

from collections.abc import Sequence

import cv2
import numpy as np

from framesift.tasks.arrays import Bools, Floats, UInt8s
from framesift.tasks.picture import Picture
from framesift.tasks.retrieval.keyframe import Described

_STOP = cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 10, 0.05
_ROUND_TRIP = 0.5  # pixels by which a region may miss its start


def stable(described: Described, picture: Picture, neighbours: Sequence[UInt8s]) -> Described:
    """Keep the features that optical flow follows into every neighbouring frame and back."""
    for neighbour in neighbours:
        if len(described.xy):
            corner, far_corner = np.reshape(picture.region, (2, 2))
            original = described.xy * max(picture.width, picture.height)
            start = (original - corner) / (far_corner - corner) * picture.grey.shape[::-1] - 0.5
            there, went = _follow(picture.grey, neighbour, start.astype(np.float32))
            back, returned = _follow(neighbour, picture.grey, there)
            kept = went & returned & (np.linalg.norm(back - start, axis=1) < _ROUND_TRIP)
            described = Described(*(field[kept] for field in described))
    return described


def _follow(source: UInt8s, target: UInt8s, xy: Floats) -> tuple[Floats, Bools]:
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        source, target, xy, xy.copy(), winSize=(11, 11), maxLevel=3, criteria=_STOP
    )
    return np.asarray(moved, np.float32), found.ravel() > 0
