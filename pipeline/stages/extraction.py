"""One shard, inside a sandbox: from pixels to a segment.

This module loads Numba and the decoders, so the driver never imports it.
"""

import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from typing import BinaryIO, NamedTuple

import numpy as np

from framesift.pipeline.cluster.watch import watch
from framesift.pipeline.locations import split
from framesift.pipeline.stages.opening import fetch_ahead, opened
from framesift.pipeline.stages.outcomes import Outcome
from framesift.pipeline.stages.planning import Unit
from framesift.pipeline.stages.shards import Item, Recipe, failure
from framesift.pipeline.store.folder import WORK
from framesift.pipeline.store.pieces import PieceReader
from framesift.pipeline.store.segment import KeyframeRow, Segment, StoredKeyframe, write_segment
from framesift.pipeline.store.words import read_vocabulary
from framesift.pipeline.store.work import write_receipt
from framesift.tasks.arrays import UInt8s
from framesift.tasks.errors import UnreadableSourceError
from framesift.tasks.media.kinds import may_be_video
from framesift.tasks.media.probe import Media, probe
from framesift.tasks.media.stills import read_pages
from framesift.tasks.media.thumbnails import encode_thumbnail
from framesift.tasks.picture import Picture
from framesift.tasks.retrieval.inversion import invert
from framesift.tasks.retrieval.keyframe import Described, describe
from framesift.tasks.retrieval.postings import MAX_KEYFRAMES, Postings, merge
from framesift.tasks.retrieval.stability import stable

_HELD = 256  # keyframes in a segment of the work folder, unless one unit gives more
_BATCH = 1 << 16  # descriptors that wait to be quantised
_AHEAD_COST = 8  # that of a still of 32 MB, the largest that is fetched ahead
_UNIT_KEYFRAMES = MAX_KEYFRAMES - _HELD


def extract(recipe: Recipe, items: Sequence[Item]) -> list[Outcome]:
    """Read `items` into a segment of the work folder, or into several if they have many pages."""
    outcomes, draft = [], _Draft(recipe)
    small = [
        None if sampled or unit.cost > _AHEAD_COST or may_be_video(unit.path) else unit.path
        for unit, sampled in items
    ]
    for item, fetched in zip(items, fetch_ahead(small), strict=True):
        if len(draft.keyframes) >= _HELD:
            outcomes += draft.write()
            draft = _Draft(recipe)
        draft.take(item, fetched)
    return outcomes + draft.write()


class _Frame(NamedTuple):
    picture: Picture
    page: int | None
    time: float | None = None
    neighbours: Sequence[UInt8s] = ()


