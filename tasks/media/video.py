"""Decode a video from any moment, with a player's times, carrying on past damage."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, pairwise
from typing import BinaryIO

import av
import numpy as np
from av.stream import Stream

from framesift.tasks.media.container import open_container, picture_stream
from framesift.tasks.media.frames import Display, Frame
from framesift.tasks.media.geometry import Orientation
from framesift.tasks.media.limits import MAX_FRAME_PIXELS, MAX_SECONDS, require_within
from framesift.tasks.media.shots import BLOCK, Span

_RESTARTING_CLOCKS = ("mpegts", "mpeg")  # recordings in these formats are joined by simply appending them
_STATING_THEIR_END = ("matroska", "nut", "asf")  # as their duration, wherever their clock starts
_CLOCK_JUMP = 600.0  # seconds; a longer gap in those formats is a new recording
_DROPOUT = 0.25  # seconds; a longer gap in those formats is lost signal, of which they give no other sign
_MATROSKA_OVERHEAD = 200  # bytes between two packets; more were skipped to get past damage
_DECODER_DELAY = 16  # frames; the gap that damage leaves can come out this much later
_DEMUX_ATTEMPTS = 100


class Video:
    """The picture stream of a container. `lost` lists the damage that decoding has met."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._open()
        self._format = self._container.format.name.split(",")[0]
        self._tick = float(self._stream.time_base or 0)
        self._origin = (self._container.start_time or 0) / av.time_base
        self._start_is_lost = self._format == "matroska" and self._origin > 1 and self._find_lost_origin()
        self._stated = (self._container.duration or 0) / av.time_base  # the length, by the header
        if self._format in _STATING_THEIR_END and self._stated > self._origin:
            self._stated -= self._origin
        rate = self._stream.guessed_rate or 25
        self.rate = Fraction(rate.numerator, rate.denominator)
        self._period = 1 / float(self.rate)
        self._display: Display | None = None
        # A container that states another pixel aspect than the codec does overrules it.
        aspects = self._stream.sample_aspect_ratio, self._stream.codec_context.sample_aspect_ratio
        self._codec_sets_aspect = float(aspects[0] or 1) == float(aspects[1] or 1)
        self._aspects: dict[int | None, float] = {}  # of the keyframes that are in the decoder, by timestamp
        self._damaged = False
        self._reached = 0.0  # the latest time in any stream
        self.lost: list[Span] = []

    def close(self) -> None:
        """Free the decoder."""
        self._container.close()

    def timecode(self) -> str | None:
        """The timecode of the first frame, if the file states one."""
        tags = [self._stream.metadata, self._container.metadata]
        tags += [stream.metadata for stream in self._container.streams.data]
        return next((value for tag in tags for key, value in tag.items() if key.lower() == "timecode"), None)

    def duration(self) -> float | None:
        """About how long the video is; None if its timestamps are of no use for seeking."""
        trusted = self._stated and self._format not in _RESTARTING_CLOCKS
        seconds = self._stated if trusted else self._last_timestamp()
        require_within(MAX_SECONDS, seconds, "seconds")
        return seconds or None

    def frames(self, start: float = 0.0) -> Iterator[Frame]:
        """Yield frames in order of time, beginning with one before `start` if there is any."""
        # Seeks overshoot in some formats, so each is checked and tried again from further back.
        back = 0.01
        while start - back > 0 and self._seek(start - back):
            frames = self._decode(seeking=True)
            first = next(frames, None)
            if first and first.time < start:
                return chain([first], frames)
            back = max(2.0, back * 3)
        self._rewind()
        return self._decode(seeking=False)

    def sample(self, count: int) -> Iterator[Frame]:
        """Yield up to `count` frames from all through a video of several blocks, wherever seeks land."""
        if self._stated <= BLOCK:
            return
        times = set()
        for number in range(count):
            if self._seek((number + 0.5) / count * self._stated):
                frame = next(self._decode(seeking=True), None)
                if frame and frame.time not in times:
                    times.add(frame.time)
                    yield frame

    def _find_lost_origin(self) -> bool:
        """FFmpeg skips damaged first clusters in silence, as if the clock began later. The cues tell."""
        self._seek(0.0)  # which reads them
        cues = self._stream.index_entries
        first = cues[0].timestamp * self._tick if len(cues) else math.inf
        if is_lost := first < self._origin - 1:
            self._origin = first
        return is_lost

    def _seek(self, time: float) -> bool:
        self._moved = True
        try:
            self._container.seek(int((time + self._origin) / self._tick), stream=self._stream)
        except av.FFmpegError:
            return False
        return True

    def _open(self) -> None:
        self._container = open_container(self._file)
        self._stream = picture_stream(self._container)
        self._moved = False

    def _rewind(self) -> None:
        if self._moved:
            self.close()
            self._open()

    def _last_timestamp(self) -> float:
        """Read every packet for the time of the last, or 0 if the clock is missing or jumps."""
        self._rewind()
        last = 0.0
        for packet in self._packets():
            stamp = packet.dts if packet.dts is not None else packet.pts
            if stamp is not None:
                time = stamp * self._tick - self._origin
                if self._clock_jumps(time - last):
                    return 0.0
                last = time
        return max(last, 0.0)

    def _clock_jumps(self, step: float) -> bool:
        return self._format in _RESTARTING_CLOCKS and not -0.5 < step < _CLOCK_JUMP

    def _leaps_past_end(self, before: float, time: float) -> bool:
        """Whether a cluster's timestamp is damaged. Following it would cost all later frames."""
        return before < self._stated and time > max(before, self._stated + self._origin) + 1

    def _packets(self) -> Iterator["av.Packet[Stream]"]:
        """Yield the picture's packets, noting damage between them."""
        self._moved = True
        index, position = self._stream.index, math.inf
        for _ in range(_DEMUX_ATTEMPTS):
            try:
                for packet in self._container.demux():
                    if not packet.size:
                        continue
                    if packet.pts is not None:
                        end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                        self._reached = max(self._reached, end - self._origin)
                    if self._format == "matroska" and packet.pos is not None:
                        self._damaged |= packet.pos - position > _MATROSKA_OVERHEAD
                        position = packet.pos + packet.size
                    if packet.stream_index == index:
                        yield packet
                return
            except av.FFmpegError:
                self._damaged = True

    def _decoded(self, seeking: bool) -> Iterator[av.VideoFrame]:
        """Yield what the decoder can make of the packets. Errors before the first keyframe are no damage."""
        keyed = False
        for packet in chain(self._packets(), [None]):
            keyed = keyed or packet is None or packet.is_keyframe
            if seeking and not keyed:
                continue
            try:
                frames = self._stream.codec_context.decode(packet)
            except av.FFmpegError:
                self._damaged |= keyed
                continue
            if self._codec_sets_aspect and packet is not None and packet.is_keyframe:
                self._aspects[packet.pts] = float(self._stream.codec_context.sample_aspect_ratio or 0)
            yield from frames

    def _without_strays(self, frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
        """Drop each frame whose damaged timestamp is far from its neighbours', lest the clock follow it."""
        before = None
        for frame, after in pairwise(chain(frames, [None])):
            assert frame
            stamps = [
                each.pts * self._tick for each in (before, frame, after) if each and each.pts is not None
            ]
            if len(stamps) == 3 and abs(stamps[2] - stamps[0]) < 1 < abs(stamps[1] - stamps[0]):
                self._damaged = True
            else:
                before = frame
                yield frame

    def _decode(self, seeking: bool) -> Iterator[Frame]:
        self._damaged, self._reached, self.lost = self._start_is_lost and not seeking, 0.0, []
        last: Frame | None = None
        shift = -self._origin
        since_damage = math.inf  # frames
        for decoded in self._without_strays(self._decoded(seeking)):
            # AVI has no presentation times, and FFmpeg's guesses are out of order with B-frames.
            stamp = decoded.dts if self._format == "avi" else decoded.pts
            expected = last.end if last else 0.0
            time = expected if stamp is None else stamp * self._tick + shift
            if last and self._clock_jumps(time - last.time):
                shift, time = shift + expected - time, expected
            time = round(time, 6)
            if time < 0 or (last and time <= last.time):
                self._damaged |= last is not None and time < last.time - 1
                continue
            if last and self._format == "matroska" and self._leaps_past_end(last.time, time):
                self._damaged = True
                continue
            require_within(MAX_SECONDS, time, "seconds")
            require_within(MAX_FRAME_PIXELS, decoded.width * decoded.height, "pixels in a frame")
            display = last.display if last and not decoded.key_frame else self._display_from(decoded)
            end = round(time + (decoded.duration * self._tick or self._period), 6)
            gap = time - expected - self._period
            dropout = last and self._format in _RESTARTING_CLOCKS and gap > _DROPOUT
            since_damage = 0 if self._damaged or decoded.is_corrupt or dropout else since_damage + 1
            self._damaged = False
            if since_damage == 0 or (since_damage <= _DECODER_DELAY and gap > 0):
                self.lost.append((min(expected, time) if last or not seeking else time, end))
            last = Frame(time, end, decoded, display)
            yield last
        if last:
            self._note_lost_end(last)

    def _note_lost_end(self, last: Frame) -> None:
        # FFmpeg shortens an AVI's duration to fit the file.
        stated = self._stream.frames * self._tick if self._format == "avi" else self._stated
        # A fragmented MP4, which lists no frames, is whole after any of its fragments.
        promised = self._format in ("matroska", "mxf") or self._stream.frames
        if promised and max(self._reached, last.end) < stated - 1:
            self.lost.append((last.end, stated))
        elif self._damaged:
            self.lost.append((last.time, max(last.end, min(self._reached, stated or math.inf))))

    def _display_from(self, decoded: av.VideoFrame) -> Display:
        """How to show the frames from a keyframe on. A tape or broadcast may switch between 4:3 and 16:9."""
        aspect = self._aspects.pop(decoded.pts, 0) or float(self._stream.sample_aspect_ratio or 1)
        if self._display is None:
            self._display = Display(_orientation(decoded), aspect)
        elif aspect != self._display.pixel_aspect:
            self._display = Display(self._display.orientation, aspect)
        return self._display


def _orientation(decoded: av.VideoFrame) -> Orientation:
    if (matrix := decoded.side_data.get("DISPLAYMATRIX")) is None:
        return Orientation()
    # Shown x = a·x + c·y and shown y = b·x + d·y.
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    turned = abs(b) > abs(a)
    return Orientation(turned, (c if turned else a) < 0, (b if turned else d) < 0)
