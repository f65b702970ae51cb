"""Stretches of video as small grey frames."""

import math
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Doubles, Int64s, UInt8s
from framesift.tasks.errors import UnreadableSourceError
from framesift.tasks.media.frames import Frame
from framesift.tasks.media.geometry import Size, resize

_SOURCE_SIDE = 192  # pixels; twice a clip's, which may be a crop
_CHUNK = 0.5  # seconds of a source that are held together
_CHUNKS_HELD = 100
_NEAR = 8  # chunks that are sooner decoded than skipped by a seek


class Strip(NamedTuple):
    """Frames in order of time, all of one size."""

    times: Doubles
    greys: list[UInt8s]
    end: float  # of the last frame

    @classmethod
    def of(cls, frames: Iterable[Frame], side: int) -> "Strip":
        shrink = _Shrinker(side)
        times, ends, greys = zip(*((frame.time, frame.end, shrink(frame)) for frame in frames), strict=True)
        return cls(np.array(times), list(greys), ends[-1])

    def showing(self, times: Doubles) -> Int64s:
        """The index of the frame on screen at each time, or of the nearest."""
        return np.maximum(np.searchsorted(self.times, times + 1e-4, "right") - 1, 0)


class Reel:
    """A source, decoded as its parts are asked for. The decoder waits where it stopped, to spare seeks."""

    def __init__(self, play: Callable[[float], Iterable[Frame]], seekable: bool) -> None:
        self._play, self._seekable = play, seekable
        self._shrink = _Shrinker(_SOURCE_SIDE)
        self._held: OrderedDict[int, Strip] = OrderedDict()
        self._coming: Iterator[tuple[int, Strip]] = iter(())
        self._last = sys.maxsize  # the chunk that the decoder gave last

    def at(self, time: float) -> UInt8s:
        """The frame that is on screen at `time`, or the nearest."""
        return self.between(time, time).greys[0]

    def between(self, start: float, stop: float) -> Strip:
        """The frames that are on screen from `start` to `stop`; those nearest if there are none."""
        start = max(start, 0.0)
        chunks = [self._chunk(n) for n in range(int(start // _CHUNK), int(max(start, stop) // _CHUNK) + 1)]
        times, firsts = np.unique(np.concatenate([chunk.times for chunk in chunks]), return_index=True)
        greys = [grey for chunk in chunks for grey in chunk.greys]
        whole = Strip(times, [greys[first] for first in firsts], chunks[-1].end)
        first, last = whole.showing(np.array([start, stop]))
        return Strip(times[first : last + 1], whole.greys[first : last + 1], whole.end)

    def _chunk(self, number: int) -> Strip:
        if number not in self._held:
            if number <= self._last or (self._seekable and number > self._last + _NEAR):
                self._coming = _chunks(
                    self._play(number * _CHUNK if self._seekable else 0.0), self._shrink, number
                )
            while number not in self._held:
                self._last, chunk = next(self._coming)
                self._held[self._last] = chunk
                if len(self._held) > _CHUNKS_HELD:
                    self._held.popitem(last=False)
        self._held.move_to_end(number)
        return self._held[number]


class _Shrinker:
    """Gives each frame's grey at the size of the first, though the video's shape may change."""

    def __init__(self, side: int) -> None:
        self._side = side
        self._size: Size | None = None

    def __call__(self, frame: Frame) -> UInt8s:
        grey = frame.small_grey(self._side)
        self._size = self._size or (grey.shape[1], grey.shape[0])
        return resize(grey, self._size)


def _chunks(frames: Iterable[Frame], shrink: _Shrinker, wanted: int) -> Iterator[tuple[int, Strip]]:
    """Yield numbered chunks without end, from `wanted` or before. Each starts with the frame on screen."""
    times, greys, number, end = list[float](), list[UInt8s](), wanted, 0.0
    for frame in frames:
        if not times:
            number = min(wanted, math.ceil(frame.time / _CHUNK))
        while times and frame.time >= (number + 1) * _CHUNK:
            yield number, Strip(np.array(times), greys, frame.time)
            times, greys, number = times[-1:], greys[-1:], number + 1
        times.append(frame.time)
        greys.append(shrink(frame))
        end = frame.end
    if not times:
        raise UnreadableSourceError("no frame of a source can be decoded")
    for later in count(number):
        yield later, Strip(np.array(times), greys, end)
        times, greys = times[-1:], greys[-1:]
