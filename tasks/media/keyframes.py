"""Choose the frames that stand for a video in the index."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

from framesift.tasks.arrays import UInt8s
from framesift.tasks.media.frames import Frame
from framesift.tasks.media.miniatures import distances_from, is_noise
from framesift.tasks.picture import Picture

_INTERVAL = 1.0  # seconds between keyframes while the picture changes
_RUN = _INTERVAL / 2  # so that a short shot between two dissolves still holds a whole run
_NEIGHBOUR = 2  # frames from a keyframe to those that its regions are followed into
_BLENDED = 0.05  # seconds before a cut in which a change of frame rate may have mixed in the next shot
_JUMP = 1.5  # a step this many times the pace of motion may be a cut
_LEAST_JUMP = 1.0  # mean grey levels
_BLANK_RANGE = 12  # grey levels between the darkest and brightest part of a blank frame
_CHANGED_LEVEL = 12  # a cell has changed if it differs by more than this
_CHANGED_SHARE = 0.002  # and a picture has changed if this share of its cells has


class Keyframe(NamedTuple):
    """A frame to be indexed, at its time in seconds."""

    time: float
    picture: Picture
    neighbours: tuple[UInt8s, ...] = ()  # if asked for: the greys of frames just before and after


@dataclass(frozen=True)
class Candidate:
    """The sharpest frame of a short run that holds no cut."""

    keyframe: Keyframe
    sharpness: float
    is_noise: bool


class _Offer(NamedTuple):
    frame: Frame
    sharpness: float
    miniature: UInt8s
    step: float  # from the miniature before


class Shortlist:
    """Keeps the sharpest frame of each run, since boundaries are known too late to hold every frame."""

    def __init__(self, pixels: int, neighbours: bool) -> None:
        self._pixels, self._wants_neighbours = pixels, neighbours
        self._candidates: list[Candidate] = []
        self._best: _Offer | None = None
        self._run: list[Frame] = []  # held only for the sake of neighbours
        self._previous: UInt8s | None = None
        self._steps = deque([0.0] * 4, maxlen=4)

    def offer(self, frame: Frame, luma: UInt8s, miniature: UInt8s) -> None:
        """Consider the next frame."""
        step = 0.0 if self._previous is None else float(distances_from(self._previous, miniature[None])[0])
        # The second largest recent step is the pace of motion, despite a cut or repeated frames among them.
        may_be_cut = step > _LEAST_JUMP + _JUMP * sorted(self._steps)[-2]
        self._previous = miniature
        self._steps.append(step)
        if self._best and (may_be_cut or frame.time // _RUN != self._best.frame.time // _RUN):
            self._end_run()
        sharpness = _sharpness(luma)
        if not self._best or sharpness > self._best.sharpness:
            self._best = _Offer(frame, sharpness, miniature, step)
        if self._wants_neighbours:
            self._run.append(frame)

    def take(self, start: float, stop: float) -> list[Candidate]:
        """Hand over the candidates of a range whose frames have all been offered, and forget earlier ones."""
        if self._best and self._best.frame.time < stop:
            self._end_run()
        taken = [candidate for candidate in self._candidates if start <= candidate.keyframe.time < stop]
        self._candidates = [candidate for candidate in self._candidates if candidate.keyframe.time >= stop]
        return taken

    def _end_run(self) -> None:
        if self._best:
            frame, sharpness, miniature, step = self._best
            keyframe = Keyframe(frame.time, frame.picture(self._pixels))
            if self._run:
                at = self._run.index(frame)
                near = {max(at - _NEIGHBOUR, 0), min(at + _NEIGHBOUR, len(self._run) - 1)} - {at}
                frames = [self._run[i] for i in sorted(near) if self._run[i].size == frame.size]
                greys = tuple(other.picture(self._pixels, keyframe.picture.region).grey for other in frames)
                keyframe = keyframe._replace(neighbours=greys)
            self._candidates.append(Candidate(keyframe, sharpness, is_noise(miniature, step)))
            self._best, self._run = None, []


def choose_keyframes(candidates: Sequence[Candidate], boundaries: Sequence[float]) -> Iterator[Keyframe]:
    """Yield the sharpest candidate in each second of each shot, unless it is blank or shows nothing new."""
    ends = [*boundaries, math.inf]
    for number, shot in groupby(
        candidates, lambda candidate: bisect_right(boundaries, candidate.keyframe.time)
    ):
        kept, kept_noise = None, False
        first, *later = shot
        clean = [first, *(each for each in later if ends[number] - each.keyframe.time > _BLENDED)]
        for _, rivals in groupby(clean, lambda candidate: math.floor(candidate.keyframe.time / _INTERVAL)):
            best = max(rivals, key=lambda candidate: candidate.sharpness)
            if best.is_noise and kept_noise:  # the snow of an empty tape is new in every frame
                continue
            look = np.asarray(cv2.cvtColor(best.keyframe.picture.preview, cv2.COLOR_RGB2GRAY), np.uint8)
            if np.ptp(look) > _BLANK_RANGE and (kept is None or _differ(look, kept)):
                kept, kept_noise = look, best.is_noise
                yield best.keyframe


def _sharpness(luma: UInt8s) -> float:
    """The energy of the gradient on a sample of rows. Rows two apart belong to the same field."""
    stride = max(1, len(luma) // 24)
    rows = luma[:-2:stride]
    if not rows[:, 2:].size:
        return 0.0
    across = cv2.norm(rows[:, 2:], rows[:, :-2], cv2.NORM_L2SQR)
    return across + cv2.norm(rows, luma[2::stride], cv2.NORM_L2SQR)


def _differ(first: UInt8s, second: UInt8s) -> bool:
    if first.shape != second.shape:
        return True
    return bool(np.mean(cv2.absdiff(first, second) > _CHANGED_LEVEL) > _CHANGED_SHARE)
