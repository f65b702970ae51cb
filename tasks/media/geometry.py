"""Sizes, boxes and orientations shared by stills and video frames."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from framesift.tasks.arrays import Box, UInt8s
from framesift.tasks.errors import UsageError

PREVIEW_SIDE = 256
_BAR_LEVEL = 20  # the brightest grey in a black bar, compression noise included
_ENOUGH = 0.7  # share of the wanted pixels that will do, when it saves decoding four times as many

Size = tuple[int, int]  # width, height
PixelBox = tuple[int, int, int, int]


class Orientation(NamedTuple):
    """The steps, in this order, that turn stored pixels into what a viewer shows."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    def size(self, size: Size) -> Size:
        """Convert a stored size to the shown one, or back."""
        return size[::-1] if self.transpose else size

    def show(self, stored: UInt8s) -> UInt8s:
        """Turn stored pixels upright."""
        shown = np.asarray(cv2.transpose(stored)) if self.transpose else stored
        if self.flip_x:
            shown = np.asarray(cv2.flip(shown, 1))
        if self.flip_y:
            shown = shown[::-1]
        return np.ascontiguousarray(shown)

    def stored_box(self, box: Box, shown: Size) -> Box:
        """Find where a box of the shown picture lies among the stored pixels."""
        x0, y0, x1, y1 = box
        if self.flip_x:
            x0, x1 = shown[0] - x1, shown[0] - x0
        if self.flip_y:
            y0, y1 = shown[1] - y1, shown[1] - y0
        return (y0, x0, y1, x1) if self.transpose else (x0, y0, x1, y1)


def clip_box(box: Box | None, size: Size) -> PixelBox:
    """Put a box's corners in order, on whole pixels inside the picture. No box means all of it."""
    width, height = size
    if box is None:
        return 0, 0, width, height
    if not all(map(math.isfinite, box)):
        raise UsageError("a box needs four finite numbers")
    (x0, x1), (y0, y1) = sorted(box[0::2]), sorted(box[1::2])
    x0, y0, x1, y1 = max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)
    if x0 >= x1 or y0 >= y1:
        corners = ",".join(f"{value:g}" for value in box)
        raise UsageError(f"the box {corners} holds nothing of the picture, which is {width} × {height}")
    return math.floor(x0), math.floor(y0), math.ceil(x1), math.ceil(y1)


def scale_box(box: Box, size: Size, new_size: Size) -> PixelBox:
    """Carry a box over to a resized copy of its picture, as at least one whole pixel."""
    x0, y0, x1, y1 = (round(value * new_size[i % 2] / size[i % 2]) for i, value in enumerate(box))
    x0, y0 = min(x0, new_size[0] - 1), min(y0, new_size[1] - 1)
    return x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)


def reduction(box: Box, pixels: int) -> int:
    """The largest whole factor by which `box` can shrink and still hold about `pixels`."""
    return max(1, int(math.sqrt((box[2] - box[0]) * (box[3] - box[1]) / (_ENOUGH * pixels))))


def preview_size(size: Size, side: int) -> Size:
    """The size of the preview of a picture of `size`."""
    scale = min(1, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resize(pixels: UInt8s, size: Size) -> UInt8s:
    """Resample to `size` without aliasing."""
    # Halving has a path in OpenCV that is many times faster than the general one.
    while all(side % 2 == 0 and side >= 2 * new for side, new in zip(pixels.shape[1::-1], size, strict=True)):
        pixels = np.asarray(cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    if pixels.shape[1::-1] == size:
        return pixels
    shrinks = size[0] <= pixels.shape[1] and size[1] <= pixels.shape[0]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC))


def inside_bars(grey: UInt8s) -> PixelBox:
    """Find the picture within a letterbox or pillarbox."""
    height, width = grey.shape
    if min(grey[0].max(), grey[:, 0].max()) > _BAR_LEVEL:
        return 0, 0, width, height
    lit = grey > _BAR_LEVEL
    rows, columns = np.flatnonzero(lit.any(axis=1)), np.flatnonzero(lit.any(axis=0))
    if len(rows) * len(columns) < grey.size / 4:
        return 0, 0, width, height
    x0, y0, x1, y1 = int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1
    inside = lit[y0:y1, x0:x1]
    # Bars come in pairs and end in a straight edge, which a title or a lamp on black does not.
    if y0 == 0 or y1 == height or max(inside[:3].mean(), inside[-3:].mean()) < 0.5:
        y0, y1 = 0, height
    if x0 == 0 or x1 == width or max(inside[:, :3].mean(), inside[:, -3:].mean()) < 0.5:
        x0, x1 = 0, width
    return x0, y0, x1, y1
