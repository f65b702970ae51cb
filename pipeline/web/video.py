"""Send a video to a browser, which asks for it in ranges. Its file may be in any fsspec file system."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import av
from fastapi import HTTPException
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from framesift.pipeline.web.schema import Clock
from framesift.tasks.media.container import open_container
from framesift.tasks.media.faults import decoding

# By the first bytes, never the name: nothing else is sent as it is, least of all HTML or SVG.
_TYPES = {
    "video/mp4": re.compile(rb".{4}(ftyp|moov|mdat|wide|free)", re.DOTALL),
    "video/webm": re.compile(rb"\x1a\x45\xdf\xa3"),
}
_RANGE = re.compile(r"bytes=(?=.*\d)(\d{0,18})-(\d{0,18})")  # HTTP lets a server ignore any other form
_CHUNK = 1 << 18


def send_video(file: BinaryIO, size: int, wanted: str) -> StreamingResponse:
    """Answer with the bytes that a Range header has `wanted`, and then close `file`."""
    try:
        media_type, span = _media_type(file.read(8)), _span(wanted, size)
    except BaseException:
        file.close()
        raise
    start, stop = span or (0, size)
    headers = {"Accept-Ranges": "bytes", "Content-Length": str(stop - start)}
    if span:
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    closing = BackgroundTask(file.close)  # also after a browser hangs up, as it does at each seek
    return StreamingResponse(_chunks(file, start, stop), 206 if span else 200, headers, media_type, closing)


def read_clock(file: BinaryIO) -> Clock:
    """The index counts time from a video's start, but a browser may go by its timestamps."""
    states_its_end = _media_type(file.read(8)) == "video/webm"
    with decoding(file) as watched, open_container(watched) as container:
        origin, stated = ((ticks or 0) / av.time_base for ticks in (container.start_time, container.duration))
    return Clock(origin=origin, end=stated if states_its_end else origin + stated)


def _media_type(head: bytes) -> str:
    for media_type, pattern in _TYPES.items():
        if pattern.match(head):
            return media_type
    raise HTTPException(415, "Browsers cannot play this file.")


def _span(wanted: str, size: int) -> tuple[int, int] | None:
    if not (match := _RANGE.fullmatch(wanted)):
        return None
    first, last = match.groups()
    start = int(first) if first else max(size - int(last), 0)
    stop = min(int(last) + 1, size) if first and last else size
    if start >= stop:
        raise HTTPException(416, "That range is outside the file.", {"Content-Range": f"bytes */{size}"})
    return start, stop


def _chunks(file: BinaryIO, start: int, stop: int) -> Iterator[bytes]:
    file.seek(start)
    while chunk := file.read(min(_CHUNK, stop - file.tell())):
        yield chunk
