"""Join a segment's probes with the inverted lists of others, to shortlist each keyframe's likely copies."""

import math
from typing import Any

import numpy as np

from framesift.tasks.arrays import UInt32s
from framesift.tasks.copies.probes import Probes
from framesift.tasks.kernels.compiler import frozen, kernel, routine
from framesift.tasks.kernels.simd import count_bits, prefetch, scratch
from framesift.tasks.retrieval.geometry import ANGLE_STEPS, COSINES, POSITION_STEPS, SCALE_STEPS, SINES
from framesift.tasks.retrieval.postings import Postings

SHORTLIST = 16  # stills or shots for each keyframe
MAX_DISTANCE = 36  # bits of 128; tighter than a search's, as a copy shows the very same view
HELD = 48  # matches of two keyframes that are looked at
ANCHORS = 6  # of those, the ones that propose a map
MIN_CELLS = 3
MIN_SCORE, HUB_SCORE = 1.2, 6.0  # a cell with a perfect match scores 1
MAX_TURN, MAX_ZOOM = 14, 6  # steps by which a match may differ from its anchor
SPREAD = 0.25  # how wrong an anchor's map gets, per distance from it

_AHEAD = 3  # probes whose lists are being fetched
_WEIGHTS = np.exp(-((np.arange(MAX_DISTANCE + 1) / 24) ** 2)).astype(np.float32)
_MATCH = np.dtype([("probe", np.uint32), ("row", np.uint32), ("weight", np.float32)])

CANDIDATE = np.dtype(
    [
        ("keyframe", np.int64),  # its number among all; negative for one that is left out
        ("shot", np.int64),  # equal only within one still or shot
        ("standing", np.int64),  # higher for a larger picture; it breaks ties as no order of storage could
        ("score", np.float64),  # 0 for an empty place
    ]
)
Candidate = Any  # one record
Candidates = np.ndarray


class Shortlists:
    """The best candidates so far for each keyframe of a segment. The order of segments leaves no trace.

    Among more copies than a shortlist holds, each also names a hub, the largest, which ties them together.
    """

    def __init__(self, probes: Probes, own: Candidates) -> None:
        self._probes, self._own = probes, own
        self._best, self.hubs = np.zeros((len(own), SHORTLIST), CANDIDATE), np.zeros(len(own), CANDIDATE)

    def join(self, postings: Postings, others: Candidates) -> None:
        """Consider a segment, whose keyframes are `others`."""
        sizes = np.zeros(max(postings.words.max(initial=0), self._probes.words.max(initial=0)) + 3, np.uint32)
        sizes[postings.words + 1] = np.diff(postings.offsets)
        postings = Postings._make(frozen(array) for array in postings)
        _join(self._probes, self._own, postings, sizes.cumsum(dtype=np.uint32), others, self._best, self.hubs)

    def ranked(self) -> Candidates:
        """(keyframes, SHORTLIST), best first."""
        order = np.lexsort((-self._best["standing"], -self._best["score"]))
        return np.take_along_axis(self._best, order, axis=1)


@kernel
def _join(
    probes: Probes,
    own: Candidates,
    postings: Postings,
    firsts: UInt32s,
    others: Candidates,
    best: Candidates,
    hubs: Candidates,
) -> None:
    """`firsts` gives the first row of every word. Sides are numbered as in a search."""
    matches, counts = np.empty((2 * len(others), HELD), _MATCH), np.zeros(2 * len(others), np.int64)
    signatures, last = postings.signatures, len(probes.words) - 1
    for keyframe in range(len(own)):
        for probe in range(probes.starts[keyframe], probes.starts[keyframe + 1]):
            prefetch(firsts, probes.words[min(probe + 2 * _AHEAD, last)])
            coming = probes.words[min(probe + _AHEAD, last)] & ~1
            prefetch(postings.keyframes, firsts[coming])
            for row in range(np.int64(firsts[coming]), np.int64(firsts[coming + 2]), 4):
                prefetch(signatures, 2 * row)
            word, low, high = probes.words[probe], probes.signatures[probe, 0], probes.signatures[probe, 1]
            for row in range(np.uint64(firsts[word & ~1]), np.uint64(firsts[(word | 1) + 1])):
                distance = count_bits(signatures[row, 0] ^ low) + count_bits(signatures[row, 1] ^ high)
                if distance <= MAX_DISTANCE:
                    side = 2 * postings.keyframes[row] + ((row >= firsts[word | 1]) ^ (word & 1))
                    counts[side] = _hold(matches[side], counts[side], probe, row, _WEIGHTS[distance])
        for side in range(len(counts)):
            other = others[side >> 1]
            if counts[side] >= MIN_CELLS and other.keyframe >= 0 and other.shot != own[keyframe].shot:
                score = _consensus(probes, postings, matches[side, : counts[side]], 1 - 2 * (side & 1))
                if score >= MIN_SCORE:
                    _offer(best[keyframe], other, score)
                if score >= HUB_SCORE and other.standing > hubs[keyframe].standing:
                    _place(hubs[keyframe], other, score)
            counts[side] = 0


