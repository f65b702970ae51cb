"""The grey pictures that are encoded and classified: thumbnails, or stills reduced as thumbnails are."""

from typing import BinaryIO

import cv2
import numpy as np

from framesift.tasks.arrays import UInt8s
from framesift.tasks.errors import UnreadableSourceError
from framesift.tasks.media.geometry import PREVIEW_SIDE, resize, scale_box
from framesift.tasks.media.probe import probe
from framesift.tasks.media.stills import read_pages
from framesift.tasks.media.thumbnails import encode_thumbnail
from framesift.tasks.picture import Picture

SMALL_SIZE = 32, 32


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


def read_as_thumbnail(file: BinaryIO, name: str) -> UInt8s:
    """The first page of a still."""
    media = probe(file, name)
    if media.kind != "still":
        raise UnreadableSourceError(media.reason or "a video; build an index of it, and classify that")
    return as_in_thumbnail(next(read_pages(file, (2 * PREVIEW_SIDE) ** 2)))
