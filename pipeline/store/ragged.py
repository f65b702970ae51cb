"""Arrays whose length differs from keyframe to keyframe, stored end to end."""

from collections.abc import Mapping, Sequence

import numpy as np

from framesift.pipeline.store.pieces import Array, PieceReader, PieceWriter

_OFFSETS = "_offsets"


def write_ragged(writer: PieceWriter, group: str, rows: Sequence[Mapping[str, Array]]) -> None:
    """Store each field of `rows` as one array, beside the offsets at which each row starts and ends."""
    arrays: dict[str, Array | list[Array]] = {}
    for name in rows[0] if rows else ():
        arrays[name] = [row[name] for row in rows]
        arrays[name + _OFFSETS] = np.cumsum([0, *(len(row[name]) for row in rows)], dtype=np.int64)
    if arrays:
        writer.arrays(group, arrays)


class Ragged:
    """What `write_ragged` stored, by row."""

    def __init__(self, reader: PieceReader, group: str) -> None:
        arrays = reader.arrays(group)
        self._fields = {
            name: (array, arrays[name + _OFFSETS])
            for name, array in arrays.items()
            if name + _OFFSETS in arrays
        }

    def span(self, name: str, start: int, stop: int) -> Array:
        """One field of a range of rows, joined."""
        array, offsets = self._fields[name]
        return array[offsets[start] : offsets[stop]]

    def __getitem__(self, row: int) -> dict[str, Array]:
        return {
            name: array[offsets[row] : offsets[row + 1]] for name, (array, offsets) in self._fields.items()
        }
