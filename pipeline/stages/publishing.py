"""The last stage of every change: mark what is removed, count words, and write the manifest."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.stages.analyses.analysing import brought_up_to_date
from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import Basis, Manifest, Piece, SegmentEntry
from framesift.pipeline.store.pieces import PieceReader
from framesift.pipeline.store.segment import Segment, mask_to_rows
from framesift.pipeline.store.sources import Source, count_sources, write_sources
from framesift.pipeline.store.words import read_frequencies, read_vocabulary, write_frequencies
from framesift.pipeline.store.writer import Writer
from framesift.tasks.retrieval.postings import document_frequencies

_FAN_IN = 32  # terms summed in one job


class _Term(NamedTuple):
    """A segment to count, or counts already summed."""

    sign: int
    addend: SegmentEntry | Piece


def publish(
    runner: Runner, writer: Writer, basis: Basis, sources: Sequence[Source], segments: list[SegmentEntry]
) -> None:
    """Publish a state of the index."""
    folder, former = writer.folder, writer.manifest
    words = read_vocabulary(PieceReader(folder, basis.vocabulary)).words
    names = {entry.piece.name for entry in segments}
    if former and any(entry.piece.name in names for entry in former.segments):
        frequencies = _count_words(runner, folder, words, former.frequencies, former.segments, segments)
    else:
        frequencies = _count_words(runner, folder, words, None, [], segments)
    table = write_sources(folder, sources)
    counts, analyses = count_sources(sources, words), former.analyses if former else {}
    manifest = Manifest(basis, frequencies, table, segments, counts, analyses)
    manifest = brought_up_to_date(runner, folder, manifest)
    with runner.showing(Stage("Publishing", "segments"), 0) as advance:
        writer.publish(manifest)
        advance(len(segments))


def without_sources(
    folder: Folder, entries: Sequence[SegmentEntry], ids: Collection[int]
) -> list[SegmentEntry]:
    """Mark the keyframes of some sources as removed. A segment with none left is dropped."""
    if not ids:
        return list(entries)
    removed = np.array(sorted(ids), np.int64)
    marked = []
    for entry in entries:
        segment = Segment(folder, entry)
        nearest = removed[np.minimum(removed.searchsorted(segment.source_ids), len(removed) - 1)]
        marked.append(entry._replace(removed=mask_to_rows(~segment.live | (nearest == segment.source_ids))))
    return [entry for entry in marked if entry.live_keyframes]


def _count_words(
    runner: Runner,
    folder: Folder,
    words: int,
    frequencies: Piece | None,
    before: Sequence[SegmentEntry],
    after: Sequence[SegmentEntry],
) -> Piece:
    """Update the `frequencies` of `before` to those of `after`, reading only the segments that differ."""
    terms = [_Term(1, frequencies)] if frequencies else []
    for sign, these, others in ((1, after, before), (-1, before, after)):
        unchanged = {entry.piece.name: entry.removed for entry in others}
        terms += [_Term(sign, entry) for entry in these if unchanged.get(entry.piece.name) != entry.removed]
    while True:
        jobs = [terms[start : start + _FAN_IN] for start in range(0, len(terms) or 1, _FAN_IN)]
        sums = runner.chores(partial(_sum, folder, words), jobs)
        if len(sums) == 1:
            return sums[0]
        terms = [_Term(1, piece) for piece in sums]


def _sum(folder: Folder, words: int, terms: Sequence[_Term]) -> Piece:
    total = np.zeros(words, np.uint32)  # a partial sum may wrap below zero, and the whole wraps back
    for sign, addend in terms:
        if isinstance(addend, Piece):
            counts = read_frequencies(PieceReader(folder, addend))
        else:
            segment = Segment(folder, addend)
            if sign < 0:
                segment.reader.check()
            counts = document_frequencies(segment.postings, words, segment.live)
        total = total + counts if sign > 0 else total - counts
    return write_frequencies(folder, total)
