"""Merge small segments into few, leaving out the keyframes that were removed."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.stages.outcomes import Outcome
from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import SegmentEntry
from framesift.pipeline.store.segment import (
    Segment,
    StoredKeyframe,
    mask_to_rows,
    rows_to_mask,
    write_segment,
)
from framesift.tasks.media.shots import Shot
from framesift.tasks.retrieval.postings import merge

SEGMENT_FEATURES = 2_000_000  # about 50 MB; a merge holds twice that in memory
SEGMENT_KEYFRAMES = 50_000

Shots = Mapping[int, list[Shot]]  # by source id


class Input(NamedTuple):
    """A segment to merge, with the shots of its videos if it comes straight from a shard."""

    entry: SegmentEntry
    shots: Shots


def shard_segments(outcomes: Iterable[Outcome], shots: Shots) -> list[Input]:
    """List the segments that hold `outcomes`, less any other keyframes that an earlier run left in them."""
    by_segment = defaultdict(list)
    for outcome in outcomes:
        if outcome.segment and outcome.keyframes:
            by_segment[outcome.segment.piece.name].append(outcome)
    inputs = []
    for held in by_segment.values():
        entry = held[0].segment
        assert entry
        live = rows_to_mask(
            [[outcome.first, outcome.first + outcome.keyframes] for outcome in held], entry.keyframes
        )
        videos = {outcome.source: shots[outcome.source] for outcome in held if outcome.part}
        inputs.append(Input(entry._replace(removed=mask_to_rows(~live)), videos))
    return inputs


def append(
    runner: Runner, folder: Folder, published: Sequence[SegmentEntry], new: Sequence[Input]
) -> list[SegmentEntry]:
    """Add `new` to the published segments.

    A published one is rewritten only along with at least its own size in new data. So an add costs
    in proportion to itself, and yet, as with the digits of a binary counter, few small segments remain.
    """
    groups, kept = _group(new), list(published)
    for entry in sorted(published, key=_fullness) if groups else ():
        filled = sum(_fullness(held.entry) for held in groups[-1])
        if _fullness(entry) <= min(filled, 1 - filled):
            kept.remove(entry)
            groups[-1].append(Input(entry, {}))
    return kept + _run(runner, folder, groups)


def compacted(runner: Runner, folder: Folder, published: Sequence[SegmentEntry]) -> list[SegmentEntry]:
    """Rewrite the segments that have removed keyframes, and join those that fit together."""
    groups = _group([Input(entry, {}) for entry in sorted(published, key=_fullness, reverse=True)])
    kept = [group[0].entry for group in groups if len(group) == 1 and not group[0].entry.removed]
    return kept + _run(runner, folder, [group for group in groups if group[0].entry not in kept])


def _fullness(entry: SegmentEntry) -> float:
    live = entry.live_keyframes / entry.keyframes
    return live * max(entry.features / SEGMENT_FEATURES, entry.keyframes / SEGMENT_KEYFRAMES)


def _group(inputs: Sequence[Input]) -> list[list[Input]]:
    groups: list[list[Input]] = []
    room = 0.0
    for held in inputs:
        if _fullness(held.entry) > room:
            groups.append([])
            room = 1.0
        groups[-1].append(held)
        room -= _fullness(held.entry)
    return groups


def _run(runner: Runner, folder: Folder, groups: Sequence[Sequence[Input]]) -> list[SegmentEntry]:
    if len(groups) >= 2 * runner.active:  # after so much work, the time to start sandboxes is nothing
        runner.cool_down()  # which makes room for full segments
    runner.expect(len(groups) // 4)  # a merge takes a fraction of a second
    return runner.chores(partial(_merge, folder), groups, Stage("Merging", "segments"))


def _merge(folder: Folder, inputs: Sequence[Input]) -> SegmentEntry:
    segments = [Segment(folder, entry) for entry, _ in inputs]
    keyframes = []
    for segment, (_, shots) in zip(segments, inputs, strict=True):
        segment.reader.check()  # else damage would be given a fresh checksum
        keyframes += [_in_shot(segment.stored(int(number)), shots) for number in np.flatnonzero(segment.live)]
    postings = merge([segment.postings for segment in segments], [segment.live for segment in segments])
    return write_segment(folder, "segments", keyframes, postings)


def _in_shot(keyframe: StoredKeyframe, shots: Shots) -> StoredKeyframe:
    row = keyframe.row
    if row.time is None or row.start is not None:
        return keyframe
    among = shots[row.source]
    shot = among[bisect_right(among, row.time, key=lambda shot: shot.start) - 1]
    return keyframe._replace(row=row._replace(start=shot.start, end=shot.end))
