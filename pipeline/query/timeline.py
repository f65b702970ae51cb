"""Hand ranges of video to an editor, as an OpenTimelineIO timeline or a CMX 3600 EDL."""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import NamedTuple

from framesift.pipeline.locations import is_url, split
from framesift.pipeline.media import open_media
from framesift.pipeline.text import printable
from framesift.tasks.errors import FramesiftError
from framesift.tasks.media.playback import open_video

try:
    import opentimelineio as otio
    from opentimelineio.opentime import RationalTime, TimeRange, from_timecode, to_timecode
except ImportError:
    raise FramesiftError("Exporting needs an extra: pip install 'framesift[editing]'") from None

_MOST_EVENTS = 999  # an EDL numbers its events with three digits


class Clock(NamedTuple):
    """How a source's frames are counted and labelled."""

    rate: float  # frames a second: the nearest rate that timecode knows
    first: int  # the frame that the source's own timecode starts at
    drops: bool  # whether labels are skipped, to keep up with a rate of 29.97 or 59.94

    @property
    def label_rate(self) -> float:
        """The rate at which OpenTimelineIO writes this clock's labels."""
        return self.rate if self.drops else round(self.rate)

    def label(self, frame: int) -> str:
        return str(to_timecode(RationalTime(frame, self.label_rate), self.label_rate))


class Event(NamedTuple):
    """A range of a source, in frames of its clock. The out-point is exclusive."""

    source: str
    clock: Clock
    first: int
    stop: int


def events(ranges: Iterable[tuple[str, float, float]]) -> list[Event]:
    """Turn sources with a start and end in seconds into frames. This reads each source's header."""
    clock_of = cache(_read_clock)
    found = []
    for source, start, end in ranges:
        clock = clock_of(source)
        first, stop = (clock.first + round(seconds * clock.rate) for seconds in (start, end))
        found.append(Event(source, clock, first, max(stop, first + 1)))
    return found


def as_otio(events: Sequence[Event]) -> str:
    """One track with the events end to end, each at its own rate."""
    clips = []
    for source, clock, first, stop in events:
        url = source if is_url(source) else Path(source).as_uri()
        clips.append(_clip(source, url, first, stop, clock.rate))
    return str(otio.adapters.write_to_string(_timeline(clips)))


def as_edl(events: Sequence[Event]) -> str:
    """An EDL has one rate, here the first event's. Other sources keep their hours, minutes and seconds."""
    if len(events) > _MOST_EVENTS:
        raise FramesiftError(
            f"An EDL holds at most {_MOST_EVENTS} events, not {len(events):,}; export as .otio."
        )
    clock = events[0].clock
    if any(event.clock.label_rate != clock.label_rate for event in events):
        clock = clock._replace(drops=False)
    reels: dict[str, str] = {}
    clips = []
    for event in events:
        first, stop = (_relabel(frame, event.clock, clock) for frame in (event.first, event.stop))
        clip = _clip(event.source, _one_line(event.source), first, max(stop, first + 1), clock.label_rate)
        stem = re.sub("[^A-Z0-9]", "", Path(clip.name).stem.upper())[:5]
        clip.metadata["cmx_3600"] = {"reel": reels.setdefault(event.source, f"{stem}{len(reels) + 1:03}")}
        clips.append(clip)
    edl = otio.adapters.write_to_string(_timeline(clips), "cmx_3600", rate=clock.label_rate)
    return str(edl.replace("\n", f"\nFCM: {'DROP' if clock.drops else 'NON-DROP'} FRAME\n", 1))


def _read_clock(source: str) -> Clock:
    with open_media(source) as file, open_video(file) as video:
        stated, timecode = video.rate, video.timecode()
    rate = RationalTime.nearest_smpte_timecode_rate(max(float(stated), 12))  # it has none for less
    can_drop = Fraction(rate).limit_denominator(1001) in (Fraction(30000, 1001), Fraction(60000, 1001))
    if not timecode:
        return Clock(rate, 0, can_drop)
    clock = Clock(rate, 0, can_drop and timecode[8:9] != ":")
    return clock._replace(first=_frame_of(timecode, clock))


def _frame_of(label: str, clock: Clock) -> int:
    return int(from_timecode(f"{label[:8]}{';' if clock.drops else ':'}{label[9:]}", clock.label_rate).value)


def _relabel(frame: int, clock: Clock, other: Clock) -> int:
    if clock.label_rate == other.label_rate:
        return frame
    label = clock.label(frame)
    return _frame_of(f"{label[:9]}{int(label[9:]) * round(other.rate) // round(clock.rate):02}", other)


def _clip(source: str, url: str, first: int, stop: int, rate: float) -> "otio.schema.Clip":
    frames = TimeRange(RationalTime(first, rate), RationalTime(stop - first, rate))
    return otio.schema.Clip(_one_line(split(source)[1]), otio.schema.ExternalReference(url), frames)


def _timeline(clips: list["otio.schema.Clip"]) -> "otio.schema.Timeline":
    return otio.schema.Timeline("framesift", [otio.schema.Track("V1", clips)])


def _one_line(name: str) -> str:
    return " ".join(printable(name).splitlines())
