"""What became of each unit, and so of each source."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any, NamedTuple

from framesift.pipeline.store.manifest import SegmentEntry
from framesift.pipeline.store.sources import Source, Status
from framesift.pipeline.text import clock
from framesift.tasks.media.shots import Shot, VideoPart, join_shots, join_spans


class Outcome(NamedTuple):
    """What reading a unit gave."""

    source: int
    start: float
    status: Status = "indexed"
    reason: str = ""
    settled: bool = True  # reading it again would give the same
    first: int = 0  # its first keyframe in `segment`
    keyframes: int = 0
    features: int = 0
    look: int = 0  # a checksum of its thumbnails, equal for copies
    whole: bool = True  # false if a sample stopped short of its end
    part: VideoPart | None = None  # None for a still
    segment: SegmentEntry | None = None

    @property
    def key(self) -> tuple[int, float]:
        return self.source, self.start

    def to_json(self) -> list[Any]:
        return [*self[:-2], self.part and astuple(self.part)]

    @classmethod
    def from_json(cls, record: list[Any], segment: SegmentEntry) -> "Outcome":
        *fields, part = record
        if part:
            start, end, boundaries, lost = part
            part = VideoPart(start, end, tuple(boundaries), tuple(map(tuple, lost)))
        return cls._make([*fields, part, segment])


def conclude(source: Source, outcomes: Sequence[Outcome]) -> Source:
    """Fill in a source's row from the outcomes of all its units."""
    parts = [outcome.part for outcome in outcomes if outcome.part]
    keyframes = sum(outcome.keyframes for outcome in outcomes)
    reasons = list(dict.fromkeys(outcome.reason for outcome in outcomes if outcome.reason))
    statuses = {outcome.status for outcome in outcomes}
    status: Status
    if statuses in ({"failed"}, {"skipped"}):
        (status,) = statuses
    else:
        if lost := join_spans(span for part in parts for span in part.lost):
            reasons.insert(0, "lost " + ", ".join(f"{clock(start)} to {clock(end)}" for start, end in lost))
        status = "partial" if reasons else "indexed"
    return source._replace(
        status=status,
        reason="; ".join(reasons),
        video=bool(parts),
        keyframes=keyframes,
        features=sum(outcome.features for outcome in outcomes),
        settled=all(outcome.settled for outcome in outcomes),
    )


def shots_of(outcomes: Sequence[Outcome]) -> list[Shot]:
    """List the shots of one source; none for a still."""
    return join_shots(outcome.part for outcome in outcomes if outcome.part)
