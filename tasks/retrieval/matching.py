"""Find the stored features that share a word with a query's features and have a signature near theirs.

A keyframe has two sides: itself, numbered 2 × its number in the index, and its mirror image, that plus 1.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from framesift.tasks.arrays import Bools, Int64s, stable_order
from framesift.tasks.kernels.compiler import frozen, kernel, routine
from framesift.tasks.kernels.simd import count_bits, prefetch
from framesift.tasks.retrieval.postings import Postings
from framesift.tasks.retrieval.query import Query

MAX_DISTANCE = 50  # bits of 128
WEIGHT_OF_DISTANCE = np.exp(-((np.arange(MAX_DISTANCE + 1) / 27) ** 2)).astype(np.float32)
PLACES = 1 << 13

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


def find_matches(
    query: Query, segments: Sequence[Postings], allowed: Sequence[Bools], skip: int = 0
) -> Matches:
    """The matches, in allowed keyframes, of all but the first `skip` features.

    Keyframes are numbered through all segments.
    """
    words = query.words.ravel()
    entries = stable_order(words)  # so that the lists are read from first to last
    entries = entries[(words[entries] >= 0) & (entries >= skip * query.words.shape[1])]
    matches, count, first = np.empty(1 << 18, MATCH), 0, 0
    for postings, mask in zip(segments, allowed, strict=True):
        postings, rest = Postings._make(frozen(np.asarray(array)) for array in postings), entries
        while len(rest):
            done, count = _scan(query, rest, postings, frozen(mask), first, matches, count)
            if len(rest := rest[done:]):
                matches = np.resize(matches.view(np.uint8), 2 * matches.nbytes).view(MATCH)
        first += len(mask)
    return matches[:count]


def group_by_side(parts: Sequence[Matches], keyframes: int) -> Sides:
    sizes = np.sum([np.bincount(part["side"], minlength=2 * keyframes) for part in parts], axis=0)
    sides = Sides(np.empty(sizes.sum(), MATCH), np.concatenate([[0], np.cumsum(sizes)]))
    cursors = sides.starts.copy()
    for part in parts:
        _scatter(part, cursors, sides.matches)
    return sides


@routine
def place_of(x: int, y: int) -> int:
    """A hash of a packed position. Features that differ only in direction share it."""
    return (np.int64(x) * 40503 + np.int64(y) * 9973 >> 3) & (PLACES - 1)  # type: ignore[return-value]


@kernel
def _scan(
    query: Query,
    entries: Int64s,
    postings: Postings,
    allowed: Bools,
    first: int,
    matches: Matches,
    count: int,
) -> tuple[int, int]:
    """Append the entries' matches while there is room; return the entries done and the matches held."""
    words, offsets, signatures = postings.words, postings.offsets, postings.signatures
    place = 0
    for done in range(len(entries)):
        feature, rank = divmod(entries[done], query.words.shape[1])
        word = query.words[feature, rank]
        low, high = query.signatures[feature, rank, 0], query.signatures[feature, rank, 1]
        while place < len(words) and words[place] < word & ~1:
            place += 1
        beyond = min(place + 2, len(words))  # a word's list and its mirror image's are neighbours
        if count + offsets[beyond] - offsets[place] > len(matches):
            return done, count
        # Matches are rare, so the CPU would not fetch these ahead by itself.
        for row in range(offsets[place], offsets[beyond], 16):
            prefetch(postings.keyframes, row)
            prefetch(postings.positions, 2 * row)
            prefetch(postings.poses, 2 * row)
        for listed in range(place, beyond):
            mirrored = words[listed] ^ word
            if mirrored > 1:
                break
            for row in range(np.uint64(offsets[listed]), np.uint64(offsets[listed + 1])):
                distance = count_bits(signatures[row, 0] ^ low) + count_bits(signatures[row, 1] ^ high)
                if distance > MAX_DISTANCE:
                    continue
                keyframe = postings.keyframes[row]
                if allowed[keyframe] and first + keyframe != query.origins[feature]:
                    match = matches[count]
                    match.side, match.feature = 2 * (first + keyframe) + mirrored, feature
                    match.weight = match.vote = WEIGHT_OF_DISTANCE[distance]
                    match.x, match.y = postings.positions[row, 0], postings.positions[row, 1]
                    match.smallness, match.angle = postings.poses[row, 0], postings.poses[row, 1]
                    count += 1
    return len(entries), count


@kernel
def _scatter(matches: Matches, cursors: Int64s, grouped: Matches) -> None:
    for match in matches:
        grouped[cursors[match.side]] = match
        cursors[match.side] += 1
