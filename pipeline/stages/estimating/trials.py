"""Small trials of a build's steps, timed inside a sandbox. What they write goes to a temporary folder.

This module loads Numba and the decoders, so the driver never imports it.
"""

import math
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from itertools import groupby
from typing import TypeVar

import numpy as np

from framesift.pipeline.settings import Settings
from framesift.pipeline.stages.estimating.forecast import Draw, Rates, Sample, Tally, total
from framesift.pipeline.stages.extraction import extract
from framesift.pipeline.stages.shards import Item, Recipe, prepare
from framesift.pipeline.store.folder import WORK, Folder
from framesift.pipeline.store.places import folder_at
from framesift.pipeline.store.segment import KeyframeRow, Segment, StoredKeyframe, write_segment
from framesift.pipeline.store.words import write_vocabulary
from framesift.tasks.features.layout import DIMENSIONS
from framesift.tasks.media.boundaries import REACH
from framesift.tasks.retrieval.inversion import invert
from framesift.tasks.retrieval.keyframe import Described
from framesift.tasks.retrieval.postings import document_frequencies, merge
from framesift.tasks.vocabulary import training

Result = TypeVar("Result")

_KEYFRAMES, _FEATURES = 64, 1000  # of the shard that is made up for timing, at most
_LONGEST_START = 4.0  # seconds; a longer one compiled the kernels, which a build then need not do


def try_reading(settings: Settings, sample: Sample, items: Sequence[Item]) -> Tally:
    """Decode and describe units, and give what all those that they stand for would."""
    _start(settings)
    alike = groupby(items, lambda item: (sample[item.unit], item.unit.start, item.unit.stop))
    return total(_try_alike(settings, drawn, list(own)) for (drawn, _, _), own in alike)


def _try_alike(settings: Settings, drawn: Draw, items: Sequence[Item]) -> Tally:
    first, (weight, duration) = items[0].unit, drawn
    with _scratch() as folder:
        recipe = Recipe(folder, settings, None)
        if duration:
            import_module("framesift.tasks.media.scan")
            # A short range decodes relatively more beyond its ends, and decoding is about half the work.
            stop = min(first.stop, duration)
            decoded = min(stop + REACH, duration) - max(first.start - REACH, 0)
            overlap = math.sqrt(decoded / (stop - first.start))
        else:
            extract(recipe, items[:1])  # loads the decoder
            overlap = 1.0
        outcomes, seconds = _timed(lambda: extract(recipe, items))
        entries = {outcome.segment.piece.name: outcome.segment for outcome in outcomes if outcome.segment}
        segments = [Segment(folder, entry) for entry in entries.values()]
        thumbnails = sum(len(own.thumbnail(n)) for own in segments for n in range(own.entry.keyframes))
    return Tally(
        weight * seconds / overlap,
        weight * sum(outcome.keyframes for outcome in outcomes),
        weight * sum(outcome.features for outcome in outcomes),
        weight * thumbnails,
    )


def try_indexing(settings: Settings, words: int, descriptors: int) -> Rates:
    """Time the steps whose cost follows from counts alone, on random features and a full-size vocabulary."""
    start, random = _start(settings), np.random.default_rng(0)
    keyframes = min(descriptors // _FEATURES + 1, _KEYFRAMES)
    rows = random.integers(0, 80, (keyframes * _FEATURES, DIMENSIONS), np.uint8)
    branches = rows[: training.branch_count(words)]
    _, grouping = _timed(lambda: training.group_by_branch(rows, branches))
    own, count = rows[: max(descriptors // len(branches), 1)], max(words // 2 // len(branches), 1)
    leaves, clustering = _timed(lambda: training.train_leaves(own, count))
    batches = training.BRANCH_ROUNDS * min(descriptors, training.BATCH_PER_BRANCH * len(branches))
    vocabulary = training.assemble(branches, [leaves] * len(branches))
    places = random.random((_FEATURES, 2), np.float32)
    lengths = np.ascontiguousarray(places[:, 0]) + 0.01
    shard = [Described(places, lengths, lengths, part) for part in np.split(rows, keyframes)]
    stored = [StoredKeyframe(KeyframeRow(0, None, None, None, None, 1, 1, _FEATURES), b"-", {})] * keyframes
    with _scratch() as folder:

        def index() -> Segment:
            work = Segment(folder, write_segment(folder, WORK, stored, invert(shard, vocabulary)))
            work.reader.check()
            merged = merge([work.postings], [work.live])
            document_frequencies(merged, words + 2 * len(branches), work.live)
            return Segment(folder, write_segment(folder, "segments", stored, merged))

        segment, indexing = _timed(index)
        postings = segment.postings
        directory = postings.words.nbytes + postings.offsets.nbytes
        return Rates(
            start=start,
            training=(descriptors + batches) * grouping / len(rows) + len(branches) * clustering,
            seconds_a_feature=indexing / len(rows),
            bytes_a_feature=(sum(array.nbytes for array in postings) - directory) / len(rows),
            bytes_a_word=directory / len(postings.words),
            bytes_a_descriptor=sum(array.nbytes for array in shard[0]) / _FEATURES,
            vocabulary_bytes=write_vocabulary(folder, vocabulary).size,
        )


@cache
def _start(settings: Settings) -> float:
    """Load what any shard needs, and give the CPU time that starting has taken."""
    prepare(settings)
    with _scratch() as folder:
        extract(Recipe(folder, settings, None), [])
    return min(time.process_time(), _LONGEST_START)


@contextmanager
def _scratch() -> Iterator[Folder]:
    with tempfile.TemporaryDirectory(prefix="framesift-") as path:
        yield folder_at(path)


def _timed(step: Callable[[], Result]) -> tuple[Result, float]:
    start = time.process_time()
    return step(), time.process_time() - start
