"""Find where shots begin: one boundary for each cut, dissolve, wipe or fade, and none for a flash."""

from typing import Literal, NamedTuple

import numpy as np

from framesift.tasks.arrays import Doubles, UInt8s
from framesift.tasks.media.cuts import find_cuts, find_flashes
from framesift.tasks.media.dissolves import find_dissolves
from framesift.tasks.media.miniatures import contrasts, ranges

REACH = 4.0  # seconds of video on each side of a boundary that are enough to judge it
_BLANK_RANGE = 9  # grey levels between the darkest and brightest part of a blank frame
_LEADER = 2.0  # seconds of blank that are a shot however they come and go; less than REACH
_TOUCHING = 0.1  # seconds between changes that are one transition
_HOLD = 1.5  # seconds that a fade may rest on a dull frame, such as black with a logo
_DULL = 0.3  # of the contrast on either side
_BRIEF = 0.3  # seconds; less than this is no shot, unless it shows something between two cuts


class _Change(NamedTuple):
    """Frames over which the picture is replaced, with the one at which a new shot would begin."""

    first: int
    at: int
    last: int
    kind: Literal["cut", "gradual", "blank"]


def find_boundaries(times: Doubles, miniatures: UInt8s) -> list[int]:
    """Return the index of the first frame of each new shot."""
    if len(times) < 2:
        return []
    kept = np.flatnonzero(~find_flashes(times, miniatures))
    times, miniatures = times[kept], miniatures[kept]
    cuts = find_cuts(times, miniatures, np.diff(kept, prepend=0) > 1)
    changes = [_Change(cut - 1, cut, cut, "cut") for cut in cuts]
    changes += [_Change(*frames, "gradual") for frames in find_dissolves(times, miniatures, cuts)]
    changes += _blank_runs(miniatures)
    transitions: list[list[_Change]] = []
    for change in sorted(changes):
        if transitions and _continues(transitions[-1], change, times, miniatures):
            transitions[-1].append(change)
        else:
            transitions.append([change])
    return sorted({int(kept[frame]) for changes in transitions for frame in _boundaries(changes, times)})


def _blank_runs(miniatures: UInt8s) -> list[_Change]:
    """Find the runs of blank frames. Noise may lift some within a run a little over the limit."""
    spread = ranges(miniatures)
    dim = np.flatnonzero(np.diff(spread <= 1.5 * _BLANK_RANGE, prepend=False, append=False)).reshape(-1, 2)
    runs = [(start + np.flatnonzero(spread[start:stop] <= _BLANK_RANGE)).tolist() for start, stop in dim]
    return [_Change(run[0], run[-1] + 1, run[-1], "blank") for run in runs if run]


def _continues(transition: list[_Change], change: _Change, times: Doubles, miniatures: UInt8s) -> bool:
    """Whether `change` is a further part of `transition`, as a fade-in is of a fade-out."""
    last = max(transition, key=lambda part: part.last)
    if last.kind == change.kind == "cut":
        return False
    pause = times[change.first] - times[last.last]
    if "blank" in (last.kind, change.kind):
        return bool(pause < _BRIEF)
    if "cut" in (last.kind, change.kind) and pause < _TOUCHING:
        return bool(times[change.at] - times[last.at] < _BRIEF)
    if pause < _TOUCHING or pause > _HOLD:
        return bool(pause < _TOUCHING)
    start, stop = np.searchsorted(times, [times[last.first] - 1, times[change.last] + 1])
    parts = slice(start, last.last + 1), slice(last.last, change.first + 1), slice(change.first, stop)
    before, between, after = (contrasts(miniatures[part]).max() for part in parts)
    return bool(between < _DULL * min(before, after))


def _boundaries(transition: list[_Change], times: Doubles) -> list[int]:
    cuts = [change.at for change in transition if change.kind == "cut"]
    blanks = [change for change in transition if change.kind == "blank"]
    if not blanks:
        return cuts or [(transition[0].at + transition[-1].at) // 2]
    if len(cuts) == 2 and len(transition) == 3 and times[cuts[1]] - times[cuts[0]] >= _BRIEF:
        return cuts
    first, stop = blanks[0].first, blanks[-1].at
    if times[min(stop, len(times) - 1)] - times[first] >= _LEADER:
        return [frame for frame in (first, stop) if 0 < frame < len(times)]
    # The new shot begins as the picture returns. A video's own fade in or out divides nothing.
    return [stop] if blanks[-1].first > 0 and stop < len(times) else []
