"""The jobs of `duplicates`. Each reads segments, writes nothing, and returns a few bytes a keyframe."""

import hashlib
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import SegmentEntry
from framesift.pipeline.store.segment import Segment
from framesift.tasks.arrays import Int32s, Int64s
from framesift.tasks.copies.links import Link

if TYPE_CHECKING:
    from framesift.tasks.copies.join import Candidates
    from framesift.tasks.copies.verdict import Exhibit

_TURN_OF_RANK = np.repeat([0, 1, 2, 0], [4, 4, 8, 1])  # when a shortlist's places, and its hub, are verified
TURNS = 3
_HELD = 128  # keyframes that a job keeps unpacked

PRINT = np.dtype(
    [
        ("hash", np.int64),  # of size, thumbnail and features; 0 for a keyframe that takes no part
        ("gist", np.uint64),  # 0 for video, and for a picture of one colour
        ("features", np.int32),
    ]
)
Prints = np.ndarray


class Part(NamedTuple):
    """A segment of either index. Keyframes are numbered through the segments of both."""

    folder: Folder
    entry: SegmentEntry
    side: int  # 0 for the index, and 1 for the one that it is checked against
    first: int  # the number of its first keyframe


class Checks(NamedTuple):
    """Pairs of keyframes to verify, and the parts that hold them."""

    pairs: Int64s
    parts: Sequence[Part]


def fingerprints(part: Part) -> Prints:
    """Those of a part's keyframes. Blank pages and frames, which are everywhere, take no part."""
    from framesift.tasks.copies.look import Look

    segment = Segment(part.folder, part.entry)
    segment.reader.check()  # people delete files on this advice, so it must not rest on damaged data
    postings, prints = segment.postings, np.zeros(part.entry.keyframes, PRINT)
    sums = np.zeros(len(prints), np.uint64)
    np.add.at(sums, postings.keyframes, postings.signatures[:, 0])
    for number in np.flatnonzero(segment.live).tolist():
        row, thumbnail = segment.row(number), segment.thumbnail(number)
        if row.features or (row.page is None and row.time is None):
            held = f"{row.width} {row.height} {sums[number]}".encode() + thumbnail
            digest = int.from_bytes(hashlib.blake2b(held, digest_size=8).digest(), signed=True)
            gist = Look(thumbnail, row.width, row.height).gist if row.time is None else 0
            prints[number] = digest, gist, row.features
    return prints


def shortlist(job: tuple[Part, Sequence[Part]]) -> Int32s:
    """Rows of (keyframe, candidate, turn): the likely copies of a part's keyframes among other parts."""
    from framesift.tasks.copies.join import Shortlists
    from framesift.tasks.copies.probes import choose_probes

    part, others = job
    segment = Segment(part.folder, part.entry)
    shortlists = Shortlists(choose_probes(segment.postings, segment.live), _candidates(part, segment))
    for other in others:
        segment = Segment(other.folder, other.entry)
        shortlists.join(segment.postings, _candidates(other, segment))
    found = np.column_stack([shortlists.ranked(), shortlists.hubs])
    rows, ranks = np.nonzero(found["score"])
    turns = _TURN_OF_RANK[ranks]
    return np.column_stack([part.first + rows, found["keyframe"][rows, ranks], turns]).astype(np.int32)


def verify(roles: bool, checks: Checks) -> list[Link]:
    """The links of those pairs that are copies."""
    from framesift.tasks.copies.alignment import features_of
    from framesift.tasks.copies.look import Look
    from framesift.tasks.copies.verdict import Exhibit, judge

    firsts = np.array([part.first for part in checks.parts])

    @cache
    def opened(at: int) -> Segment:
        return Segment(checks.parts[at].folder, checks.parts[at].entry)

    @lru_cache(_HELD)
    def exhibit(keyframe: int) -> "Exhibit":
        at = int(firsts.searchsorted(keyframe, side="right")) - 1
        segment, number = opened(at), keyframe - checks.parts[at].first
        row = segment.row(number)
        look = Look(segment.thumbnail(number), row.width, row.height)
        return Exhibit(
            keyframe, features_of(segment.postings, number), look, None if row.time is None else row.source
        )

    return list(filter(None, (judge(exhibit(a), exhibit(b), roles) for a, b in checks.pairs.tolist())))


def _candidates(part: Part, segment: Segment) -> "Candidates":
    from framesift.tasks.copies.join import CANDIDATE

    rows = [segment.row(number) for number in range(part.entry.keyframes)]
    candidates = np.zeros(len(rows), CANDIDATE)
    candidates["keyframe"] = np.where(segment.live, part.first + np.arange(len(rows)), -1)
    candidates["shot"] = [hash((part.side, row.source, row.page or 0, row.start or 0)) for row in rows]
    pixels = np.array([min(row.width * row.height, 1 << 30) for row in rows])
    candidates["standing"] = pixels << 32 | segment.keys & 0xFFFFFFFF
    return candidates
