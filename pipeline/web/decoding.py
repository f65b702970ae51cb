"""What the server learns from a file by decoding it. These run in sandboxes, which load no web framework."""

from io import BytesIO
from typing import Any, BinaryIO

from PIL import Image

from framesift.tasks.media.faults import decoding
from framesift.tasks.media.geometry import PREVIEW_SIDE
from framesift.tasks.media.probe import probe
from framesift.tasks.media.query import read_query
from framesift.tasks.media.stills import count_pages

_LARGE_SIDE = 1600
_LARGE_PIXELS = 1_600_000  # a little less than that side holds, so that a JPEG shrinks more as it is decoded


def warm_up() -> None:
    """Load the decoders that a first search would otherwise wait for."""
    import framesift.tasks.media.playback  # noqa: F401

    encoded = BytesIO()
    Image.new("RGB", (8, 8)).save(encoded, "JPEG")
    large_jpeg(encoded, None, 1)


def large_jpeg(file: BinaryIO, at: float | None, page: int) -> bytes:
    encoded = BytesIO()
    shown = read_query(file, _LARGE_PIXELS, at, None, page, _LARGE_SIDE).preview
    Image.fromarray(shown).save(encoded, "JPEG", quality=88)
    return encoded.getvalue()


def describe(file: BinaryIO, page: int) -> dict[str, Any]:
    """The fields of a `File` that its content decides."""
    shown, media = read_query(file, PREVIEW_SIDE**2, page=page), probe(file)
    return {
        "video": media.kind == "video",
        "duration": media.duration,
        "pages": 1 if media.kind == "video" else count_pages(file),
        "width": shown.width,
        "height": shown.height,
    }


def stated_times(file: BinaryIO) -> tuple[float, float]:
    """The start and the duration in a video's header, in seconds."""
    import av

    from framesift.tasks.media.container import open_container

    with decoding(file) as watched, open_container(watched) as container:
        return (container.start_time or 0) / av.time_base, (container.duration or 0) / av.time_base
