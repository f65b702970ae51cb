"""Decode the pages of a still."""

import math
from collections.abc import Iterator
from itertools import count
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image
from PIL.ImageFile import ImageFile

from framesift.tasks.arrays import Box, UInt8s
from framesift.tasks.errors import UsageError
from framesift.tasks.media.faults import decoding
from framesift.tasks.media.geometry import (
    PREVIEW_SIDE,
    Orientation,
    clip_box,
    preview_size,
    reduction,
    resize,
    scale_box,
)
from framesift.tasks.media.images import open_image
from framesift.tasks.media.limits import MAX_PAGES, MAX_PIXELS, require_within
from framesift.tasks.media.pixel_limit import pixel_limit
from framesift.tasks.media.tones import flatten
from framesift.tasks.picture import Picture

_EXIF_ORIENTATIONS = {
    2: Orientation(flip_x=True),
    3: Orientation(flip_x=True, flip_y=True),
    4: Orientation(flip_y=True),
    5: Orientation(transpose=True),
    6: Orientation(transpose=True, flip_x=True),
    7: Orientation(transpose=True, flip_x=True, flip_y=True),
    8: Orientation(transpose=True, flip_y=True),
}
_JPEG_FORMATS = ("JPEG", "MPO")
_NOT_A_PAGE = 0b101  # TIFF subfile types: a reduced copy or a mask of another page


def read_pages(file: BinaryIO, pixels: int) -> Iterator[Picture]:
    """Yield each page, reduced by a whole factor if it has many more than `pixels`."""
    with decoding(file) as watched:
        image = open_image(watched)
        for frame in _page_frames(image):
            yield _decode(image, frame, pixels, None, PREVIEW_SIDE)


def read_page(file: BinaryIO, pixels: int, page: int, box: Box | None, side: int = PREVIEW_SIDE) -> Picture:
    """Return `box` of one page, counted from 1, with as much of its detail as `pixels` can hold."""
    with decoding(file) as watched:
        image = open_image(watched)
        frames = _page_frames(image)
        if not 1 <= page <= len(frames):
            raise UsageError(f"there is no page {page}: the picture has {len(frames)}")
        return _decode(image, frames[page - 1], pixels, box, side)


def count_pages(file: BinaryIO) -> int:
    with decoding(file) as watched:
        return len(_page_frames(open_image(watched)))


@pixel_limit()
def _page_frames(image: ImageFile) -> list[int]:
    """List which of Pillow's frames are pages, as opposed to layers, previews or depth maps."""
    if image.format == "HEIF":
        pages: int = getattr(image, "n_frames", 1)
        require_within(MAX_PAGES, pages, "pages")
        return list(range(pages))
    frames = [image.tell()]
    if image.format == "TIFF":
        for frame in count(1):
            try:
                image.seek(frame)
            except EOFError:
                break
            require_within(MAX_PAGES, frame + 1, "pages or more")
            if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _NOT_A_PAGE:
                frames.append(frame)
    return frames


@pixel_limit()
def _decode(image: ImageFile, frame: int, pixels: int, box: Box | None, side: int) -> Picture:
    image.seek(frame)
    if image.format not in _JPEG_FORMATS or image.info.get("progressive"):
        require_within(MAX_PIXELS, image.width * image.height, "pixels")
    if image.format == "TIFF":
        image.load()  # which also turns it upright
    orientation = _orientation(image)
    stored = image.size
    shown = orientation.size(stored)
    region = clip_box(box, shown)
    wanted = orientation.stored_box(region, shown)
    if image.format in _JPEG_FORMATS:
        _reduce_in_decoder(image, reduction(wanted, pixels))
    image.load()

    crop = scale_box(wanted, stored, image.size)
    detail = flatten(image, reduction(crop, pixels), crop)
    whole = detail if box is None else flatten(image, reduction((0, 0, *image.size), side**2))
    grey = np.asarray(detail.convert("L") if detail.mode == "RGB" else detail.getchannel(0))
    if (aspect := _pixel_aspect(image)) != 1:
        grey = resize(grey, (max(1, round(grey.shape[1] * aspect)), grey.shape[0]))
    return Picture(orientation.show(grey), region, *shown, orientation.show(_preview(whole, side)))


def _orientation(image: ImageFile) -> Orientation:
    try:
        return _EXIF_ORIENTATIONS.get(image.getexif().get(ExifTags.Base.Orientation, 1), Orientation())
    except SyntaxError:  # damaged metadata, which viewers ignore
        return Orientation()


def _reduce_in_decoder(image: ImageFile, factor: int) -> None:
    """Have libjpeg scale by up to 1/8, which it does in the frequency domain, and skip its RGB step."""
    least = 2 ** math.ceil(math.log(image.width * image.height / MAX_PIXELS, 4))
    factor = min(max(factor, least), *image.size)
    # Adobe's marker may mean that the channels are stored as RGB.
    mode = None if "adobe" in image.info or "jfif" not in image.info else "YCbCr"
    image.draft(mode, (image.width // factor, image.height // factor))


def _pixel_aspect(image: ImageFile) -> float:
    """Width over height of a pixel: a frame grabbed from anamorphic video states it, as FFmpeg writes it."""
    stated = image.info.get("jfif_density") if image.info.get("jfif_unit") == 0 else image.info.get("aspect")
    across, down = stated or (1, 1)
    return across / down if 0 < down / 3 <= across <= down * 3 else 1


def _preview(whole: Image.Image, side: int) -> UInt8s:
    size = preview_size(whole.size, side)
    small = whole.reduce(max(1, max(whole.size) // side))
    return resize(np.asarray(small.convert("RGB")), size)
