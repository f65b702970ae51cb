"""Pieces: folders of Zarr arrays and Parquet tables that are written once and never changed.

A piece of unfinished work holds the same files packed into one, as a build makes and deletes thousands.
"""

import json
import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from framesift.pipeline.locations import in_parallel
from framesift.pipeline.store.folder import DamagedIndexError, Folder, new_name
from framesift.pipeline.store.manifest import Piece

Array = NDArray[Any]

_ALIGNMENT = 64  # of each file in a pack


class PieceWriter:
    """Fills a new piece. Its name is random, so no two tasks or attempts ever write one file."""

    def __init__(self, folder: Folder, parent: str) -> None:
        self._folder = folder
        self._piece = Piece(new_name(parent), {})
        self._contents: dict[str, list[bytes | memoryview]] = {}

    def finish(self) -> Piece:
        """Write the files."""
        folder, piece = self._folder, self._piece
        if piece.packed:
            padding = {name: bytes(-size % _ALIGNMENT) for name, (size, _) in piece.files.items()}
            folder.write(
                piece.name, (part for name in padding for part in (*self._contents[name], padding[name]))
            )
        else:
            in_parallel(
                lambda name: folder.write(f"{piece.name}/{name}", self._contents[name]),
                list(piece.files),
                folder.root,
            )
        return piece

    def file(self, name: str, parts: Iterable[bytes | memoryview]) -> None:
        parts = list(parts)
        size, checksum = sum(map(len, parts)), 0
        for part in parts:
            checksum = zlib.crc32(part, checksum)
        self._piece.files[name] = [size, checksum]
        self._contents[name] = parts

    def table(self, name: str, table: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, compression="zstd")
        self.file(f"{name}.parquet", [sink.getvalue().to_pybytes()])

    def arrays(self, group: str, arrays: Mapping[str, Array | list[Array]]) -> None:
        """Write a Zarr group. A list stands for its arrays joined along the first axis.

        Each array is one uncompressed chunk, which is to say its bare bytes, so readers can map it.
        """
        self._node(f"{group}.zarr", "group")
        for name, array in arrays.items():
            parts = array if isinstance(array, list) else [array]
            shape = (sum(map(len, parts)), *parts[0].shape[1:])
            self._node(f"{group}.zarr/{name}", "array", **_array_metadata(shape, parts[0].dtype))
            if math.prod(shape):
                flat = (np.ascontiguousarray(part).reshape(-1).view(np.uint8).data for part in parts)
                self.file(f"{group}.zarr/{name}/{_chunk_name(shape)}", flat)

    def _node(self, name: str, kind: str, **metadata: Any) -> None:
        self.file(
            f"{name}/zarr.json", [json.dumps({"zarr_format": 3, "node_type": kind, **metadata}).encode()]
        )


class PieceReader:
    """An open piece. On a disk its files are mapped at once, so a writer may delete them at any time after.

    From a URL they are fetched when first used.
    """

    def __init__(self, folder: Folder, piece: Piece) -> None:
        self._folder, self.piece = folder, piece
        self._files: dict[str, memoryview] = {}
        if not folder.remote:
            self.fetch("")

    def fetch(self, start: str) -> dict[str, memoryview]:
        """Give the files whose names start so."""
        piece = self.piece
        sizes = {name: size for name, (size, _) in piece.files.items()}
        wanted = [name for name in sizes if name.startswith(start)]
        if missing := [name for name in wanted if name not in self._files]:
            if piece.packed:
                *starts, end = accumulate((size + -size % _ALIGNMENT for size in sizes.values()), initial=0)
                (pack,) = self._folder.map({piece.name: end})
                self._files = {
                    name: pack[at : at + sizes[name]] for name, at in zip(sizes, starts, strict=True)
                }
            else:
                contents = self._folder.map({f"{piece.name}/{name}": sizes[name] for name in missing})
                self._files |= zip(missing, contents, strict=True)
        return {name: self._files[name] for name in wanted}

    def check(self) -> "PieceReader":
        """Compare every file with its checksum."""
        for name in self.fetch(""):
            self._checked(name)
        return self

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        content = pa.BufferReader(pa.py_buffer(self._checked(f"{name}.parquet")))
        return pq.ParquetFile(content).read(columns, use_threads=False)

    def arrays(self, group: str) -> dict[str, Array]:
        """Give the arrays of a Zarr group, read-only, without reading them."""
        self.fetch(f"{group}.zarr/")
        return {name: self.array(group, name) for name in self.array_names(group)}

    def array_names(self, group: str) -> list[str]:
        paths = (name.split("/") for name in self.piece.files if name.startswith(f"{group}.zarr/"))
        return [path[1] for path in paths if path[2:] == ["zarr.json"]]

    def array(self, group: str, name: str) -> Array:
        name = f"{group}.zarr/{name}"
        metadata = json.loads(self._checked(f"{name}/zarr.json").tobytes())
        shape = metadata["shape"]
        content = self._file(f"{name}/{_chunk_name(shape)}") if math.prod(shape) else b""
        array = np.frombuffer(content, metadata["data_type"]).reshape(shape)
        array.flags.writeable = False
        return array

    def _checked(self, name: str) -> memoryview:
        if zlib.crc32(self._file(name)) != self.piece.files[name][1]:
            path = self._folder.path(f"{self.piece.name}/{name}")
            raise DamagedIndexError(f"{path} does not match its checksum.")
        return self._file(name)

    def _file(self, name: str) -> memoryview:
        return self._files[name] if name in self._files else self.fetch(name)[name]


def numbers(column: pa.ChunkedArray) -> Array:
    """A column of numbers, with NaN for null. Arrow's own conversion loads pandas, if that is installed."""
    array = column.combine_chunks()
    valid, data = array.buffers()
    values = np.frombuffer(data or b"", str(array.type), array.offset + len(array))
    if array.null_count:
        present = np.unpackbits(np.frombuffer(valid, np.uint8), count=len(values), bitorder="little")
        values = np.where(present, values, np.nan)
    return values[array.offset :]


def _array_metadata(shape: Sequence[int], dtype: np.dtype[Any]) -> dict[str, Any]:
    return {
        "shape": shape,
        "data_type": dtype.name,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [max(1, n) for n in shape]}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
        "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}],
        "fill_value": dtype.type(0).item(),
    }


def _chunk_name(shape: Sequence[int]) -> str:
    return "c" + ".0" * len(shape)
