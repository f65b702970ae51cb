"""A stretch of the clip that is being traced."""

from dataclasses import dataclass, replace

import numpy as np

from framesift.tasks.arrays import Doubles, Floats, Int64s, UInt8s
from framesift.tasks.media.geometry import inside_bars
from framesift.tasks.tracing.comparison import detail, mismatches
from framesift.tasks.tracing.strips import Strip

_CONTEXT = 4.0  # seconds of a frame's shot, on each side, that help to place it
_CONTEXT_FRAMES = 10
_CUT = 0.5  # mismatch between two frames
_LEAST_JUMP = 0.05  # the same, where it is also sudden
_BAR_EDGE = 3  # pixels beside a bar whose detail is the bar's


@dataclass(frozen=True)
class Clip:
    """Arrays with one row for each frame."""

    edges: Doubles  # frame i lasts from edges[i] to edges[i + 1]
    greys: UInt8s
    details: Floats
    jumps: Floats  # the mismatch with the frame before, if there is a cut or a jump between them; else 0

    @classmethod
    def of(cls, strip: Strip) -> "Clip":
        details = np.stack([detail(grey) for grey in strip.greys])
        steps = mismatches(details, np.concatenate([details[:1], details[:-1]]))
        before, after = (np.roll(steps, side) for side in (1, -1))
        pace = np.maximum.reduce([before, after, np.minimum(np.roll(before, 1), np.roll(after, -1))])
        jumps = steps > np.minimum(2 * pace + _LEAST_JUMP, np.maximum(pace + _LEAST_JUMP, _CUT))
        return cls(np.append(strip.times, strip.end), np.stack(strip.greys), details, steps * jumps)

    @property
    def times(self) -> Doubles:
        return self.edges[:-1]

    def context(self, frame: int) -> Int64s:
        """A few frames around `frame`, out to the nearest jumps."""
        shots = np.cumsum(self.jumps > 0)
        near = np.flatnonzero((shots == shots[frame]) & (np.abs(self.times - self.times[frame]) <= _CONTEXT))
        return np.union1d(np.linspace(near[0], near[-1], _CONTEXT_FRAMES).round().astype(int), [frame])

    def without_bars(self, frames: Int64s) -> tuple["Clip", Doubles]:
        """Crop away the bars of `frames`. Also return the (3, 3) map from its pixels to the unit square."""
        height, width = self.greys.shape[1:]
        x0, y0, x1, y1 = inside_bars(self.greys[frames].max(axis=0))
        across, down = _BAR_EDGE * (x0 > 0), _BAR_EDGE * (y0 > 0)
        x0, y0, x1, y1 = x0 + across, y0 + down, x1 - across, y1 - down
        cropped = replace(self, greys=self.greys[:, y0:y1, x0:x1], details=self.details[:, y0:y1, x0:x1])
        return cropped, np.array([[1, 0, x0 + 0.5], [0, 1, y0 + 0.5], [0, 0, 1]]) / [[width], [height], [1]]
