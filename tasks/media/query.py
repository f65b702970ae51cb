"""Read the picture that a search asks with."""

import math
from typing import BinaryIO

from framesift.tasks.arrays import Box
from framesift.tasks.errors import UsageError
from framesift.tasks.media.faults import decoding
from framesift.tasks.media.geometry import PREVIEW_SIDE
from framesift.tasks.media.images import image_format, is_animation
from framesift.tasks.media.stills import read_page
from framesift.tasks.picture import Picture


def read_query(
    file: BinaryIO,
    pixels: int,
    at: float | None = None,
    box: Box | None = None,
    page: int = 1,
    side: int = PREVIEW_SIDE,
) -> Picture:
    """Return `box` of a still's `page`, or of the frame `at` some seconds into a video.

    Its preview is at most `side` pixels long.
    """
    with decoding(file) as watched:
        is_still = image_format(watched) and not is_animation(watched)
    if is_still:
        if at:
            raise UsageError(f"the query is a still, so it has no moment at {at:g} s")
        return read_page(file, pixels, page, box, side)
    if page != 1:
        raise UsageError("the query is a video, so it has no pages")
    if at is not None and not 0 <= at < math.inf:
        raise UsageError(f"a moment is a number of seconds from 0, not {at:g}")
    from framesift.tasks.media.playback import frame_at, open_video  # loads FFmpeg

    with open_video(file) as video:
        return frame_at(video, at or 0.0).picture(pixels, box, side)
