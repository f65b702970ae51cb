"""Analyses: a model, and a row of results for each keyframe.

Rows are found by their keyframe's key, so they outlast merges, and those of removed ones are passed over.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import AnalysisEntry, Piece
from framesift.pipeline.store.pieces import Array, PieceReader, PieceWriter
from framesift.tasks.arrays import Int64s
from framesift.tasks.errors import UsageError

ANALYSES = "analyses"

Model = dict[str, Array]
Matrix = Any  # a NumPy array or a SciPy CSR array, with a row for each keyframe


def write_model(folder: Folder, model: Mapping[str, Array]) -> Piece:
    writer = PieceWriter(folder, ANALYSES)
    writer.arrays("model", {name: np.atleast_1d(array) for name, array in model.items()})
    return writer.finish()


def read_model(reader: PieceReader) -> Model:
    return reader.arrays("model")


def write_block(folder: Folder, keys: Int64s, fields: Mapping[str, Matrix]) -> Piece:
    """Store the rows of some keyframes. A sparse field is a group of its own, in SciPy's CSR layout."""
    writer = PieceWriter(folder, ANALYSES)
    dense = {name: matrix for name, matrix in fields.items() if isinstance(matrix, np.ndarray)}
    writer.arrays("rows", {"keys": keys, **dense})
    for name in sorted(fields.keys() - dense.keys()):
        matrix = fields[name].tocsr()
        matrix.sum_duplicates()  # else SciPy would try it on the mapped, read-only arrays
        parts = {part: getattr(matrix, part) for part in ("data", "indices", "indptr")}
        writer.arrays(name, {**parts, "shape": np.array(matrix.shape, np.int64)})
    return writer.finish()


class Block:
    """An open block of rows."""

    def __init__(self, folder: Folder, piece: Piece) -> None:
        self.reader = PieceReader(folder, piece)

    @cached_property
    def keys(self) -> Int64s:
        return self.reader.array("rows", "keys")

    @property
    def fields(self) -> list[str]:
        groups = {name.partition(".zarr/")[0] for name in self.reader.piece.files}
        return sorted({*groups, *self.reader.array_names("rows")} - {"rows", "keys"})

    def __getitem__(self, field: str) -> Matrix:
        if field not in self.fields:
            raise UsageError(f"There is no field {field!r}; try {', '.join(self.fields)}.")
        if not (parts := self.reader.arrays(field)):
            return self.reader.array("rows", field)
        from scipy.sparse import csr_array

        return csr_array((parts["data"], parts["indices"], parts["indptr"]), tuple(parts["shape"]))


def gather(blocks: Sequence[Block], field: str, keys: Int64s) -> Matrix:
    """The rows of `keys`, which `blocks` must hold, in that order."""
    order = np.argsort(keys)
    parts, places = [], []
    for block in blocks:
        place = find(keys, block.keys, order)
        if (held := place >= 0).any() or block is blocks[0]:
            parts.append(block[field] if held.all() else block[field][held])
            places.append(place[held])
    if isinstance(parts[0], np.ndarray):
        stacked = np.concatenate(parts)
    else:
        from scipy.sparse import vstack

        stacked = vstack(parts, format="csr")
    rows = np.argsort(np.concatenate(places))
    return stacked if np.array_equal(rows, np.arange(len(rows))) else stacked[rows]


def find(keys: Int64s, wanted: Int64s, order: Int64s) -> Int64s:
    """Where each of `wanted` is in `keys`, or -1. `order` sorts `keys`."""
    if not len(keys):
        return np.full(len(wanted), -1)
    places = order[np.minimum(keys.searchsorted(wanted, sorter=order), len(keys) - 1)]
    return np.where(keys[places] == wanted, places, -1)


class Analysis:
    """An analysis, as readers see it. It has a row for every live keyframe."""

    def __init__(self, folder: Folder, entry: AnalysisEntry) -> None:
        self.entry, self.settings = entry, entry.settings
        self._model = PieceReader(folder, entry.model)
        self.blocks = [Block(folder, piece) for piece in entry.blocks]

    @cached_property
    def model(self) -> Model:
        """What `fit` gave, read-only. A scalar comes back as an array of one."""
        return read_model(self._model)