@routine
def _hold(matches: np.ndarray, count: int, probe: int, row: int, weight: float) -> int:
    """Keep each probe's nearest match while there is room, and say how many are held."""
    again = count > 0 and matches[count - 1].probe == probe
    if (again and matches[count - 1].weight >= weight) or (not again and count == HELD):
        return count
    match = matches[count - again]
    match.probe, match.row, match.weight = probe, row, weight
    return count - again + 1


@routine
def _consensus(probes: Probes, postings: Postings, matches: np.ndarray, flip: int) -> float:
    """The weight of the matches that agree on a similarity, one a cell, so that a logo counts for little."""
    x, y = scratch(HELD, np.float64), scratch(HELD, np.float64)
    u, v = scratch(HELD, np.float64), scratch(HELD, np.float64)
    turns, shrinks, cells = scratch(HELD, np.int64), scratch(HELD, np.int64), scratch(HELD, np.int64)
    for at in range(len(matches)):
        probe, row = matches[at].probe, matches[at].row
        x[at], y[at] = flip * probes.positions[probe, 0], probes.positions[probe, 1]
        u[at], v[at] = postings.positions[row, 0], postings.positions[row, 1]
        turns[at] = postings.poses[row, 1] - flip * probes.poses[probe, 1] + (flip < 0) * (ANGLE_STEPS // 2)
        shrinks[at] = np.int64(postings.poses[row, 0]) - probes.poses[probe, 0]
        cells[at] = 1 << (8 * (probes.positions[probe, 1] >> 13) + (probes.positions[probe, 0] >> 13))
    best = 0.0
    for anchor in range(0, len(matches), math.ceil(len(matches) / ANCHORS)):
        zoom, turn = 2.0 ** (shrinks[anchor] / -SCALE_STEPS), turns[anchor] % ANGLE_STEPS
        cos, sin = zoom * COSINES[turn], zoom * SINES[turn]
        score, covered = 0.0, 0
        for at in range(len(matches)):
            dx, dy, du, dv = x[at] - x[anchor], y[at] - y[anchor], u[at] - u[anchor], v[at] - v[anchor]
            error = (cos * dx - sin * dy - du) ** 2 + (sin * dx + cos * dy - dv) ** 2
            if (
                (turns[at] - turn + MAX_TURN) % ANGLE_STEPS <= 2 * MAX_TURN
                and abs(shrinks[at] - shrinks[anchor]) <= MAX_ZOOM
                and error < SPREAD**2 * (du * du + dv * dv) + (POSITION_STEPS / 100) ** 2
                and not covered & cells[at]
            ):
                score, covered = score + matches[at].weight, covered | cells[at]
        if count_bits(covered) >= MIN_CELLS:
            best = max(best, score)
    return best


@routine
def _offer(shortlist: Candidates, other: Candidate, score: float) -> None:
    """Let `other` displace a worse keyframe of its own shot, or else the worst of all."""
    rival = shortlist[0]
    for held in shortlist:
        if held.score and held.shot == other.shot:
            rival = held
            break
        if (held.score, held.standing) < (rival.score, rival.standing):
            rival = held
    if (score, other.standing) > (rival.score, rival.standing):
        _place(rival, other, score)


@routine
def _place(place: Candidate, other: Candidate, score: float) -> None:
    place.keyframe, place.shot = other.keyframe, other.shot
    place.standing, place.score = other.standing, score
