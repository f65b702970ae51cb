"""Find a video's shots and keyframes in one pass over its frames.

Time is divided into fixed blocks, and each is judged from its own frames and those within reach on
either side. So the result does not depend on where a scan starts or stops.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from framesift.tasks.arrays import UInt8s
from framesift.tasks.errors import UnreadableSourceError
from framesift.tasks.media.boundaries import REACH, find_boundaries
from framesift.tasks.media.keyframes import Keyframe, Shortlist, choose_keyframes
from framesift.tasks.media.miniatures import miniature
from framesift.tasks.media.overlays import Witness, without_overlays
from framesift.tasks.media.playback import open_video
from framesift.tasks.media.shots import BLOCK, VideoPart, join_spans

_WITNESSES = 6  # from all through the video, and as many again from the block
PREVIEW_ONLY = 10_000  # the pixels to ask for when the grey is of no interest


class VideoScan:
    """Iterate it for the keyframes of a time range; afterwards `part` holds the rest of what it found."""

    def __init__(self, file: BinaryIO, shortlist: Shortlist | None, start: float, stop: float) -> None:
        self._file, self._shortlist, self._start, self._stop = file, shortlist, start, stop
        self._witnesses: list[Witness] = []  # from all through the video, so the same for every range
        self._times: list[float] = []
        self._miniatures: list[UInt8s] = []
        self._frames_dropped = 0
        self._boundaries: list[float] = []
        self.boundary_frames: list[int] = []  # counted from the first frame decoded
        self.part = VideoPart(start, start)

    def __iter__(self) -> Iterator[Keyframe]:
        block = self._start // BLOCK * BLOCK
        end = self._start
        with open_video(self._file) as video:
            if self._shortlist:
                self._witnesses = [
                    Witness.of(frame.picture(PREVIEW_ONLY)) for frame in video.sample(_WITNESSES)
                ]
            for frame in video.frames(block - REACH):
                while frame.time >= block + BLOCK + REACH and block < self._stop:
                    yield from self._judge(block)
                    block += BLOCK
                end = frame.end
                if block >= self._stop:
                    break
                planes = frame.planes()
                self._times.append(frame.time)
                self._miniatures.append(miniature(planes))
                if self._shortlist:
                    self._shortlist.offer(frame, planes[0], self._miniatures[-1])
            lost = [
                (max(start, self._start), min(stop, self._stop)) for start, stop in join_spans(video.lost)
            ]
        if not self._times and self._start == 0:
            raise UnreadableSourceError("no frame of the video can be decoded")
        while self._times and block <= self._times[-1] and block < self._stop:
            yield from self._judge(block)
            block += BLOCK
        end = max(self._start, min(end, self._stop))
        self.part = VideoPart(
            self._start, end, tuple(self._boundaries), tuple(s for s in lost if s[0] < s[1])
        )

    def _judge(self, block: float) -> Iterator[Keyframe]:
        """Record the boundaries of one block and yield its keyframes."""
        # One frame from out of reach stays, as it may have been on screen for long.
        stale = max(0, bisect_left(self._times, block - REACH) - 1)
        del self._times[:stale], self._miniatures[:stale]
        self._frames_dropped += stale
        if not self._times or self._times[-1] < block:
            return
        found = find_boundaries(np.array(self._times), np.stack(self._miniatures))
        for index in found:
            if max(block, self._start) <= self._times[index] < min(block + BLOCK, self._stop):
                self._boundaries.append(self._times[index])
                self.boundary_frames.append(self._frames_dropped + index)
        if self._shortlist:
            candidates = self._shortlist.take(block, block + BLOCK)
            keyframes = list(choose_keyframes(candidates, [self._times[index] for index in found]))
            if block == 0 and not keyframes:  # so that a blank video is indexed as a blank still is
                keyframes = [candidate.keyframe for candidate in candidates[:1]]
            spread = keyframes[:: 1 + len(keyframes) // (2 * _WITNESSES - len(self._witnesses))]
            witnesses = self._witnesses + [Witness.of(keyframe.picture) for keyframe in spread]
            for keyframe in keyframes:
                if self._start <= keyframe.time < self._stop:
                    yield keyframe._replace(picture=without_overlays(keyframe.picture, witnesses))


def scan_video(
    file: BinaryIO,
    pixels: int | None,
    start: float = 0.0,
    stop: float = math.inf,
    neighbours: bool = False,
) -> VideoScan:
    """Scan a time range, for keyframes of about `pixels` or, given None, for boundaries alone.

    Ranges that start and stop at multiples of BLOCK waste the least decoding.
    """
    return VideoScan(file, Shortlist(pixels, neighbours) if pixels else None, start, stop)
