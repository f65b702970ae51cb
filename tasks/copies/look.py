"""A keyframe's thumbnail, and how to lay another over it."""

import math
from functools import cached_property

import cv2
import numpy as np

from framesift.tasks.arrays import Doubles, Floats, UInt8s

MARGIN_LEVELS = 10  # a plain margin varies by no more than this
LEAST_CONTENT = 0.4  # of the thumbnail; what surrounds less is the picture's own background
NO_WAVE = 0.01  # what rounding leaves of a frequency that a picture lacks


class Look:
    """`width` and `height` are the original's. Polygons are in the thumbnail's pixels."""

    def __init__(self, thumbnail: bytes, width: int, height: int) -> None:
        self._jpeg = np.frombuffer(thumbnail, np.uint8)
        self.grey: UInt8s = np.asarray(cv2.imdecode(self._jpeg, cv2.IMREAD_GRAYSCALE))
        self.side = max(width, height)
        self.order = width * height, thumbnail
        rows, columns = self.grey.shape
        self.reduction = self.side / max(rows, columns)
        # From fractions of the longer side.
        self.to_pixels = np.array(
            [[columns * self.side / width, 0, -0.5], [0, rows * self.side / height, -0.5], [0, 0, 1]]
        )

    @cached_property
    def colour(self) -> UInt8s:
        return np.asarray(cv2.imdecode(self._jpeg, cv2.IMREAD_COLOR))

    @cached_property
    def gist(self) -> int:
        """The signs of its 63 lowest frequencies, which outlast resizing and compression."""
        small = cv2.resize(self.grey.astype(np.float32), (16, 16), interpolation=cv2.INTER_AREA)
        return int.from_bytes(np.packbits(cv2.dct(small)[:8, :8].ravel()[1:] > NO_WAVE).tobytes())

    @cached_property
    def content(self) -> Floats:
        """The convex outline of what a plain frame, a letterbox or the corners of a rotation leave."""
        ink = np.abs(self.grey - np.float32(margin_of(self.grey))) > MARGIN_LEVELS
        patches, _ = cv2.findContours(
            cv2.medianBlur(ink.view(np.uint8), 5), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        if patches:
            hull = np.asarray(cv2.convexHull(np.concatenate(patches)), np.float32)
            if cv2.contourArea(hull) > LEAST_CONTENT * self.grey.size:
                return hull
        bottom, right = np.subtract(self.grey.shape, 1)
        return np.array([[[0, 0]], [[right, 0]], [[right, bottom]], [[0, bottom]]], np.float32)


def margin_of(pixels: UInt8s) -> UInt8s:
    """The colour that a plain margin would have: that of the corner which is most like the whole edge."""
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]]
    edge = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]).astype(np.int16)
    alike = np.abs(edge - corners[:, None]) <= MARGIN_LEVELS
    return np.asarray(corners[alike.reshape(4, -1).sum(axis=1).argmax()])


def median(values: np.ndarray) -> float:
    """For a few hundred values, this is many times faster than NumPy's."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def zoom_of(transform: Doubles) -> float:
    return math.sqrt(abs(transform[0, 0] * transform[1, 1] - transform[0, 1] * transform[1, 0]))


def carried(polygon: Floats, transform: Doubles) -> Floats:
    return np.asarray(cv2.convexHull(cv2.transform(polygon, transform[:2])), np.float32)


def sampled(pixels: UInt8s, transform: Doubles, shape: tuple[int, ...]) -> UInt8s:
    """A picture of `shape` that shows at each place what `pixels` does at its `transform`."""
    if (zoom := zoom_of(transform)) > 1.2:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), 0.4 * zoom - 0.1))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(pixels, transform[:2], shape[1::-1], None, flags, cv2.BORDER_REPLICATE))
