"""The searchable sources in order of name, and each one's keyframes in order of page and time."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from framesift.pipeline.store.filters import matching_sources
from framesift.pipeline.store.pieces import numbers
from framesift.pipeline.store.snapshot import Snapshot
from framesift.pipeline.store.sources import Source, source_rows
from framesift.tasks.arrays import Doubles, Int64s

Kind = Literal["all", "videos", "stills"]


class Directory:
    """Making one sorts the index. After that, a look-up costs what it returns, whatever the index's size."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._sources = snapshot.source_table.filter(pc.field("keyframes") > 0).combine_chunks()
        self._ids = np.asarray(self._sources["id"])
        self._by_name = np.asarray(pc.sort_indices(self._sources["path"]), np.int64)
        names = {
            name for chunk in self._sources["columns"].chunks for name in chunk.keys.unique().to_pylist()
        }
        self.column_names: list[str] = sorted(names)
        self._matching = lru_cache(8)(self._match)

        # By keyframe number. What a still or a video lacks is 0.
        self.source_ids = np.concatenate([np.empty(0, np.int64), *(s.source_ids for s in snapshot.segments)])
        self.times, self._pages, self._starts, self._ends = (
            _column(snapshot, name) for name in ("time", "page", "start", "end")
        )
        live = snapshot.live
        self._ordered = live[np.lexsort((self.times[live], self._pages[live], self.source_ids[live]))]
        self._ordered_ids = self.source_ids[self._ordered]

    def sources(
        self, span: slice, name: str = "", kind: Kind = "all", where: Sequence[str] = ()
    ) -> tuple[int, list[Source]]:
        """Count the sources of a `kind` whose path holds `name` and that meet `where`, and give a `span`."""
        rows = self._matching(name, kind, tuple(where)) if name or kind != "all" or where else self._by_name
        return len(rows), source_rows(self._sources.take(rows[span]))

    def source(self, source_id: int) -> Source | None:
        row = int(self._ids.searchsorted(source_id))
        return next(
            (found for found in source_rows(self._sources.slice(row, 1)) if found.id == source_id), None
        )

    def keyframes(self, source_id: int) -> Int64s:
        first, beyond = self._ordered_ids.searchsorted([source_id, source_id + 1])
        return self._ordered[first:beyond]

    def duration(self, source_id: int) -> float | None:
        """Where a video's last shot ends; None for a still."""
        return float(self._ends[self.keyframes(source_id)[-1]]) or None

    def shots(self, source_id: int) -> Int64s:
        """The middle keyframe of each shot or page."""
        keyframes = self.keyframes(source_id)
        _, firsts, counts = np.unique(
            self._starts[keyframes] + self._pages[keyframes], return_index=True, return_counts=True
        )
        return keyframes.take(firsts + (counts - 1) // 2)

    def nearest(self, source_id: int, time: float, page: int) -> int | None:
        """The keyframe that stands for a page or a moment: the nearest of the shot that is then on screen."""
        keyframes = self.keyframes(source_id)
        keyframes = keyframes[np.maximum(self._pages[keyframes], 1) == page]
        if not len(keyframes):
            return None
        starts = self._starts[keyframes]
        shot = keyframes[starts == starts[starts <= time].max(initial=starts[0])]
        return int(shot[np.abs(self.times[shot] - time).argmin()])

    def _match(self, name: str, kind: Kind, where: tuple[str, ...]) -> Int64s:
        wanted = np.asarray(pc.match_substring(self._sources["path"], name, ignore_case=True))
        if kind != "all":
            wanted = wanted & (np.asarray(self._sources["video"]) == (kind == "videos"))
        if where:
            wanted = wanted & matching_sources(self._sources["columns"], where)
        return self._by_name.compress(wanted[self._by_name])


def _column(snapshot: Snapshot, name: str) -> Doubles:
    parts = (numbers(segment.table[name]) for segment in snapshot.segments)
    return np.asarray(np.nan_to_num(np.concatenate([np.empty(0), *parts])))
