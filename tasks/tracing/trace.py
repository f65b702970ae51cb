"""Trace a clip to its sources: search with some of its frames, then align around the hits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from statistics import median

import numpy as np

from framesift.tasks.arrays import Doubles
from framesift.tasks.media.frames import Frame
from framesift.tasks.picture import Picture
from framesift.tasks.tracing.alignment import SEARCH, Alignment, Lead, align
from framesift.tasks.tracing.clip import Clip
from framesift.tasks.tracing.pieces import Piece, choose_pieces, join_pieces
from framesift.tasks.tracing.strips import Reel, Strip

_STRETCH = 30.0  # seconds of the clip that are held at once
_SIDE = 96  # pixels along a clip's frame when it is compared
_SAMPLES = 4  # frames a second that may be searched for; one of them always is
_AS_GOOD = 1.5  # times an alignment's usual cost, up to which it needs no rival
_SAME_OFFSET = 2.0  # seconds between the offsets that two rough hits give, if they are of one piece

Search = Callable[[Picture], Sequence[Lead]]
Reels = Callable[[str], Reel | None]  # None for a source that cannot be reached


def trace(frames: Iterable[Frame], pixels: int, search: Search, reels: Reels) -> list[Piece]:
    """List the pieces of a clip that come from a source, searching with pictures of about `pixels`."""
    pieces: list[Piece] = []
    for _, stretch in groupby(frames, lambda frame: frame.time // _STRETCH):
        samples: dict[int, Picture] = {}
        strip = Strip.of(_sampling(stretch, pixels, samples), _SIDE)
        pieces += _trace_stretch(Clip.of(strip), samples, search, reels)
    return join_pieces(pieces)


def _sampling(frames: Iterable[Frame], pixels: int, samples: dict[int, Picture]) -> Iterator[Frame]:
    """Pass the frames on, and put some of them into `samples` by their number."""
    slot = -1
    for number, frame in enumerate(frames):
        if int(frame.time * _SAMPLES) > slot:
            slot = int(frame.time * _SAMPLES)
            samples[number] = frame.picture(pixels)
        yield frame


def _trace_stretch(clip: Clip, samples: dict[int, Picture], search: Search, reels: Reels) -> list[Piece]:
    alignments: list[Alignment] = []
    offline: dict[int, Lead] = {}
    regular = list(samples)[_SAMPLES // 2 :: _SAMPLES]  # the rest are for what these leave unexplained
    for frame in regular + [frame for frame in samples if frame not in regular]:
        if frame not in regular and any(np.isfinite(each.costs[frame]) for each in alignments):
            continue
        for lead in search(samples[frame]):
            if any(_explains(each, frame, clip.times[frame], lead) for each in alignments):
                continue
            if (reel := reels(lead.source)) is None:
                offline.setdefault(frame, lead)
            elif alignment := align(clip, frame, reel, lead):
                alignments.append(alignment)
    pieces, edges = choose_pieces(clip, alignments), clip.edges
    for piece in pieces:
        offline = {
            n: lead for n, lead in offline.items() if not piece.clip_start <= edges[n] < piece.clip_end
        }
    return pieces + _rough_pieces(edges, list(samples), offline)


def _explains(alignment: Alignment, frame: int, time: float, lead: Lead) -> bool:
    """Whether following `lead` would only find `alignment` again."""
    moment = alignment.offset + alignment.speed * time
    near = abs(moment - lead.time) < SEARCH / 2 and lead.start - 1 < moment < lead.end + 1
    usual = np.median(alignment.costs[np.isfinite(alignment.costs)])
    return bool(alignment.source == lead.source and near and alignment.costs[frame] <= _AS_GOOD * usual)


def _rough_pieces(edges: Doubles, sampled: list[int], leads: dict[int, Lead]) -> list[Piece]:
    """Align hits by their times alone, for want of the source's frames. This is right to about a second."""
    runs: list[list[int]] = []
    offsets = {frame: lead.time - float(edges[frame]) for frame, lead in leads.items()}
    for frame in sorted(leads):
        last = runs[-1][-1] if runs else frame
        follows = edges[frame] - edges[last] < 1 and abs(offsets[frame] - offsets[last]) < _SAME_OFFSET
        if runs and follows and leads[last].source == leads[frame].source:
            runs[-1].append(frame)
        else:
            runs.append([frame])
    following = dict(zip(sampled, [*sampled[1:], -1], strict=True))
    pieces = []
    for run in (run for run in runs if len(run) > 1):
        start, end = float(edges[run[0]]), float(edges[following[run[-1]]])
        offset = max(median(offsets[frame] for frame in run), -start)
        pieces.append(Piece(leads[run[0]].source, start + offset, end + offset, start, end))
    return pieces
