"""The grey pictures that are encoded and classified: thumbnails, or stills reduced as thumbnails are."""

from typing import BinaryIO

import cv2
import numpy as np

from framesift.tasks.arrays import UInt8s
from framesift.tasks.errors import UnreadableSourceError
from framesift.tasks.media.geometry import PREVIEW_SIDE, resize, scale_box
from framesift.tasks.media.probe import probe
from framesift.tasks.media.stills import count_pages, read_page, read_pages
from framesift.tasks.media.thumbnails import encode_thumbnail
from framesift.tasks.picture import Picture

SMALL_SIZE = 32, 32
_PIXELS = (2 * PREVIEW_SIDE) ** 2  # at which a still is decoded


def decode_thumbnail(jpeg: bytes) -> UInt8s:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE))


def small_pixels(grey: UInt8s) -> UInt8s:
    """The vector that stands for a picture where pixels are compared."""
    return resize(grey, SMALL_SIZE).ravel()


def as_in_thumbnail(picture: Picture) -> UInt8s:
    """The picture's region, cut from its thumbnail. It is compressed too, so files and indexes look alike."""
    whole = decode_thumbnail(encode_thumbnail(picture))
    x0, y0, x1, y1 = scale_box(picture.region, (picture.width, picture.height), whole.shape[1::-1])
    return whole[y0:y1, x0:x1]


def read_as_thumbnails(file: BinaryIO, name: str, most: int | None = None) -> dict[int | None, UInt8s]:
    """The pages of a still by number, or `most` of them at even steps. An only page has no number."""
    media = probe(file, name)
    if media.kind != "still":
        raise UnreadableSourceError(media.reason or "a video; build an index of it, and classify that")
    if most and (count := count_pages(file)) > most:
        pages = (1 + (2 * step + 1) * count // (2 * most) for step in range(most))
        return {page: as_in_thumbnail(read_page(file, _PIXELS, page, None)) for page in pages}
    greys = list(map(as_in_thumbnail, read_pages(file, _PIXELS)))
    return dict(enumerate(greys, 1)) if len(greys) > 1 else {None: greys[0]}
