"""Find which ranges of which sources a clip or montage was cut from."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple
from functools import cache, lru_cache, partial

import cv2
import numpy as np

from framesift.pipeline.locations import Location
from framesift.pipeline.media import open_media
from framesift.pipeline.query.index import Index
from framesift.tasks.errors import NothingToMatchError, UnreadableSourceError
from framesift.tasks.media.frames import Frame
from framesift.tasks.media.playback import open_video
from framesift.tasks.media.probe import Media, probe
from framesift.tasks.picture import Picture
from framesift.tasks.retrieval.parts import Ranking
from framesift.tasks.tracing.alignment import Lead
from framesift.tasks.tracing.pieces import Piece
from framesift.tasks.tracing.strips import Reel
from framesift.tasks.tracing.trace import trace

_LEADS = 4  # shots that are tried for one frame of the clip
_REELS_HELD = 8

log = logging.getLogger("framesift")


def locate(index: Index, clip: Location) -> list[Piece]:
    """List the traced pieces of `clip` in order. Footage that is not in the index gives none."""
    reach = cache(_reach)

    @lru_cache(_REELS_HELD)
    def reel(source: str) -> Reel | None:
        media = reach(source)
        return Reel(partial(_frames, source), seekable=media.duration is not None) if media else None

    pieces = trace(_frames(clip), index.snapshot.settings.features.pixels, partial(_leads, index), reel)
    return [Piece(piece.source, *(round(time, 3) for time in astuple(piece)[1:])) for piece in pieces]


def _leads(index: Index, picture: Picture) -> list[Lead]:
    x0, y0, x1, y1 = picture.region
    corners = np.divide([[x0, y0], [x1, y0], [x1, y1]], (picture.width, picture.height), dtype=np.float32)
    leads = []
    try:
        hits = index.search_picture(picture, top=_LEADS, ranking=Ranking(expansion=False))
    except NothingToMatchError:
        return []
    for hit in hits:
        if hit.outline and hit.time is not None and hit.start is not None and hit.end is not None:
            outline = np.divide(hit.outline[:3], (hit.width, hit.height), dtype=np.float32)
            warp = np.asarray(cv2.getAffineTransform(corners, outline), np.float32)
            leads.append(Lead(hit.source, hit.time, hit.start, hit.end, warp))
    return leads


def _reach(source: str) -> Media | None:
    with suppress(OSError, UnreadableSourceError), open_media(source) as file:
        if (media := probe(file)).kind == "video":
            return media
    log.warning(f"{source} cannot be read now, so its ranges are right only to about a second.")
    return None


def _frames(location: Location, start: float = 0.0) -> Iterator[Frame]:
    with open_media(location) as file, open_video(file) as video:
        yield from video.frames(start)
