"""Send a video to a browser, which asks for it in ranges. Its file may be in any fsspec file system."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from fastapi import HTTPException
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

# By the first bytes, never the name: nothing else is sent as it is, least of all HTML or SVG.
_TYPES = {
    "video/mp4": re.compile(rb".{4}(ftyp|moov|mdat|wide|free)", re.DOTALL),
    "video/webm": re.compile(rb"\x1a\x45\xdf\xa3"),
}
_RANGE = re.compile(r"bytes=(?=.*\d)(\d{0,18})-(\d{0,18})")  # HTTP lets a server ignore any other form
_CHUNK = 1 << 20


def send_video(file: BinaryIO, size: int, wanted: str) -> StreamingResponse:
    """Answer with the bytes that a Range header has `wanted`, and then close `file`."""
    try:
        media_type, span = video_type(file), _span(wanted, size)
    except BaseException:
        file.close()
        raise
    start, stop = span or (0, size)
    headers = {"Accept-Ranges": "bytes", "Content-Length": str(stop - start)}
    if span:
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    closing = BackgroundTask(file.close)  # also after a browser hangs up, as it does at each seek
    return StreamingResponse(_chunks(file, start, stop), 206 if span else 200, headers, media_type, closing)


def video_type(file: BinaryIO) -> str:
    head = file.read(8)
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
