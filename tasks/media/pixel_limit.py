"""Put our limit on pixels in the place of Pillow's, for our own reads only.

Pillow's is one setting for the whole process, so changing it would disarm the program that imports us.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from PIL import Image

from framesift.tasks.media.limits import MAX_PIXELS, require_within

_limit: ContextVar[int | None] = ContextVar("pixel_limit", default=None)
_pillows_check = Image._decompression_bomb_check


@contextmanager
def pixel_limit(pixels: int = MAX_PIXELS) -> Iterator[None]:
    """Have Pillow refuse more than `pixels`, and nothing less, within the block."""
    token = _limit.set(pixels)
    try:
        yield
    finally:
        _limit.reset(token)


def _check(size: tuple[int, int], **options: Any) -> None:
    if (limit := _limit.get()) is None:
        _pillows_check(size, **options)
    else:
        require_within(limit, size[0] * size[1], "pixels")


Image._decompression_bomb_check = _check
