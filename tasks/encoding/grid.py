"""Where a picture's dense patches lie."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from framesift.tasks.arrays import Floats
from framesift.tasks.features.layout import CELLS

CELL = 4  # pixels along a side
PATCH = CELLS * CELL
_LONGEST = 1024  # pixels; an enlarged sliver is squeezed to this


@dataclass(frozen=True)
class Grid:
    """Patches of 16 pixels, in a picture that shrinks by √2 from one scale to the next."""

    step: int = 8  # pixels between patches: whole cells
    scales: int = 1
    least_pixels: int = 128 * 96  # a smaller picture is enlarged to this many first

    def sizes(self, width: int, height: int) -> list[tuple[int, int]]:
        """The picture's width and height at each scale."""
        first = max(1, math.sqrt(self.least_pixels / (width * height)))
        return [
            (min(max(round(width * zoom), PATCH), _LONGEST), min(max(round(height * zoom), PATCH), _LONGEST))
            for zoom in (first / math.sqrt(2) ** scale for scale in range(self.scales))
        ]

    def places(self, width: int, height: int) -> Floats:
        """The centres of one scale's patches, row by row: x and y, as shares of the picture."""
        return _places(width, height, self.step)

    def extents(self, width: int, height: int) -> Floats:
        """The width and height of every patch of every scale, as shares of the picture."""
        sizes = self.sizes(width, height)
        counts = [len(self.places(*size)) for size in sizes]
        return np.asarray(PATCH / np.repeat(sizes, counts, axis=0), np.float32)


@lru_cache(64)
def _places(width: int, height: int, step: int) -> Floats:
    x, y = (np.arange(PATCH // 2, side - PATCH // 2 + 1, step) / side for side in (width, height))
    places = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2).astype(np.float32)
    places.flags.writeable = False
    return places
