"""Shots, put together from the scanned ranges of a video."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

BLOCK = 30.0  # seconds of video that are judged together
_SAME_DAMAGE = 1.0  # seconds between lost ranges that are reported as one

Span = tuple[float, float]  # start and exclusive end, in seconds


@dataclass(frozen=True)
class VideoPart:
    """What a scan of one time range found. A range with no frames has `end == start`."""

    start: float
    end: float
    boundaries: tuple[float, ...] = ()  # the time of the first frame of each shot but the video's first
    lost: tuple[Span, ...] = ()  # what could not be decoded


@dataclass(frozen=True)
class Shot:
    """A stretch of video between two boundaries, in seconds."""

    start: float
    end: float


def join_shots(parts: Iterable[VideoPart]) -> list[Shot]:
    """List the shots of a video, given all of its parts in any order."""
    parts = list(parts)
    boundaries = sorted(time for part in parts for time in part.boundaries)
    end = max((part.end for part in parts if part.end > part.start), default=0.0)
    return [Shot(start, stop) for start, stop in pairwise([0.0, *boundaries, end]) if stop > start]


def join_spans(spans: Iterable[Span]) -> list[Span]:
    """Merge lost ranges that overlap or nearly touch."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + _SAME_DAMAGE:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
