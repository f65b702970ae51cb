"""Play an animated GIF, PNG, WebP or AVIF as a video."""

from collections.abc import Iterator
from fractions import Fraction
from typing import BinaryIO

import numpy as np
from av import VideoFrame
from PIL import ImageSequence

from framesift.tasks.media.frames import Display, Frame
from framesift.tasks.media.geometry import Orientation
from framesift.tasks.media.images import open_image
from framesift.tasks.media.limits import MAX_ANIMATION_FRAMES, MAX_FRAME_PIXELS, require_within
from framesift.tasks.media.shots import Span
from framesift.tasks.media.tones import flatten

_SHORTEST_DELAY = 11  # milliseconds; browsers replace shorter delays with the default
_DEFAULT_DELAY = 100


class Animation:
    """The same interface as `Video`, for the formats that Pillow decodes."""

    def __init__(self, file: BinaryIO) -> None:
        self._image = open_image(file)
        require_within(MAX_FRAME_PIXELS, self._image.width * self._image.height, "pixels in a frame")
        require_within(MAX_ANIMATION_FRAMES, getattr(self._image, "n_frames", 1), "frames")
        self.rate = Fraction(25)  # for editors, which need one
        self.lost: list[Span] = []

    def close(self) -> None:
        """Free the decoder."""
        self._image.close()

    def timecode(self) -> None:
        """An animation has no timecode."""

    def duration(self) -> None:
        """An animation cannot be entered midway, so there is no use in knowing its length."""

    def sample(self, count: int) -> Iterator[Frame]:
        """Yield nothing, for the same reason."""
        return iter(())

    def frames(self, start: float = 0.0) -> Iterator[Frame]:
        """Yield every frame, as those before `start` must be decoded anyway."""
        display = Display(Orientation(), 1.0)
        elapsed = 0.0
        try:
            for image in ImageSequence.Iterator(self._image):
                rgb = VideoFrame.from_ndarray(np.asarray(flatten(image).convert("RGB")), format="rgb24")
                delay = image.info.get("duration", 0)
                time, elapsed = elapsed, elapsed + (delay if delay >= _SHORTEST_DELAY else _DEFAULT_DELAY)
                yield Frame(time / 1000, elapsed / 1000, rgb, display)
        except OSError:
            if not elapsed:
                raise
            self.lost.append((elapsed / 1000, (elapsed + _DEFAULT_DELAY) / 1000))
