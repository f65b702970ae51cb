"""A decoded still, page or video frame."""

from dataclasses import dataclass

from framesift.tasks.arrays import Box, UInt8s


@dataclass(frozen=True)
class Picture:
    """Pixels as a viewer shows them: upright, square and full-range."""

    grey: UInt8s  # (rows, columns); may be smaller than the original, never larger
    region: Box  # the part of the original that `grey` shows
    width: int  # of the original
    height: int
    preview: UInt8s  # (rows, columns, 3) RGB: the whole original at thumbnail size
