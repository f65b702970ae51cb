"""Stretches of video as small grey frames."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Doubles, Int64s, UInt8s
from framesift.tasks.media.frames import Frame
from framesift.tasks.media.geometry import resize

_SOURCE_SIDE = 192  # pixels; twice a clip's, which may be a crop
_CHUNK = 10.0  # seconds of a source that are decoded together
_CHUNKS_HELD = 4


class Strip(NamedTuple):
    """Frames in order of time, all of one size."""

    times: Doubles
    greys: list[UInt8s]
    end: float  # of the last frame

    @classmethod
    def of(cls, frames: Iterable[Frame], side: int) -> "Strip":
        times, greys, end = [], list[UInt8s](), 0.0
        for frame in frames:
            times.append(frame.time)
            grey = frame.small_grey(side)
            greys.append(resize(grey, (greys[0].shape[1], greys[0].shape[0])) if greys else grey)
            end = frame.end
        return cls(np.array(times), greys, end)

    def showing(self, times: Doubles) -> Int64s:
        """The index of the frame on screen at each time, or of the nearest."""
        return np.maximum(np.searchsorted(self.times, times + 1e-4, "right") - 1, 0)


class Reel:
    """A source, decoded as its parts are asked for."""

    def __init__(self, play: Callable[[float], Iterable[Frame]], seekable: bool) -> None:
        self._play, self._seekable = play, seekable
        self._chunk = lru_cache(_CHUNKS_HELD)(self._decode)

    def between(self, start: float, stop: float) -> Strip:
        """The frames that are on screen from `start` to `stop`; those nearest if there are none."""
        start = max(start, 0.0)
        chunks = [self._chunk(n) for n in range(int(start // _CHUNK), int(max(start, stop) // _CHUNK) + 1)]
        times, firsts = np.unique(np.concatenate([chunk.times for chunk in chunks]), return_index=True)
        greys = [grey for chunk in chunks for grey in chunk.greys]
        whole = Strip(times, [greys[first] for first in firsts], chunks[-1].end)
        first, last = whole.showing(np.array([start, stop]))
        return Strip(times[first : last + 1], whole.greys[first : last + 1], whole.end)

    def _decode(self, number: int) -> Strip:
        start = number * _CHUNK
        frames = self._play(start if self._seekable else 0.0)
        return Strip.of(_on_screen(frames, start, start + _CHUNK), _SOURCE_SIDE)


def _on_screen(frames: Iterable[Frame], start: float, stop: float) -> Iterable[Frame]:
    """Yield the frames of a range with the one on each side of it."""
    before = None
    for frame in frames:
        if frame.time < start:
            before = frame
            continue
        if before:
            yield before
            before = None
        yield frame
        if frame.time >= stop:
            return
    if before:
        yield before
