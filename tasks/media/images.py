"""Open the still formats with Pillow, under our limits in place of its process-wide one."""

from contextlib import suppress
from importlib import import_module
from typing import BinaryIO

from PIL import Image
from PIL.ImageFile import ImageFile

from framesift.tasks.errors import UnreadableSourceError
from framesift.tasks.media.faults import UnknownFormatError

# Pillow's formats and their modules, commonest first. EPS is left out because it runs Ghostscript.
_PLUGINS = {
    "JPEG": "Jpeg",
    "PNG": "Png",
    "TIFF": "Tiff",
    "WEBP": "WebP",
    "GIF": "Gif",
    "JPEG2000": "Jpeg2K",
    "BMP": "Bmp",
    "PPM": "Ppm",
    "PSD": "Psd",
    "QOI": "Qoi",
    "AVIF": "Avif",
}
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")


def image_format(file: BinaryIO) -> str | None:
    """Name the still format that the file's first bytes announce, if any."""
    file.seek(0)
    head = file.read(64)
    file.seek(0)
    if not head:
        raise UnknownFormatError("the file is empty")
    if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS and b"avi" not in head:
        return "HEIF"
    for name, plugin in _PLUGINS.items():
        import_module(f"PIL.{plugin}ImagePlugin")
        accepts = Image.OPEN[name][1]
        if accepts and accepts(head):
            return name
    return None


def open_image(file: BinaryIO) -> ImageFile:
    """Read the header of a still or an animation."""
    name = image_format(file)
    if name is None:
        raise UnknownFormatError("not a picture in a known format")
    if name != "HEIF":
        return Image.OPEN[name][0](file, "")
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
