"""The table of sources: every file that the index has seen, and what became of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import Piece
from framesift.pipeline.store.pieces import PieceReader, PieceWriter, numbers
from framesift.pipeline.text import printable
from framesift.tasks.arrays import Int64s

Status = Literal["indexed", "partial", "failed", "skipped"]
Columns = tuple[tuple[str, str], ...]  # a catalogue's row: names and values, as text

_BATCH = 1 << 16  # rows that are held as lists of cells at once
_TEXT = pa.large_string()  # a column of plain strings ends at 2 GB, and a map of them then cannot be read
_SCHEMA = pa.schema(
    {
        "path": _TEXT,
        "size": pa.int64(),
        "stamp": _TEXT,
        "columns": pa.map_(_TEXT, _TEXT),
        "id": pa.int64(),
        "status": _TEXT,
        "reason": _TEXT,
        "video": pa.bool_(),
        "keyframes": pa.int64(),
        "features": pa.int64(),
        "founding": pa.bool_(),
        "settled": pa.bool_(),
        "raw_path": pa.large_binary(),  # only where `path` cannot be exact, as the name isn't UTF-8
    }
)


class Source(NamedTuple):
    """A row of the table. Listing gives the first four fields."""

    path: str  # absolute, or a URL
    size: int = 0
    stamp: str = ""  # changes when the file does: its time of modification, or its ETag
    columns: Columns = ()
    id: int = 0  # what keyframes refer to; it outlasts a move
    status: Status = "indexed"
    reason: str = ""
    video: bool = False
    keyframes: int = 0
    features: int = 0
    founding: bool = False  # it was in the corpus for which the vocabulary was trained
    settled: bool = False  # reading it again would give the same, so a rebuild leaves it alone

    @property
    def searchable(self) -> bool:
        return self.status in ("indexed", "partial")


def write_sources(folder: Folder, sources: Iterable[Source]) -> Piece:
    """Store the table in order of id, which readers search by bisection."""
    rows = sorted(sources, key=lambda source: (source.id, source.path))
    batches = [_batch(rows[start : start + _BATCH]) for start in range(0, len(rows), _BATCH)]
    writer = PieceWriter(folder, "tables")
    writer.table("sources", pa.Table.from_batches(batches, _SCHEMA))
    return writer.finish()


def _batch(rows: Sequence[Source]) -> pa.RecordBatch:
    columns: dict[str, list[Any]] = {
        name: [row[place] for row in rows] for place, name in enumerate(Source._fields)
    }
    columns["path"] = [printable(row.path) for row in rows]
    columns["reason"] = [printable(row.reason) for row in rows]
    columns["raw_path"] = [
        None if text == row.path else row.path.encode(errors="surrogateescape")
        for text, row in zip(columns["path"], rows, strict=True)
    ]
    return pa.RecordBatch.from_pydict(columns, _SCHEMA)


def read_source_table(reader: PieceReader) -> pa.Table:
    return reader.table("sources")


def source_rows(table: pa.Table) -> list[Source]:
    """Turn rows of the stored table into records."""
    columns = table.to_pydict()
    columns["columns"] = map(tuple, columns["columns"])
    columns["path"] = map(_exact_path, columns["path"], columns["raw_path"])
    return list(map(Source._make, zip(*(columns[name] for name in Source._fields), strict=True)))


def faulty_sources(table: pa.Table) -> list[Source]:
    """The rows of the sources that are not wholly indexed."""
    faulty = [status != "indexed" for status in table["status"].to_pylist()]
    return source_rows(table.filter(faulty)) if any(faulty) else []


class SourceNames:
    """The path and catalogue row of each source, for readers that need only a few."""

    def __init__(self, table: pa.Table) -> None:
        self.ids: Int64s = numbers(table["id"])
        self._fields = table["path"], table["raw_path"], table["columns"]
        self._read: dict[int, tuple[str, Columns]] = {}

    def __getitem__(self, source_id: int) -> tuple[str, dict[str, str]]:
        if source_id not in self._read:  # Arrow's scalars are slow
            row = int(self.ids.searchsorted(source_id))
            text, raw, columns = (field[row].as_py() for field in self._fields)
            self._read[source_id] = _exact_path(text, raw), columns
        path, columns = self._read[source_id]
        return path, dict(columns)


def _exact_path(text: str, raw: bytes | None) -> str:
    return text if raw is None else raw.decode(errors="surrogateescape")


def count_sources(sources: Sequence[Source], words: int) -> dict[str, int]:
    """Total up the table for the manifest."""
    statuses = Counter(source.status for source in sources)
    return {
        "images": sum(source.searchable and not source.video for source in sources),
        "videos": sum(source.searchable and source.video for source in sources),
        "keyframes": sum(source.keyframes for source in sources),
        "features": sum(source.features for source in sources),
        "words": words,
        "failed": statuses["failed"],
        "partial": statuses["partial"],
        "skipped": statuses["skipped"],
    }
