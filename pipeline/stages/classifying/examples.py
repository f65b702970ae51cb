"""Pictures with labels, from files or from an index, and work on them across the cluster."""

import logging
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.retries import Culprit
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import split
from framesift.pipeline.stages.opening import opened
from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import SegmentEntry
from framesift.pipeline.store.segment import Segment
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.arrays import Int64s, UInt8s, evenly
from framesift.tasks.errors import FramesiftError, UnreadableSourceError

Result = TypeVar("Result")

_LEAST_SHARD, _MOST_SHARD = 32, 256  # pictures
_FEW_BYTES = 32 << 20  # a shard's pictures of this size are done before a cluster would have started


class Example(NamedTuple):
    """A still, one of its pages once it is read, or a keyframe of an index."""

    source: str
    label: str | None
    page: int | None = None
    time: float | None = None
    keyframe: int = -1  # its number, in an index


class Described(NamedTuple, Generic[Result]):
    """One entry for each picture that could be read."""

    results: list[Result]
    labels: Int64s  # places in `Examples.classes`; -1 without a label
    examples: list[Example]


class _Unread(NamedTuple):
    reason: str


@dataclass
class Examples:
    """The training or the test pictures."""

    runner: Runner
    examples: Sequence[Example]
    snapshot: Snapshot | None = None  # the index that holds them
    unread: dict[str, str] = field(default_factory=dict)  # why sources were left out; it grows as they fail
    size: int = 0  # bytes of the files that have to be decoded

    @cached_property
    def classes(self) -> list[str]:
        return sorted({example.label for example in self.examples if example.label is not None})

    def describe(
        self, function: Callable[[UInt8s], Result], stage: str, most: int | None = None
    ) -> Described[Result]:
        """Run a picklable function on each grey picture, or on about `most`, taken evenly by class."""
        return self.describe_batches(partial(_each, function), stage, most)

    def describe_batches(
        self, function: Callable[[Sequence[UInt8s]], Sequence[Result]], stage: str, most: int | None = None
    ) -> Described[Result]:
        """As `describe`, for a function that takes several pictures and gives a result for each."""
        chosen = [example for example in self.examples if example.source not in self.unread]
        pages = None if most is None else -(-most // max(len(chosen), 1))  # of each file
        if most is not None:
            chosen = [chosen[at] for at in evenly(np.array([own.label or "" for own in chosen]), most)]
        size = _MOST_SHARD
        if len(chosen) > _MOST_SHARD or self.size > _FEW_BYTES:
            least = max(1, min(_LEAST_SHARD, _FEW_BYTES * len(self.examples) // (4 * self.size + 1)))
            size = min(max(-(-len(chosen) // (4 * self.runner.workers)), least), _MOST_SHARD)
        shards = [chosen[start : start + size] for start in range(0, len(chosen), size)]
        held = self.snapshot
        index = _Index(held.folder, held.manifest.segments, held.firsts) if held else None
        outcomes = self.runner.map_shards(
            partial(_describe, function, index, pages), shards, Stage(stage, "pictures")
        )
        results, examples = [], []
        for outcome in outcomes:
            for example, result in (
                [(outcome.item, _Unread(outcome.reason))] if isinstance(outcome, Culprit) else outcome
            ):
                if isinstance(result, _Unread):
                    self.leave_out(example.source, result.reason)
                else:
                    results.append(result)
                    examples.append(example)
        if not results:
            raise FramesiftError("None of the pictures could be read.")
        places = {label: place for place, label in enumerate(self.classes)}
        labels = [-1 if example.label is None else places[example.label] for example in examples]
        return Described(results, np.array(labels, np.int64), examples)

    def leave_out(self, source: str, reason: str) -> None:
        self.unread[source] = reason
        logging.getLogger("framesift").warning("Left out %s: %s", source, reason)


def _each(function: Callable[[UInt8s], Result], pictures: Sequence[UInt8s]) -> list[Result]:
    return list(map(function, pictures))


class _Index(NamedTuple):
    folder: Folder
    segments: list[SegmentEntry]
    firsts: list[int]


Read = tuple[Example, UInt8s | _Unread]


def _describe(
    function: Callable[[Sequence[UInt8s]], Sequence[Result]],
    index: _Index | None,
    pages: int | None,
    shard: Sequence[Example],
) -> list[tuple[Example, Result | _Unread]]:
    pictures = _thumbnails(index, shard) if index else _pages(shard, pages)
    described: list[tuple[Example, Result | _Unread]] = []
    while batch := list(islice(pictures, _MOST_SHARD)):  # a file may have thousands of pages
        readable = [grey for _, grey in batch if not isinstance(grey, _Unread)]
        results = iter(function(readable) if readable else [])
        described += [(own, grey if isinstance(grey, _Unread) else next(results)) for own, grey in batch]
    return described


def _thumbnails(index: _Index, shard: Sequence[Example]) -> Iterator[Read]:
    from framesift.tasks.encoding.pictures import decode_thumbnail

    segment = cache(lambda number: Segment(index.folder, index.segments[number]))
    for example in shard:
        at = bisect_right(index.firsts, example.keyframe) - 1
        yield example, decode_thumbnail(segment(at).thumbnail(example.keyframe - index.firsts[at]))


def _pages(shard: Sequence[Example], most: int | None) -> Iterator[Read]:
    from framesift.tasks.encoding.pictures import read_as_thumbnails

    for example in shard:
        try:
            with opened(example.source, example) as file:
                pages = read_as_thumbnails(file, split(example.source)[1], most)
        except UnreadableSourceError as error:
            yield example, _Unread(str(error))
        else:
            yield from ((example._replace(page=page), grey) for page, grey in pages.items())
