"""Turn one verified hit into a frame-exact alignment of a clip with a source.

A hit only says that a frame of the clip shows the scene of some keyframe. The source's frames around
that keyframe then show which moment it is, how the picture was cropped, and how far the two agree.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Doubles, Floats, Int64s, UInt8s
from framesift.tasks.tracing.clip import CONTEXT, Clip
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
    first, last = max(lead.time - SEARCH, lead.start - 1), min(lead.time + SEARCH, lead.end + 1)
    window = reel.between(first - CONTEXT, last + CONTEXT)
    context = clip.context(frame)
    clip, to_unit_square = clip.without_bars(context)
    grey = clip.greys[frame]
    warp = np.array(window.greys[0].shape[::-1])[:, None] * lead.warp @ to_unit_square - [0, 0, 0.5]
    moments = [
        *_follow(grey, window, np.arange(lead.time, last, _STEP), warp),
        *_follow(grey, window, np.arange(lead.time, max(first, 0), -_STEP) - _STEP, warp),
    ]
    if not moments:
        return None
    lags = clip.times[context] - clip.times[frame]
    time, warp = min(moments, key=lambda moment: _misfit(clip, context, window, moment[0] + lags, moment[1]))
    nearest = np.unique(window.showing(np.linspace(time - _STEP, time + _STEP, 20)))
    fits = [(*fit_warp(grey, window.greys[other], warp), window.times[other]) for other in nearest]
    _, warp, time = max(fits, key=lambda fit: fit[0])
    cover = covered(window.greys[0], warp, grey.shape)
    if cover.mean() < _LEAST_COVER:
        return None
    grown = []
    for speed in _SPEEDS:
        offset = float(time - speed * clip.times[frame])
        costs = _grow(clip, frame, reel, offset + speed * clip.times, warp)
        if np.isinf(costs[frame]):
            return None
        grown.append(Alignment(lead.source, offset, speed, costs))
    best = min(grown, key=lambda each: np.minimum(each.costs, 1).sum())
    agreeing = context[np.isfinite(best.costs[context])]
    shown = window.showing(best.offset + best.speed * clip.times[agreeing] + 0.01)
    theirs = np.stack([detail(warped(window.greys[other], warp, grey.shape)) for other in shown])
    return best if moves_alike(clip.details[agreeing][:, cover], theirs[:, cover]) else None


def _follow(grey: UInt8s, window: Strip, times: Doubles, warp: Floats) -> Iterator[tuple[float, Floats]]:
    """Follow the camera away from the hit; yield the moments that resemble `grey`, with their warps."""
    misses = 0
    for time, shown in zip(times.tolist(), window.showing(times), strict=True):
        correlation, fitted = fit_warp(grey, window.greys[shown], warp)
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
    tones = np.stack([clip.greys[frames][:, cover].ravel(), seen[:, cover].ravel()])[:, ::3].astype(
        np.float32
    )
    tones -= tones.mean(axis=1, keepdims=True)
    tones /= tones.std(axis=1, keepdims=True) + 1
    return float(wrong.mean() + np.mean(np.square(tones[0] - tones[1])) / 2)


def _grow(clip: Clip, frame: int, reel: Reel, times: Doubles, warp: Floats) -> Floats:
    """Compare frames outwards from `frame`, until they have stopped agreeing on both sides."""
    costs = np.full(len(times), np.inf, np.float32)
    for side in np.arange(frame, len(times)), np.arange(frame)[::-1]:
        for first in range(0, len(side), _GROWTH):
            frames = side[first : first + _GROWTH]
            costs[frames] = _compare(clip.details[frames], reel, times[frames], warp)
            if np.isinf(costs[frames[-_GROWTH // 2 :]]).all():
                break
    return costs


def _compare(details: Floats, reel: Reel, times: Doubles, warp: Floats) -> Floats:
    """The cost of each of the clip's frames against the source's at `times`, give or take one frame."""
    window = reel.between(times.min() - 0.1, times.max() + 0.1)
    cover = covered(window.greys[0], warp, details.shape[1:])
    ours = details * cover
    theirs = np.stack([detail(warped(grey, warp, cover.shape)) for grey in window.greys]) * cover
    rivals = np.clip(window.showing(times + 0.01) + np.array([[-1], [0], [1]]), 0, len(theirs) - 1)
    costs = np.stack([mismatches(ours, theirs[rival]) for rival in rivals])
    best = theirs[rivals[costs.argmin(axis=0), np.arange(len(times))]]
    agree = (times > -0.05) & (times < window.end + 0.02) & same_picture(ours, best, cover)
    return np.where(agree, costs.min(axis=0), np.inf)
