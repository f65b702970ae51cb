"""Find hard cuts, and the flashes that look like them."""

import numpy as np

from framesift.tasks.arrays import Bools, Doubles, UInt8s
from framesift.tasks.media.likeness import UNRELATED, likeness
from framesift.tasks.media.miniatures import distances, distances_from, luma_of

_LEAST_STEP = 1.5  # mean grey levels
_LEAST_RISE = 1.1  # a cut's step over its neighbours'
_REPEAT = 0.12  # a step this share of another is a repeated frame, as in animation drawn on twos
_NEAR = 0.15  # seconds within which steps are each other's neighbours
_FLASH = 0.3  # seconds
_FLASH_LIGHT = 8  # mean grey levels gained or lost in one frame


def find_flashes(times: Doubles, miniatures: UInt8s) -> Bools:
    """Mark the frames in which the light jumps, if the picture then comes back."""
    flashes = np.zeros(len(times), bool)
    light = luma_of(miniatures).sum(axis=(1, 2), dtype=np.int32) / luma_of(miniatures[0]).size
    for before in np.flatnonzero(np.abs(np.diff(light)) > _FLASH_LIGHT):
        if not flashes[before]:
            stop = np.searchsorted(times, times[before + 1] + _FLASH, "right")
            away = distances_from(miniatures[before], miniatures[before:stop])
            back = int(np.argmin(away[1:] / np.maximum.accumulate(away[1:]))) + 1
            if away[back] < 0.5 * away[:back].max():
                instant = times[before + back] - times[before] < _NEAR and away[back] < 0.3 * away[1]
                if instant or likeness(miniatures[before], miniatures[before + back]) > UNRELATED:
                    flashes[before + 1 : before + back] = True
    return flashes


def find_cuts(times: Doubles, miniatures: UInt8s, after_flash: Bools) -> list[int]:
    """Return the index of each frame that a cut leads to."""
    steps = np.concatenate([[0], distances(miniatures), [0]])  # steps[i] leads to frame i
    crowded = np.diff(times) < _NEAR
    peaks = steps[1:-1] > _LEAST_RISE * np.maximum(steps[:-2], steps[2:]) * crowded + _LEAST_STEP
    cuts = []
    for frame in (np.flatnonzero(peaks) + 1).tolist():
        neighbours = _neighbours(frame, times, steps)
        rise = steps[frame] / max(steps[neighbours], default=_REPEAT * steps[frame])
        if rise < _LEAST_RISE:
            continue
        alike = likeness(miniatures[frame - 1], miniatures[frame])
        if after_flash[frame]:  # several frames' motion lies in this step
            is_cut = alike < UNRELATED and rise > 8
        elif rise > 3:  # captions and logos lend likeness to a large and sudden step
            is_cut = alike < (0.7 if steps[frame] > 8 else UNRELATED)
        else:  # amid fast motion, the step must be harder to explain than its neighbours
            around = (likeness(miniatures[other - 1], miniatures[other]) for other in neighbours)
            is_cut = alike < UNRELATED and sum(around) / len(neighbours) - alike > 0.3 / rise**2
        if is_cut:
            cuts.append(frame)
    return cuts


def _neighbours(frame: int, times: Doubles, steps: Doubles) -> list[int]:
    """The nearest real step on each side of the one that leads to `frame`."""
    found = []
    for side, anchor in (range(frame - 1, 0, -1), frame - 1), (range(frame + 1, len(times)), frame):
        near = (
            other for other in side[:3] if times[max(other, anchor)] - times[min(other - 1, anchor)] < _NEAR
        )
        found += [other for other in near if steps[other] > _REPEAT * steps[frame]][:1]
    return found
