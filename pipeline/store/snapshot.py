"""One published state of an index, as readers see it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import numpy as np
import pyarrow as pa

from framesift.pipeline.locations import Location, in_parallel
from framesift.pipeline.store.analyses import Analysis, Matrix, gather
from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import Manifest, with_manifest
from framesift.pipeline.store.pieces import PieceReader
from framesift.pipeline.store.places import folder_at
from framesift.pipeline.store.segment import Segment
from framesift.pipeline.store.sources import (
    Source,
    SourceNames,
    faulty_sources,
    read_source_table,
    source_rows,
)
from framesift.pipeline.store.words import read_frequencies, read_vocabulary
from framesift.tasks.arrays import Bools, Int64s, UInt32s
from framesift.tasks.errors import FramesiftError
from framesift.tasks.retrieval.postings import Postings
from framesift.tasks.vocabulary.tree import Vocabulary

_COMMANDS = {"encoding": "encode", "embedding": "embed", "clusters": "cluster", "labels": "classify"}


@dataclass(frozen=True)
class Keyframe:
    """Where a keyframe comes from."""

    source: str
    page: int | None  # from 1; None unless the source has several
    time: float | None  # None for stills, like the next two
    start: float | None  # of its whole shot
    end: float | None
    width: int
    height: int
    columns: dict[str, str] = field(hash=False)  # the source's row in its catalogue


class Snapshot:
    """It keeps answering, unchanged, through any later write. Files are mapped now and read on first use.

    At a URL, that holds for the files that it has fetched; one that a writer has deleted since is an error.
    """

    def __init__(self, folder: Folder, manifest: Manifest) -> None:
        self.folder, self.manifest, self.settings = folder, manifest, manifest.basis.settings
        self.keyframe_count = manifest.counts["keyframes"]
        self.segments = [Segment(folder, entry) for entry in manifest.segments]
        self._vocabulary = PieceReader(folder, manifest.basis.vocabulary)
        self._frequencies = PieceReader(folder, manifest.frequencies)
        self._sources = PieceReader(folder, manifest.sources)
        self.analyses = {name: Analysis(folder, entry) for name, entry in manifest.analyses.items()}
        # Keyframes are numbered through all segments, removed ones included.
        self.firsts = list(accumulate((entry.keyframes for entry in manifest.segments), initial=0))

    @classmethod
    def open(cls, location: Location) -> "Snapshot":
        folder = folder_at(location)

        def opened(manifest: Manifest) -> "Snapshot":
            folder.keep_only(piece.name for piece in manifest.pieces)
            return cls(folder, manifest)

        return with_manifest(folder, opened)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return read_vocabulary(self._vocabulary)

    @cached_property
    def document_frequencies(self) -> UInt32s:
        """For each word, the number of live keyframes that hold it."""
        return read_frequencies(self._frequencies)

    @cached_property
    def postings(self) -> list[Postings]:
        return [segment.postings for segment in self._fetched("postings")]

    @cached_property
    def groups(self) -> Int64s:
        """For the keyframes of all segments, a number that is equal only within one shot."""
        sources = np.concatenate(
            [np.empty(0, np.int64), *(own.source_ids for own in self._fetched("keyframes"))]
        )
        starts = np.concatenate([np.empty(0), *(segment.shot_starts for segment in self.segments)])
        order = np.lexsort((starts, sources))
        sources, starts = sources[order], starts[order]
        groups = np.zeros(len(order), np.int64)
        groups[order[1:]] = np.cumsum((sources[1:] != sources[:-1]) | (starts[1:] != starts[:-1]))
        return groups

    @cached_property
    def keys(self) -> Int64s:
        """Each keyframe's lasting name. Its number changes when the index does."""
        return np.concatenate([np.empty(0, np.int64), *(own.keys for own in self._fetched("keyframes"))])

    @cached_property
    def live(self) -> Int64s:
        """The numbers of the keyframes that have not been removed, ascending."""
        return np.flatnonzero(np.concatenate([np.empty(0, bool), *self.where(())]))

    def locate(self, keyframe: int) -> tuple[Segment, int]:
        """A keyframe's segment, and its number there."""
        at = bisect_right(self.firsts, keyframe) - 1
        return self.segments[at], int(keyframe) - self.firsts[at]

    def analysis(self, name: str) -> Analysis:
        if name not in self.analyses:
            raise FramesiftError(f"The index has no {name} yet. Run `framesift {_COMMANDS.get(name, name)}`.")
        return self.analyses[name]

    def rows(self, analysis: str, field: str, keyframes: Int64s | None = None) -> Matrix:
        """A field of an analysis, with a row for each of `keyframes`: distinct live ones, by default all."""
        keys = self.keys[self.live if keyframes is None else keyframes]
        return gather(self.analysis(analysis).blocks, field, keys)

    def summary(self) -> dict[str, int]:
        return self.manifest.summary()

    def sources(self) -> list[Source]:
        return source_rows(self.source_table)

    def errors(self) -> list[dict[str, str]]:
        """List the sources that are not wholly indexed: failed, then partial, then skipped."""
        rows = sorted(faulty_sources(self.source_table), key=lambda row: (row.status, row.path))
        return [{"source": row.path, "status": row.status, "reason": row.reason} for row in rows]

    def keyframe(self, segment: Segment, keyframe: int) -> Keyframe:
        """Describe a live keyframe of one of `segments`."""
        row = segment.row(keyframe)
        path, columns = self._names[row.source]
        return Keyframe(path, row.page, row.time, row.start, row.end, row.width, row.height, columns)

    def where(self, conditions: Sequence[str]) -> list[Bools]:
        """For each segment, mark the live keyframes whose source meets conditions such as `year>=1950`."""
        if not conditions:
            return [segment.live for segment in self.segments]
        from framesift.pipeline.store.filters import matching_sources  # loads Arrow's compute functions

        matching = np.append(matching_sources(self.source_table["columns"], conditions), False)
        return [
            segment.live & matching[self._names.ids.searchsorted(segment.source_ids)]
            for segment in self.segments
        ]

    @cached_property
    def source_table(self) -> pa.Table:
        return read_source_table(self._sources)

    def _fetched(self, start: str) -> list[Segment]:
        """The segments, with their files whose names start so at hand."""
        in_parallel(lambda segment: segment.reader.fetch(start), self.segments, self.folder.root)
        return self.segments

    @cached_property
    def _names(self) -> SourceNames:
        return SourceNames(self.source_table)
