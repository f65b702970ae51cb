"""Turn one verified hit into a frame-exact alignment of a clip with a source.

A hit only says that a frame of the clip shows the scene of some keyframe. The source's frames around
that keyframe then show which moment it is, how the picture was cropped, and how far the two agree.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Bools, Doubles, Floats, Int64s, UInt8s
from framesift.tasks.tracing.clip import Clip
from framesift.tasks.tracing.comparison import (
    covered,
    detail,
    fit_warp,
    mismatches,
    moves_alike,
    same_picture,
    warped,
)
from framesift.tasks.tracing.strips import Reel, Strip

SEARCH = 6.0  # seconds of the source on each side of a hit
_STEP = 0.15  # seconds between the moments that are tried
_SPEEDS = (1.0, 25 / 24, 24 / 25)  # film on television, and back
_SLACK = 0.01  # seconds; so that a rounded time names its own frame and not the one before
_GROWTH = 24  # frames
_LEAST_COVER = 0.2  # of the clip's frame that must show the source
_LOST = 0.5  # a correlation below this is another picture


class Lead(NamedTuple):
    """A hit for a frame of the clip."""

    source: str
    time: float
    start: float  # of its shot
    end: float
    warp: Floats  # (2, 3): from the clip's frame to the hit's, both taken as unit squares


class Alignment(NamedTuple):
    """Source time = offset + speed × clip time."""

    source: str
    offset: float
    speed: float
    costs: Floats  # for each frame of the clip: its mismatch, or infinity if it is another picture


def align(clip: Clip, frame: int, reel: Reel, lead: Lead) -> Alignment | None:
    """Align the clip around one `frame`; None if no frame near the hit is the same picture."""
    context = clip.context(frame)
    clip, to_unit_square = clip.without_bars(context)
    source = reel.at(lead.time)
    warp = np.array(source.shape[::-1])[:, None] * lead.warp @ to_unit_square - [0, 0, 0.5]
    if not (moment := _best_moment(clip, frame, context, reel, lead, warp)):
        return None
    time, warp = moment
    view = _View(reel, warp, covered(source, warp, clip.greys.shape[1:]))
    if view.cover.mean() < _LEAST_COVER:
        return None
    grown = []
    for speed in _SPEEDS:
        offset = float(time - speed * clip.times[frame])
        costs = _grow(clip, frame, view, offset + speed * clip.times)
        if np.isinf(costs[frame]):
            return None
        grown.append(Alignment(lead.source, offset, speed, costs))
    best = min(grown, key=lambda each: np.minimum(each.costs, 1).sum())
    agreeing = context[np.isfinite(best.costs[context])]
    times = best.offset + best.speed * clip.times[agreeing] + _SLACK
    window = reel.between(times[0], times[-1])
    theirs = view.details(window, window.showing(times))
    return best if moves_alike(clip.details[agreeing][:, view.cover], theirs[:, view.cover]) else None


class _View:
    """A source as the clip would show it. Each frame is warped once, though every speed asks for it."""

    def __init__(self, reel: Reel, warp: Floats, cover: Bools) -> None:
        self.reel, self._warp, self.cover = reel, warp, cover
        self._details: dict[float, Floats] = {}

    def details(self, window: Strip, frames: Iterable[int]) -> Floats:
        found = []
        for frame in frames:
            if (time := window.times[frame]) not in self._details:
                seen = warped(window.greys[frame], self._warp, self.cover.shape)
                self._details[time] = detail(seen) * self.cover
            found.append(self._details[time])
        return np.stack(found)


def _best_moment(
    clip: Clip, frame: int, context: Int64s, reel: Reel, lead: Lead, warp: Floats
) -> tuple[float, Floats] | None:
    """The time of the source's frame that `frame` shows, and the warp between the two."""
    grey = clip.greys[frame]
    first, last = max(lead.time - SEARCH, lead.start - 1, 0), min(lead.time + SEARCH, lead.end + 1)
    moments = [
        *_follow(grey, reel, np.arange(lead.time, last, _STEP), warp),
        *_follow(grey, reel, np.arange(lead.time, first, -_STEP) - _STEP, warp),
    ]
    if not moments:
        return None
    times, lags = [time for time, _ in moments], clip.times[context] - clip.times[frame]
    window = reel.between(min(times) + lags[0] - _STEP, max(times) + lags[-1] + _STEP)
    time, warp = min(moments, key=lambda moment: _misfit(clip, context, window, moment[0] + lags, moment[1]))
    nearest = np.unique(window.showing(np.linspace(time - _STEP, time + _STEP, 20)))
    fits = [(*fit_warp(grey, window.greys[other], warp), window.times[other]) for other in nearest]
    _, warp, time = max(fits, key=lambda fit: fit[0])
    return time, warp


def _follow(grey: UInt8s, reel: Reel, times: Doubles, warp: Floats) -> Iterator[tuple[float, Floats]]:
    """Follow the camera away from the hit; yield the moments that resemble `grey`, with their warps."""
    misses = 0
    for time in times.tolist():
        correlation, fitted = fit_warp(grey, reel.at(time), warp)
        if correlation > _LOST:
            warp = fitted
            yield time, warp
        elif (misses := misses + 1) * _STEP > 1:
            return


def _misfit(clip: Clip, frames: Int64s, window: Strip, times: Doubles, warp: Floats) -> float:
    """How badly `frames` fit the source at `times`: in detail, and in the tones that time a fade."""
    cover = covered(window.greys[0], warp, clip.greys.shape[1:])
    if cover.mean() < _LEAST_COVER:
        return np.inf
    seen = np.stack(
        [warped(window.greys[shown], warp, clip.greys.shape[1:]) for shown in window.showing(times)]
    )
    wrong = mismatches(clip.details[frames] * cover, np.stack([detail(grey) for grey in seen]) * cover)
    wrong[(times < -_STEP) | (times > window.end + _STEP)] = 1
    tones = np.array([greys[:, cover].ravel()[::3] for greys in (clip.greys[frames], seen)], np.float32)
    tones -= tones.mean(axis=1, keepdims=True)
    tones /= tones.std(axis=1, keepdims=True) + 1
    return float(wrong.mean() + np.mean(np.square(tones[0] - tones[1])) / 2)


def _grow(clip: Clip, frame: int, view: _View, times: Doubles) -> Floats:
    """Compare frames outwards from `frame`, until they have stopped agreeing on both sides."""
    costs = np.full(len(times), np.inf, np.float32)
    for side in np.arange(frame, len(times)), np.arange(frame)[::-1]:
        for first in range(0, len(side), _GROWTH):
            frames = side[first : first + _GROWTH]
            costs[frames] = _compare(clip.details[frames], view, times[frames])
            if np.isinf(costs[frames[-_GROWTH // 2 :]]).all():
                break
    return costs


def _compare(details: Floats, view: _View, times: Doubles) -> Floats:
    """The cost of each of the clip's frames against the source's at `times`, give or take one frame."""
    window = view.reel.between(times.min() - 0.1, times.max() + 0.1)
    ours, theirs = details * view.cover, view.details(window, range(len(window.times)))
    rivals = np.clip(window.showing(times + _SLACK) + np.array([[-1], [0], [1]]), 0, len(theirs) - 1)
    costs = np.stack([mismatches(ours, theirs[rival]) for rival in rivals])
    best = theirs[rivals[costs.argmin(axis=0), np.arange(len(times))]]
    agree = (times > -0.05) & (times < window.end + 0.02) & same_picture(ours, best, view.cover)
    return np.where(agree, costs.min(axis=0), np.inf)
