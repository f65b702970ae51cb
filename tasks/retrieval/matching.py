"""Find the stored features that share a word with a query's features and have a signature near theirs.

A keyframe has two sides: itself, numbered 2 × its number in the index, and its mirror image, that plus 1.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from framesift.tasks.arrays import Bools, Int32s, Int64s, UInt32s, UInt64s, stable_order
from framesift.tasks.kernels.compiler import frozen, kernel, routine
from framesift.tasks.kernels.simd import bitmask, convert, count_bits, load, prefetch
from framesift.tasks.retrieval.postings import Postings
from framesift.tasks.retrieval.query import Query

MAX_DISTANCE = 48  # bits of 128
WEIGHT_OF_DISTANCE = np.exp(-((np.arange(MAX_DISTANCE + 1) / 27) ** 2)).astype(np.float32)
PLACES = 1 << 13
_AHEAD = 12  # probes whose lists are being fetched
_STRIDE = 16  # words that are passed over at once

MATCH = np.dtype(
    [
        ("side", np.int32),
        ("feature", np.int32),  # of the query
        ("weight", np.float32),  # by the distance of the signatures
        ("vote", np.float32),  # the weight, less what other matches of the same features share
        ("x", np.uint16),  # this and the following are the stored feature's, packed
        ("y", np.uint16),
        ("smallness", np.uint8),
        ("angle", np.uint8),
    ],
    align=True,
)
Match = Any  # one record
Matches = np.ndarray


class Sides(NamedTuple):
    """The matches of side s are matches[starts[s]:starts[s + 1]]."""

    matches: Matches
    starts: Int64s


class _Probes(NamedTuple):
    """Each word of each feature, in the order of words."""

    words: Int32s
    signatures: UInt64s
    features: Int32s
    origins: Int32s


def find_matches(
    query: Query, segments: Sequence[Postings], allowed: Sequence[Bools], skip: int = 0
) -> Matches:
    """The matches, in allowed keyframes, of all but the first `skip` features.

    Keyframes are numbered through all segments.
    """
    words = query.words.ravel()
    entries = stable_order(words)  # so that the lists are read from first to last
    entries = entries[(words[entries] >= 0) & (entries >= skip * query.words.shape[1])]
    features = (entries // query.words.shape[1]).astype(np.int32)
    probes = _Probes(
        words[entries], query.signatures.reshape(-1, 2)[entries], features, query.origins[features]
    )
    bounds = np.zeros((len(entries) + _AHEAD, 3), np.uint32)
    matches, rows, count, first = np.empty(1 << 18, MATCH), np.empty(1 << 18, np.uint32), 0, 0
    for postings, mask in zip(segments, allowed, strict=True):
        postings, done = Postings._make(frozen(np.asarray(array)) for array in postings), 0
        _find_lists(probes.words, postings.words, postings.offsets, bounds)
        while done < len(entries):
            done, found = _scan(probes, done, bounds, postings.signatures, matches[count:], rows)
            count += _complete(probes, postings, frozen(mask), first, matches[count : count + found], rows)
            if done < len(entries):
                matches = np.resize(matches.view(np.uint8), 2 * matches.nbytes).view(MATCH)
                rows = np.empty(len(matches), np.uint32)
        first += len(mask)
    return matches[:count]


def group_by_side(parts: Sequence[Matches], keyframes: int) -> Sides:
    starts = np.zeros(2 * keyframes + 1, np.int64)
    for part in parts:
        _count_sides(part, starts[1:])
    sides = Sides(np.empty(starts.sum(), MATCH), starts.cumsum())
    cursors = sides.starts.copy()
    for part in parts:
        _scatter(part, cursors, sides.matches)
    return sides


@routine
def place_of(x: int, y: int) -> int:
    """A hash of a packed position. Features that differ only in direction share it."""
    return (np.int64(x) * 40503 + np.int64(y) * 9973 >> 3) & (PLACES - 1)  # type: ignore[return-value]


@kernel
def _find_lists(wanted: Int32s, words: UInt32s, offsets: UInt32s, bounds: UInt32s) -> None:
    """For each of the ascending `wanted`, the bounds of two lists: its even word's, and the odd one's."""
    place, whole = 0, len(words) - _STRIDE
    for probe in range(len(wanted)):
        even = wanted[probe] & ~1
        while place < whole and words[place + _STRIDE - 1] < even:
            place += _STRIDE
        if place < whole:
            place += count_bits(bitmask(convert(load(words, place, _STRIDE), np.int32) < even))
        while place < len(words) and words[place] < even:
            place += 1
        odd = place + (place < len(words) and words[place] == even)
        beyond = odd + (odd < len(words) and words[odd] == even + 1)
        bounds[probe, 0], bounds[probe, 1], bounds[probe, 2] = offsets[place], offsets[odd], offsets[beyond]


@kernel
def _scan(
    probes: _Probes, start: int, bounds: UInt32s, signatures: UInt64s, matches: Matches, rows: UInt32s
) -> tuple[int, int]:
    """Begin the matches of the probes from `start` while there is room. Give the next probe, and a count."""
    count = 0
    for probe in range(start, len(probes.words)):
        # Lists are short and far apart, so the CPU would not fetch them ahead by itself.
        for row in range(np.int64(bounds[probe + _AHEAD, 0]), np.int64(bounds[probe + _AHEAD, 2]) + 3, 4):
            prefetch(signatures, 2 * row)
        if count + bounds[probe, 2] - bounds[probe, 0] > len(matches):
            return probe, count
        low, high = probes.signatures[probe, 0], probes.signatures[probe, 1]
        for row in range(np.uint64(bounds[probe, 0]), np.uint64(bounds[probe, 2])):
            distance = count_bits(signatures[row, 0] ^ low) + count_bits(signatures[row, 1] ^ high)
            if distance <= MAX_DISTANCE:
                match, rows[count] = matches[count], row
                match.side = (row >= bounds[probe, 1]) ^ (probes.words[probe] & 1)
                match.feature, match.weight = probe, WEIGHT_OF_DISTANCE[distance]
                count += 1
    return len(probes.words), count


@kernel
def _complete(
    probes: _Probes, postings: Postings, allowed: Bools, first: int, matches: Matches, rows: UInt32s
) -> int:
    """Fill in what `_scan` began, keep at the front those that are allowed, and count them."""
    count = 0
    for at in range(len(matches)):
        coming = np.int64(rows[min(at + 2 * _AHEAD, len(matches) - 1)])
        prefetch(postings.keyframes, coming)
        prefetch(postings.positions, 2 * coming)
        prefetch(postings.poses, 2 * coming)
        row, probe, mirrored, weight = rows[at], matches[at].feature, matches[at].side, matches[at].weight
        keyframe, match = postings.keyframes[row], matches[count]
        match.side, match.feature = 2 * (first + keyframe) + mirrored, probes.features[probe]
        match.weight = match.vote = weight
        match.x, match.y = postings.positions[row, 0], postings.positions[row, 1]
        match.smallness, match.angle = postings.poses[row, 0], postings.poses[row, 1]
        count += allowed[keyframe] and first + keyframe != probes.origins[probe]
    return count


@kernel
def _count_sides(matches: Matches, sizes: Int64s) -> None:
    for match in matches:
        sizes[match.side] += 1


@kernel
def _scatter(matches: Matches, cursors: Int64s, grouped: Matches) -> None:
    for match in matches:
        grouped[cursors[match.side]] = match
        cursors[match.side] += 1
