"""Segments: the postings, places and thumbnails of some keyframes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import Rows, SegmentEntry
from framesift.pipeline.store.pieces import Array, PieceReader, PieceWriter, numbers
from framesift.pipeline.store.ragged import Ragged, write_ragged
from framesift.tasks.arrays import Bools, Doubles, Int64s
from framesift.tasks.retrieval.postings import Postings

_KEY_STRIDE, _KEY_MASK = 0x1E3779B97F4A7C15, (1 << 62) - 1
_SCHEMA = pa.schema(
    {
        "source": pa.int64(),
        "page": pa.int32(),
        "time": pa.float64(),
        "start": pa.float64(),
        "end": pa.float64(),
        "width": pa.int32(),
        "height": pa.int32(),
        "features": pa.int32(),
    }
)


class KeyframeRow(NamedTuple):
    """A row of a segment's table."""

    source: int  # its id
    page: int | None
    time: float | None
    start: float | None  # of the shot, which is known only once all of a video's shards are done
    end: float | None
    width: int
    height: int
    features: int


class StoredKeyframe(NamedTuple):
    """All that is kept of a keyframe, apart from its postings."""

    row: KeyframeRow
    thumbnail: bytes
    described: Mapping[str, Array]  # empty unless descriptors are kept


def write_segment(
    folder: Folder, parent: str, keyframes: Sequence[StoredKeyframe], postings: Postings | None
) -> SegmentEntry:
    """Write a segment under `parent`. One of the vocabulary's sample has no postings yet."""
    writer = PieceWriter(folder, parent)
    writer.table(
        "keyframes", pa.Table.from_pylist([keyframe.row._asdict() for keyframe in keyframes], _SCHEMA)
    )
    jpegs = [{"jpeg": np.frombuffer(keyframe.thumbnail, np.uint8)} for keyframe in keyframes]
    write_ragged(writer, "thumbnails", jpegs)
    write_ragged(writer, "features", [keyframe.described for keyframe in keyframes])
    if postings is not None:
        writer.arrays("postings", postings._asdict())
    return SegmentEntry(
        writer.finish(), len(keyframes), sum(keyframe.row.features for keyframe in keyframes), []
    )


class Segment:
    """An open segment. Keyframes are numbered from 0, removed ones included."""

    def __init__(self, folder: Folder, entry: SegmentEntry) -> None:
        self.entry = entry
        self.reader = PieceReader(folder, entry.piece)

    @cached_property
    def postings(self) -> Postings:
        return Postings(**self.reader.arrays("postings"))

    @cached_property
    def live(self) -> Bools:
        """Which keyframes have not been removed."""
        return ~rows_to_mask(self.entry.removed, self.entry.keyframes)

    @cached_property
    def source_ids(self) -> Int64s:
        return numbers(self.table["source"])

    @cached_property
    def keys(self) -> Int64s:
        """A number for each keyframe, made of its source's id, page and time, so that no merge changes it."""
        pages, times = (np.nan_to_num(numbers(self.table[name])) for name in ("page", "time"))
        within: Int64s = (pages + np.round(times * 1e6)).astype(np.int64)
        return (self.source_ids + within * _KEY_STRIDE) & _KEY_MASK

    @cached_property
    def shot_starts(self) -> Doubles:
        """NaN for stills."""
        return numbers(self.table["start"])

    def row(self, keyframe: int) -> KeyframeRow:
        return KeyframeRow._make(column[keyframe] for column in self._columns)

    def thumbnail(self, keyframe: int) -> bytes:
        """A small JPEG of the whole picture."""
        return self._thumbnails[keyframe]["jpeg"].tobytes()

    def described(self, keyframe: int) -> dict[str, Array]:
        """The descriptors and their geometry, by field; empty unless they were kept."""
        return self._features[keyframe]

    def descriptors(self, start: int, stop: int) -> Array:
        """Those of a range of keyframes, if they were kept."""
        return self._features.span("descriptors", start, stop)

    def stored(self, keyframe: int) -> StoredKeyframe:
        return StoredKeyframe(self.row(keyframe), self.thumbnail(keyframe), self.described(keyframe))

    @cached_property
    def table(self) -> pa.Table:
        return self.reader.table("keyframes")

    @cached_property
    def _columns(self) -> list[list[Any]]:
        return [column.to_pylist() for column in self.table.columns]

    @cached_property
    def _thumbnails(self) -> Ragged:
        return Ragged(self.reader, "thumbnails")

    @cached_property
    def _features(self) -> Ragged:
        return Ragged(self.reader, "features")


def rows_to_mask(rows: Rows, keyframes: int) -> Bools:
    mask = np.zeros(keyframes, np.bool_)
    for start, stop in rows:
        mask[start:stop] = True
    return mask


def mask_to_rows(mask: Bools) -> Rows:
    rows: Rows = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()
    return rows