class _Draft:
    """A segment in the making. Without a vocabulary it keeps descriptors in place of postings."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._vocabulary = recipe.vocabulary and read_vocabulary(
            PieceReader(recipe.folder, recipe.vocabulary)
        )
        self.keyframes: list[StoredKeyframe] = []
        self._outcomes: list[Outcome] = []
        self._described: list[Described] = []
        self._waiting = 0  # features in `_described`
        self._postings: list[tuple[Postings, int]] = []
        self._sample: Segment | None = None  # only the latest stays mapped

    def take(self, item: Item, fetched: Future[bytes] | None) -> None:
        first = len(self.keyframes)
        outcome = self._reuse(item.sampled) if item.sampled else self._decode(item, fetched)
        own = self.keyframes[first:]
        features = sum(keyframe.row.features for keyframe in own)
        look = zlib.crc32(b"".join(keyframe.thumbnail for keyframe in own))
        self._outcomes.append(outcome._replace(first=first, keyframes=len(own), features=features, look=look))

    def write(self) -> list[Outcome]:
        self._invert()
        postings = None
        if self._postings:
            parts, counts = zip(*self._postings, strict=True)
            postings = parts[0] if len(parts) == 1 else merge(parts, [np.ones(n, np.bool_) for n in counts])
        folder = self._recipe.folder
        entry = write_segment(folder, WORK, self.keyframes, postings)
        contents = [entry.keyframes, entry.features, [outcome.to_json() for outcome in self._outcomes]]
        write_receipt(folder, entry.piece, self._recipe.name, contents)
        return [outcome._replace(segment=entry) for outcome in self._outcomes]

    def _reuse(self, sampled: Outcome) -> Outcome:
        assert sampled.segment
        for number in range(sampled.first, sampled.first + sampled.keyframes):
            if not self._sample or self._sample.entry != sampled.segment:
                self._sample = Segment(self._recipe.folder, sampled.segment)
            row, thumbnail, described = self._sample.stored(number)
            self._add(row, thumbnail, Described(**described))
        return sampled

    def _decode(self, item: Item, fetched: Future[bytes] | None) -> Outcome:
        unit, first = item.unit, len(self.keyframes)
        outcome = Outcome(unit.source, unit.start)
        try:
            with opened(unit.path, item, fetched) as file:
                # To measure an MPEG stream is to read all of it, which each of its ranges must not repeat.
                media = Media("video") if unit.measured else probe(file, split(unit.path)[1])
                if media.kind == "other":
                    return outcome._replace(status="skipped", reason=media.reason)
                if media.kind == "video":
                    return self._decode_video(file, unit)
                pages = read_pages(file, self._recipe.settings.features.pixels)
                whole = self._describe(unit, (_Frame(picture, page) for page, picture in enumerate(pages, 1)))
        except UnreadableSourceError as error:
            rows = [keyframe.row for keyframe in self.keyframes[first:]]
            return failure(unit, str(error), settled=False, last=rows[-1] if rows else None)
        if len(self.keyframes) == first + 1:
            only = self.keyframes[first]
            self.keyframes[first] = only._replace(row=only.row._replace(page=None))
        return outcome._replace(whole=whole)

    def _decode_video(self, file: BinaryIO, unit: Unit) -> Outcome:
        from framesift.tasks.media.scan import scan_video  # loads FFmpeg

        settings = self._recipe.settings
        scan = scan_video(
            file, settings.features.pixels, unit.start, unit.stop, neighbours=settings.stability
        )
        whole = self._describe(
            unit, (_Frame(found.picture, None, found.time, found.neighbours) for found in scan)
        )
        return Outcome(unit.source, unit.start, whole=whole, part=scan.part)

    def _describe(self, unit: Unit, frames: Iterator[_Frame]) -> bool:
        """Add a unit's keyframes, and say whether there was room for all."""
        for count, (picture, page, time, neighbours) in enumerate(frames):
            if count == _HELD and self._vocabulary is None:
                return False
            if count == _UNIT_KEYFRAMES:
                raise UnreadableSourceError(f"has no duration, and more than {count:,} keyframes")
            described = stable(describe(picture, self._recipe.settings.features), picture, neighbours)
            size = picture.width, picture.height
            row = KeyframeRow(unit.source, page, time, None, None, *size, len(described.descriptors))
            self._add(row, encode_thumbnail(picture), described)
            watch.step()
        return True

    def _add(self, row: KeyframeRow, thumbnail: bytes, described: Described) -> None:
        kept = self._vocabulary is None or self._recipe.settings.keep_descriptors
        self.keyframes.append(StoredKeyframe(row, thumbnail, described._asdict() if kept else {}))
        self._described.append(described)
        self._waiting += row.features
        # Each batch lays the vocabulary out anew, so a large one needs large batches.
        if self._vocabulary is not None and self._waiting >= max(_BATCH, self._vocabulary.words):
            self._invert()

    def _invert(self) -> None:
        if self._vocabulary is not None and self._described:
            self._postings.append((invert(self._described, self._vocabulary), len(self._described)))
        self._described, self._waiting = [], 0
        if not self._recipe.folder.remote:
            self._sample = None  # mapping it again lets go of the pages that were read
