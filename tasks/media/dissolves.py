"""Find gradual transitions: dissolves, wipes and each half of a fade.

In a transition, each pixel goes straight from its value in one shot to its value in the next, so
the change from end to end is about the sum of the changes on the way. Motion that leaves nothing of
the first picture takes pixels to and fro.
"""

from collections.abc import Iterator
from statistics import median

import cv2
import numpy as np

from framesift.tasks.arrays import Doubles, UInt8s
from framesift.tasks.media.likeness import UNRELATED, is_pan, likeness
from framesift.tasks.media.miniatures import contrasts, distances, distances_from, luma_of

_DURATIONS = (0.16, 0.32, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0)  # seconds; each is tried in four equal legs
_LEAST_CHANGE = 6  # mean grey levels
_LEAST_SHARE = 0.3  # of the contrast at the two ends
_LARGEST_LEG = 0.55  # share of the whole way
_LEAST_STRAIGHTNESS = 0.52
_STRAIGHT, _ALIKE_IF_STRAIGHT = 0.95, 0.6  # captions and logos lend likeness to a clean transition
_EVIDENCE = 0.33  # by which straightness and lost detail must outweigh likeness
_FADING_WEIGHT = 0.7
_CHANCE = 0.3  # pictures with any detail are at least this alike


def find_dissolves(times: Doubles, miniatures: UInt8s, cuts: list[int]) -> list[tuple[int, int, int]]:
    """Return the first, middle and last frame of the main part of each transition that holds no cut."""
    found = []
    taken = np.zeros(len(times), bool)
    for straightness, first, last in _windows(times, miniatures, cuts):
        if taken[first:last].any():
            continue
        window = miniatures[first : last + 1]
        if _is_transition(window, straightness):
            gone, to_go = distances_from(window[0], window), distances_from(window[-1], window)
            found.append((first, first + int(np.argmax(gone >= to_go)), last))
            taken[first:last] = True
    return found


def _windows(times: Doubles, miniatures: UInt8s, cuts: list[int]) -> Iterator[tuple[float, int, int]]:
    """Yield the straightness and ends of windows with a large, straight change, the shortest first."""
    period = median(np.diff(times).tolist())  # NumPy's would load its masked arrays
    shot = np.searchsorted(cuts, np.arange(len(times)), "right")
    contrast = contrasts(miniatures)
    for leg in sorted({round(duration / 4 / period) for duration in _DURATIONS}):
        span = 4 * leg
        if not 0 < span < len(times):
            continue
        change, legs = distances(miniatures, span), distances(miniatures, leg)
        four_legs = np.stack([legs[i * leg :][: len(change)] for i in range(4)])
        path = four_legs.sum(axis=0)
        straightness = change / np.maximum(path, 1)
        large = change > np.maximum(_LEAST_CHANGE, _LEAST_SHARE * (contrast[span:] + contrast[:-span]))
        eligible = large & (straightness > _LEAST_STRAIGHTNESS) & (shot[span:] == shot[:-span])
        if leg > 1:  # a sudden change is for a shorter window to judge
            eligible &= four_legs.max(axis=0) < _LARGEST_LEG * path
        merit = np.where(eligible, change * straightness**2, 0)
        best_nearby = cv2.dilate(merit[None], np.ones((1, 2 * leg + 1)))[0]
        peaks = np.flatnonzero(eligible & (merit == best_nearby))
        for first in peaks[np.argsort(-merit[peaks], kind="stable")].tolist():
            yield straightness[first], first, first + span


def _is_transition(window: UInt8s, straightness: float) -> bool:
    most_alike = _ALIKE_IF_STRAIGHT if straightness > _STRAIGHT else UNRELATED
    most_alike = min(most_alike, straightness + _FADING_WEIGHT * _fading(window) - _EVIDENCE)
    ends = window[0], window[-1]
    return most_alike > _CHANCE and likeness(*ends) < most_alike and not is_pan(*ends)


def _fading(window: UInt8s) -> float:
    """The share of detail lost midway: a blend of two pictures has half the gradient energy of either."""
    lumas = luma_of(window[[0, len(window) // 2, -1]]).astype(np.float32)
    first, middle, last = np.add(*(np.square(np.diff(lumas, axis=axis)).mean(axis=(1, 2)) for axis in (1, 2)))
    return max(0.0, 1 - float(middle) / float(min(first, last) + 1))
