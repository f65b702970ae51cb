"""Open the still formats with Pillow."""

import re
from contextlib import suppress
from importlib import import_module
from typing import BinaryIO

from PIL import Image
from PIL.ImageFile import ImageFile

from framesift.tasks.errors import UnreadableSourceError
from framesift.tasks.media.faults import UnknownFormatError
from framesift.tasks.media.limits import MAX_PIXELS
from framesift.tasks.media.pixel_limit import pixel_limit

# How the files of each of Pillow's plugins begin. Asking the plugins would load them all for every video.
# EPS is left out because it runs Ghostscript.
_PLUGINS = {
    "Jpeg": rb"\xff\xd8\xff",
    "Png": rb"\x89PNG\r\n\x1a\n",
    "Tiff": rb"(II|MM)(\0[*+]|[*+]\0)",
    "WebP": rb"RIFF....WEBP",
    "Gif": rb"GIF8[79]a",
    "Jpeg2K": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  \r\n\x87\n....ftyp(?!mj)",  # Motion JPEG 2000 is a video
    "Bmp": rb"BM",
    "Ppm": rb"P[0-6fy]",
    "Psd": rb"8BPS",
    "Qoi": rb"qoif",
    "Avif": rb"....ftyp(m[is]f1.*)?avi[fs]",
    "Heif": rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)",
}
_LARGEST_JPEG = 65535**2  # any size may do, since it shrinks as it is decoded
_ANIMATED_FORMATS = ("Gif", "Png", "WebP", "Avif")


def image_format(file: BinaryIO) -> str | None:
    """Name the plugin for the still format that the file's first bytes announce, if any."""
    file.seek(0)
    head = file.read(64)
    file.seek(0)
    if not head:
        raise UnknownFormatError("the file is empty")
    return next((name for name, start in _PLUGINS.items() if re.match(start, head, re.DOTALL)), None)


def open_image(file: BinaryIO) -> ImageFile:
    """Read the header of a still or an animation."""
    name = image_format(file)
    if name is None:
        raise UnknownFormatError("not a picture in a known format")
    if name != "Heif":
        import_module(f"PIL.{name}ImagePlugin")
        with pixel_limit(_LARGEST_JPEG if name == "Jpeg" else MAX_PIXELS):
            return Image.OPEN["JPEG2000" if name == "Jpeg2K" else name.upper()][0](file, "")
    try:
        from pillow_heif import HeifImageFile
    except ImportError:
        raise UnreadableSourceError("HEIF needs an extra: pip install 'framesift[heif]'") from None
    return HeifImageFile(file)  # type: ignore[no-untyped-call]


def is_animation(file: BinaryIO) -> bool:
    """Whether the file is in a still format, but has frames that play in time."""
    return image_format(file) in _ANIMATED_FORMATS and getattr(open_image(file), "is_animated", False)


def decode_on_one_thread() -> None:
    """Stop the AVIF and HEIF decoders from starting threads. This holds for the whole process."""
    from PIL import AvifImagePlugin

    AvifImagePlugin.DEFAULT_MAX_THREADS = 1
    with suppress(ImportError):
        from pillow_heif import options

        options.DECODE_THREADS = 1
