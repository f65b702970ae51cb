"""Find where shots begin."""

import numpy as np

from framesift.tasks.arrays import Doubles, UInt8s

REACH = 4.0  # seconds; frames further than this from a boundary have no say in it


def find_boundaries(times: Doubles, miniatures: UInt8s) -> list[int]:
    """Return the index of the first frame of each new shot."""
    steps = np.abs(np.diff(miniatures.astype(np.int16), axis=0)).mean(axis=1)
    padded = np.pad(steps, 1)
    return [int(i) + 1 for i in np.flatnonzero(steps > 5 + 2 * np.maximum(padded[:-2], padded[2:]))]
