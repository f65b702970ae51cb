"""Open a video file with FFmpeg, which may read nothing but that file."""

from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from framesift.tasks.errors import UnreadableSourceError
from framesift.tasks.media.faults import NoVideoError, UnknownFormatError
from framesift.tasks.media.limits import MAX_FRAME_PIXELS, MAX_FRAMES, require_within

# Playlists and concat scripts are left out. Audio formats are here so that they can be told from damage.
_FORMATS = (
    "mov,matroska,avi,mxf,gxf,mpegts,mpeg,mpegvideo,dv,asf,wtv,flv,ogg,rm,nut,yuv4mpegpipe,ivf,m4v,h264,hevc,"
    "mp3,aac,flac,wav,aiff"
)
# Before version 19, PyAV refuses a file whose tags aren't UTF-8 unless it is told otherwise.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)


def open_container(file: BinaryIO) -> InputContainer:
    """Read a video's header."""
    file.seek(0)
    try:
        container: InputContainer = av.open(
            file,
            "r",
            options={"max_pixels": str(MAX_FRAME_PIXELS), "threads": "1"},
            # sortdts reads an AVI by its index; otherwise times are counted, and slip after damage.
            container_options={
                "protocol_whitelist": "none",
                "format_whitelist": _FORMATS,
                "fflags": "+sortdts",
            },
            **_LENIENT_TAGS,
        )
    except av.FFmpegError as error:
        raise UnknownFormatError("not a picture or video in a known format, or its header is lost") from error
    return container


def picture_stream(container: InputContainer) -> VideoStream:
    """Choose the stream that a player would show, and set it to decode on one thread."""
    streams = [
        stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic
    ]
    if not streams:
        if container.streams.audio:
            raise NoVideoError("audio with no video")
        raise UnreadableSourceError("no video stream was found")
    streams = [stream for stream in streams if stream.codec_context]
    if not streams:
        raise UnreadableSourceError("there is no decoder for this video's codec")
    stream = max(streams, key=lambda stream: stream.codec_context.width * stream.codec_context.height)
    require_within(
        MAX_FRAME_PIXELS, stream.codec_context.width * stream.codec_context.height, "pixels in a frame"
    )
    require_within(MAX_FRAMES, stream.frames, "frames")
    stream.codec_context.thread_count = 1
    if stream.codec_context.name == "h264":
        # Saves up to a tenth. No other frame depends on these, and they mostly copy filtered pixels.
        stream.codec_context.options["skip_loop_filter"] = "noref"
    return stream
