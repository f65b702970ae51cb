"""The map of thumbnails that an embedding gives."""

import math
from io import BytesIO
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.arrays import Box
from framesift.tasks.errors import UsageError

_STRAYS = 0.002  # the share of keyframes beyond each edge, which are drawn on it lest they squeeze the rest
_SIDE, _FEWEST_CELLS, _MOST_CELLS = 2048, 8, 32  # of the picture


class Tile(NamedTuple):
    """An occupied cell of a grid over the map."""

    keyframe: int  # the one nearest its middle, by its number in the snapshot
    column: int
    row: int
    count: int  # type: ignore[assignment]  # of the keyframes in it


class Map:
    """The first two coordinates of the live keyframes, fitted into the unit square at one scale, y down."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        coordinates = snapshot.rows("embedding", "coordinates")[:, :2]
        self._places = np.full((len(coordinates), 2), 0.5)
        if len(coordinates):
            low = np.quantile(coordinates, _STRAYS, axis=0, method="lower")
            high = np.quantile(coordinates, 1 - _STRAYS, axis=0, method="higher")
            spread = (coordinates.clip(low, high) - (low + high) / 2) / ((high - low).max() or 1)
            self._places[:, : len(low)] += 0.999 * spread

    def tiles(self, columns: int, rows: int, window: Box = (0, 0, 1, 1)) -> list[Tile]:
        """Cut `window` of the map into a grid, and give its occupied cells."""
        corner, size = np.array(window[:2]), np.subtract(window[2:], window[:2])
        if min(columns, rows) < 1 or not (np.isfinite(size) & (size > 0)).all():
            raise UsageError("A view of the map needs a window with an area, and at least one cell.")
        scaled = (self._places - corner) / size * (columns, rows)
        inside = np.flatnonzero(((scaled >= 0) & (scaled < (columns, rows))).all(axis=1))
        cells, within = np.divmod(scaled[inside], 1)
        numbers = (cells @ (1, columns)).astype(np.int64)
        order = np.argsort(numbers + ((within - 0.5) ** 2).sum(axis=1))
        occupied, firsts, counts = np.unique(numbers[order], return_index=True, return_counts=True)
        shown = self._snapshot.live[inside[order[firsts]]]
        return list(
            map(Tile._make, np.transpose([shown, occupied % columns, occupied // columns, counts]).tolist())
        )

    def draw(self) -> Image.Image:
        """The whole map. It needs none of the sources."""
        cells = min(max(round(2 * math.sqrt(len(self._places))), _FEWEST_CELLS), _MOST_CELLS)
        side = _SIDE // cells
        sheet = Image.new("RGB", (cells * side, cells * side))
        for tile in self.tiles(cells, cells):
            segment, number = self._snapshot.locate(tile.keyframe)
            thumbnail = ImageOps.fit(Image.open(BytesIO(segment.thumbnail(number))), (side - 2, side - 2))
            sheet.paste(thumbnail, (tile.column * side + 1, tile.row * side + 1))
        return sheet
