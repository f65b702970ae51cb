"""Decide which source each stretch of a clip was cut from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from framesift.tasks.arrays import Doubles, Floats
from framesift.tasks.tracing.alignment import Alignment
from framesift.tasks.tracing.clip import Clip

# Costs, where a frame with no source costs 1 and one that agrees with its source costs less.
_DISAGREEING = 1.5
_SWITCH, _SWITCH_AT_JUMP, _SWITCH_AT_SAME_CUT = 3.0, 0.2, 10.0
_SHORTEST = 0.2  # seconds
_CONTINUES = 0.3  # seconds by which a piece may be out of step with the one that it continues
_BRIDGED = 0.5  # seconds of disagreement within a piece, such as a flash or a glitch


@dataclass(frozen=True)
class Piece:
    """A range of a clip, and the range of a source that it shows. Times are seconds; ends are exclusive."""

    source: str
    source_start: float
    source_end: float
    clip_start: float
    clip_end: float


def choose_pieces(clip: Clip, alignments: Sequence[Alignment]) -> list[Piece]:
    """Give each frame its cheapest alignment, switching between them seldom but at cuts."""
    costs = np.ones((len(clip.times), len(alignments) + 1), np.float32)  # the last state is no source
    for state, alignment in enumerate(alignments):
        costs[:, state] = np.minimum(alignment.costs, _DISAGREEING)
    # A source that cuts where the clip does, and to the same picture, is hardly a coincidence.
    same_cut = (costs < 0.9 * clip.jumps[:, None]) & (np.roll(costs, 1, axis=0) < 1)
    switches = np.where(
        same_cut, _SWITCH_AT_SAME_CUT, np.where(clip.jumps, _SWITCH_AT_JUMP, _SWITCH)[:, None]
    )
    pieces, first = [], 0
    for state, frames in groupby(_cheapest_path(costs, switches)):
        stop = first + len(list(frames))
        if state < len(alignments):
            source, offset, speed, _ = alignments[state]
            start, end = float(clip.edges[first]), float(clip.edges[stop])
            pieces.append(Piece(source, max(0.0, offset + speed * start), offset + speed * end, start, end))
        first = stop
    return pieces


def join_pieces(pieces: Iterable[Piece]) -> list[Piece]:
    """Merge pieces that continue each other, and drop what is then too brief to be sure of."""
    joined: list[Piece] = []
    for piece in sorted(pieces, key=lambda piece: piece.clip_start):
        while joined and _is_brief(joined[-1]) and not _continues(joined[-1], piece):
            joined.pop()
        if joined and _continues(joined[-1], piece):
            joined[-1] = replace(joined[-1], source_end=piece.source_end, clip_end=piece.clip_end)
        else:
            joined.append(piece)
    return [piece for piece in joined if not _is_brief(piece)]


def _is_brief(piece: Piece) -> bool:
    return piece.clip_end - piece.clip_start < _SHORTEST


def _continues(piece: Piece, following: Piece) -> bool:
    gap = following.clip_start - piece.clip_end
    slip = following.source_start - piece.source_end - gap
    return piece.source == following.source and gap <= _BRIDGED and abs(slip) <= _CONTINUES


def _cheapest_path(costs: Floats, switches: Doubles) -> list[int]:
    """Viterbi's algorithm over (frames, states), given the cost of leaving each state at each frame."""
    totals = np.zeros(costs.shape[1])
    origins = np.empty(costs.shape, np.int32)
    for frame, row in enumerate(costs):
        leaving = totals + switches[frame]
        origins[frame] = np.where(totals <= leaving.min(), np.arange(len(totals)), leaving.argmin())
        totals = np.minimum(totals, leaving.min()) + row
    path = [int(totals.argmin())]
    for origin in origins[:0:-1]:
        path.append(int(origin[path[-1]]))
    return path[::-1]
