"""The grey pictures that are encoded and classified: thumbnails, or stills reduced as thumbnails are."""

from typing import BinaryIO

import cv2
import numpy as np

from framesift.tasks.arrays import UInt8s
from framesift.tasks.errors import UnreadableSourceError
from framesift.tasks.media.geometry import PREVIEW_SIDE
from framesift.tasks.media.probe import probe
from framesift.tasks.media.stills import read_pages
from framesift.tasks.media.thumbnails import encode_thumbnail


def decode_thumbnail(jpeg: bytes) -> UInt8s:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE))


def read_as_thumbnail(file: BinaryIO, name: str) -> UInt8s:
    """The first page of a still. It is compressed too, so that a model sees files and indexes alike."""
    media = probe(file, name)
    if media.kind != "still":
        raise UnreadableSourceError(media.reason or "a video; build an index of it, and classify that")
    return decode_thumbnail(encode_thumbnail(next(read_pages(file, (2 * PREVIEW_SIDE) ** 2))))
