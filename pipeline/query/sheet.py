"""Draw a query and its hits as one picture."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from framesift.pipeline.locations import split
from framesift.pipeline.query.hit import Hit
from framesift.pipeline.query.index import Index
from framesift.pipeline.store.snapshot import Keyframe
from framesift.pipeline.text import clock, printable
from framesift.tasks.media.contact_sheet import contact_sheet
from framesift.tasks.picture import Picture

_NAME_LENGTH = 22  # what fits under a thumbnail beside its time


def draw_sheet(index: Index, query: Picture, hits: Sequence[Hit]) -> Image.Image:
    """The query with its box, then each hit with its outline. It needs none of the sources."""
    x0, y0, x1, y1 = query.region
    box = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
    tiles = [_outlined(Image.fromarray(query.preview), box, query.width, "yellow", "BMP")]
    tiles += [hit_tile(hit, index.thumbnail(hit), "BMP") for hit in hits]
    return contact_sheet(tiles, ["query", *(f"{n}  {caption(hit)}" for n, hit in enumerate(hits, 1))])


def hit_tile(hit: Hit, thumbnail: bytes, format: str) -> bytes:
    """The hit's thumbnail with its outline, as a file of `format`."""
    return _outlined(Image.open(BytesIO(thumbnail)), hit.outline, hit.width, "lime", format)


def _outlined(picture: Image.Image, corners: ArrayLike | None, width: int, colour: str, format: str) -> bytes:
    tile = picture.convert("RGB")
    if corners is not None:
        points = np.multiply(corners, tile.width / width).tolist()
        ImageDraw.Draw(tile).line([*map(tuple, points + points[:2])], colour, width=2, joint="curve")
    encoded = BytesIO()
    tile.save(encoded, format)
    return encoded.getvalue()


def caption(hit: Hit) -> str:
    return keyframe_caption(hit) + (
        "  (mirrored)" if hit.mirrored else "" if hit.verified else "  (unverified)"
    )


def keyframe_caption(keyframe: Hit | Keyframe) -> str:
    name = " ".join(printable(split(keyframe.source)[1]).split())
    parts = [
        name if len(name) <= _NAME_LENGTH else f"...{name[3 - _NAME_LENGTH :]}",
        f"p. {keyframe.page}" if keyframe.page else "",
        "" if keyframe.time is None else clock(keyframe.time),
    ]
    return "  ".join(filter(None, parts))
