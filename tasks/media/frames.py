"""A decoded video frame, and how to see it as a player does."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from av import VideoFrame
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, VideoReformatter

from framesift.tasks.arrays import Box, UInt8s
from framesift.tasks.media.geometry import (
    PREVIEW_SIDE,
    Orientation,
    Size,
    clip_box,
    inside_bars,
    preview_size,
    reduction,
    resize,
    scale_box,
)
from framesift.tasks.picture import Picture

_PLANAR_8_BIT = {f"yuv{range_}{layout}p" for range_ in ("", "j") for layout in (420, 422, 444, 411)}
_FULL_RANGE = np.round((np.arange(256) - 16) * 255 / 219).clip(0, 255).astype(np.uint8)
_BLEND_FIELDS = np.array([[0.25], [0.5], [0.25]], np.float32)


class Display:
    """How one video's frames are shown. It keeps the converters, which are slow to set up."""

    def __init__(self, orientation: Orientation, pixel_aspect: float) -> None:
        self.orientation = orientation
        self.pixel_aspect = pixel_aspect
        self.to_planes = VideoReformatter()
        self.to_preview = VideoReformatter()


@dataclass(frozen=True)
class Frame:
    """The pixels that a player shows from `time` until `end`, unless the next frame comes first."""

    time: float
    end: float
    decoded: VideoFrame
    display: Display

    @property
    def size(self) -> Size:
        """As stored."""
        return self.decoded.width, self.decoded.height

    def planes(self) -> list[UInt8s]:
        """Return luma and the two chroma planes as stored, without a copy where they have 8 bits."""
        return [_as_array(plane) for plane in self._planar().planes]

    def picture(self, pixels: int, box: Box | None = None, side: int = PREVIEW_SIDE) -> Picture:
        """Return `box` of the frame, or else all of it within any black bars."""
        orientation = self.display.orientation
        shown = orientation.size(self._square_size())
        grey = orientation.show(self._grey())
        size = grey.shape[1], grey.shape[0]
        region = scale_box(inside_bars(grey), size, shown) if box is None else clip_box(box, shown)
        x0, y0, x1, y1 = scale_box(region, shown, size)
        factor = reduction(region, pixels)
        wanted = max(1, (region[2] - region[0]) // factor), max(1, (region[3] - region[1]) // factor)
        grey = np.ascontiguousarray(resize(grey[y0:y1, x0:x1], wanted))
        preview = self._preview(preview_size(self._square_size(), side))
        return Picture(grey, region, *shown, orientation.show(preview))

    def small_grey(self, side: int) -> UInt8s:
        """Return the luma of the whole frame, upright, `side` pixels along its longer side."""
        square = self._square_size()
        width, height = (max(1, round(each * side / max(square))) for each in square)
        return self.display.orientation.show(resize(_as_array(self._planar().planes[0]), (width, height)))

    def _square_size(self) -> Size:
        return max(1, round(self.size[0] * self.display.pixel_aspect)), self.size[1]

    def _planar(self) -> VideoFrame:
        if self.decoded.format.name in _PLANAR_8_BIT:
            return self.decoded
        return self.display.to_planes.reformat(self.decoded, format="yuv420p", threads=1)

    def _grey(self) -> UInt8s:
        """Full-range luma, with the two fields of an interlaced frame blended."""
        planar = self._planar()
        luma = _as_array(planar.planes[0])
        if planar.color_range != ColorRange.JPEG and "yuvj" not in planar.format.name:
            luma = np.asarray(cv2.LUT(luma, _FULL_RANGE))
        return np.asarray(cv2.filter2D(luma, -1, _BLEND_FIELDS)) if self.decoded.interlaced_frame else luma

    def _preview(self, size: Size) -> UInt8s:
        rgb = self.display.to_preview.reformat(self.decoded, *size, "rgb24", interpolation="AREA", threads=1)
        return np.asarray(rgb.to_ndarray(), np.uint8)


def _as_array(plane: VideoPlane) -> UInt8s:
    buffer = cast(memoryview, plane)
    return np.ndarray((plane.height, plane.width), np.uint8, buffer, strides=(plane.line_size, 1))
