"""Open anything that plays: a video or an animation."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

from framesift.tasks.errors import UsageError
from framesift.tasks.media.animation import Animation
from framesift.tasks.media.faults import decoding
from framesift.tasks.media.frames import Frame
from framesift.tasks.media.images import image_format, is_animation
from framesift.tasks.media.video import Video

_CLOCK_PRECISION = 0.0005  # seconds; times are shown, and typed back, in milliseconds


@contextmanager
def open_video(file: BinaryIO) -> Iterator[Video | Animation]:
    """Open `file` for decoding; within the block, decoders' errors become UnreadableSourceError."""
    with decoding(file) as watched:
        is_image = image_format(watched)
        if is_image and not is_animation(watched):
            raise UsageError("A still is no video; `framesift search` takes a picture.")
        with closing(Animation(watched) if is_image else Video(watched)) as video:
            yield video


def frame_at(video: Video | Animation, time: float) -> Frame:
    """Return the frame that is on screen at `time`."""
    shown = None
    for frame in video.frames(time if time and video.duration() else 0.0):
        if frame.time > time + _CLOCK_PRECISION:
            return shown or frame
        shown = frame
    if shown is None:
        raise EOFError("it has no frames")
    if time > shown.end:
        raise UsageError(f"there is no frame at {time:g} s: the video ends at {shown.end:g} s")
    return shown
