"""Tell from its content what a file is."""

from dataclasses import dataclass
from typing import BinaryIO, Literal

from framesift.tasks.media.faults import NoVideoError, UnknownFormatError, decoding
from framesift.tasks.media.images import image_format, is_animation
from framesift.tasks.media.kinds import claims_to_be_media


@dataclass(frozen=True)
class Media:
    """What a file holds."""

    kind: Literal["still", "video", "other"]
    duration: float | None = None  # roughly, in seconds; None for a video that must be scanned in one piece
    reason: str = ""  # why it is "other"


def probe(file: BinaryIO, name: str | None = None) -> Media:
    """Identify `file`. Unknown content is an error, unless it has a `name` that promises nothing."""
    try:
        return _identify(file)
    except UnknownFormatError:
        if name is None or claims_to_be_media(name):
            raise
        return Media("other", reason="not a picture or video")
    except NoVideoError as error:
        return Media("other", reason=str(error))


def _identify(file: BinaryIO) -> Media:
    with decoding(file) as watched:
        if image_format(watched):
            return Media("video" if is_animation(watched) else "still")
    from framesift.tasks.media.playback import open_video  # loads FFmpeg

    with open_video(file) as video:
        return Media("video", video.duration())
