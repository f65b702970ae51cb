"""Batches: some keyframes of an index, as the jobs of an analysis receive them."""

from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import Literal

import numpy as np

from framesift.pipeline.store.analyses import Block, Matrix, Model, find, gather, read_model
from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import Piece, SegmentEntry
from framesift.pipeline.store.pieces import PieceReader
from framesift.pipeline.store.segment import Segment
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.arrays import Floats, Int64s, UInt16s

Over = Literal["words", "pyramids", "topics", "pixels"]

# The analysis that stores each kind of vector, in a field of the same name.
HOLDERS: dict[str, str | None] = {
    "words": "encoding",
    "pyramids": "encoding",
    "topics": "topics",
    "pixels": None,
}


@dataclass(frozen=True)
class Batch:
    """Some live keyframes of one segment. It is small, so it may travel to a worker; use it there."""

    folder: Folder
    entry: SegmentEntry
    numbers: UInt16s  # in the segment, ascending
    upstream: Piece | None  # the model of the analysis that this one needs
    blocks: list[Piece]  # those of that analysis that hold these keyframes

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def segment(self) -> Segment:
        """For `postings`, `row` and the like."""
        return Segment(self.folder, self.entry)

    @property
    def keys(self) -> Int64s:
        return self.segment.keys[self.numbers]

    @property
    def upstream_model(self) -> Model:
        assert self.upstream
        return read_model(PieceReader(self.folder, self.upstream))

    def thumbnails(self) -> list[bytes]:
        return [self.segment.thumbnail(number) for number in self.numbers.tolist()]

    def vectors(self, over: str) -> Matrix:
        """A row for each keyframe: its pixels, or a field of the analysis that this one needs."""
        if over == "pixels":
            return np.array([_pixels(thumbnail) for thumbnail in self.thumbnails()])
        return gather([Block(self.folder, piece) for piece in self.blocks], over, self.keys)


def _pixels(thumbnail: bytes) -> Floats:
    from PIL import Image

    from framesift.tasks.encoding.pictures import SMALL_SIZE, small_pixels

    image = Image.open(BytesIO(thumbnail))
    image.draft("L", SMALL_SIZE)
    return np.asarray(small_pixels(np.asarray(image.convert("L"))) / np.float32(255), np.float32)


class Keyframes:
    """The live keyframes of an index, cut into batches that don't depend on the number of workers."""

    def __init__(self, snapshot: Snapshot, needs: str | None) -> None:
        self.snapshot = snapshot
        self._upstream = snapshot.analysis(needs) if needs else None

    def __len__(self) -> int:
        return self.snapshot.keyframe_count

    def batches(self, size: int, chosen: Int64s | None = None) -> list[Batch]:
        """All keyframes or the `chosen` (ascending), in order, at most `size` a batch."""
        snapshot, upstream = self.snapshot, self._upstream
        chosen = snapshot.live if chosen is None else chosen
        batches, model = [], upstream.entry.model if upstream else None
        parts = np.split(chosen, chosen.searchsorted(snapshot.firsts[1:-1]))
        for segment, first, own in zip(snapshot.segments, snapshot.firsts, parts, strict=False):
            for part in np.array_split(own, -(-len(own) // size)) if len(own) else ():
                blocks = (
                    [upstream.entry.blocks[at] for at in np.unique(self._holders[part])] if upstream else []
                )
                numbers = (part - first).astype(np.uint16)
                batches.append(Batch(snapshot.folder, segment.entry, numbers, model, blocks))
        return batches

    def sample(self, count: int, size: int, seed: int = 0) -> list[Batch]:
        """A random `count` of the keyframes, or all. The choice doesn't depend on how segments are cut."""
        live = self.snapshot.live
        by_key = live[np.argsort(self.snapshot.keys[live])]
        return self.batches(size, np.sort(np.random.default_rng(seed).permutation(by_key)[:count]))

    @cached_property
    def _holders(self) -> Int64s:
        """For each keyframe, the block of the upstream analysis that holds its row."""
        assert self._upstream
        keys = [block.keys for block in self._upstream.blocks]
        stored = np.concatenate(keys)
        places = find(stored, self.snapshot.keys, np.argsort(stored))
        return np.cumsum([len(own) for own in keys]).searchsorted(places, side="right")
