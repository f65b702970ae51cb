"""Draw pairs or groups of copies on one page."""

import logging
from collections.abc import Sequence
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from framesift.pipeline.locations import split
from framesift.pipeline.stages.copies.report import Keyframes, Member
from framesift.pipeline.text import clock, printable
from framesift.tasks.arrays import Box
from framesift.tasks.copies.links import WHOLE, Link
from framesift.tasks.media.contact_sheet import contact_sheet

_MOST = 300  # pairs or members; a larger page is of no use
_WIDTH, _HEIGHT, _LINE, _GAP = 200, 160, 18, 14  # pixels
_NAME_LENGTH = 28


def draw_pairs(keyframes: Keyframes, links: Sequence[Link]) -> Image.Image:
    """Each pair side by side, with a box round what both show."""
    _tell(len(links), "pairs")
    rows = [
        [_tile(keyframes, end.keyframe, end.shared, "lime") for end in link[:2]] for link in links[:_MOST]
    ]
    captions = [
        f"overlap {link.overlap:.0%}, {link.inliers:,} inliers{', mirrored' * link.mirrored}"
        for link in links[:_MOST]
    ]
    return _page(rows, captions)


def draw_groups(keyframes: Keyframes, members: Sequence[tuple[Member, int]]) -> Image.Image:
    """Each member, framed in green if it is to be kept."""
    _tell(len(members), "members of groups")
    rows, captions = [], []
    for member, keyframe in members[:_MOST]:
        rows.append([_tile(keyframes, keyframe, WHOLE, "lime" if member.keep else "grey")])
        advice = "BEST" if member.best else "keep" if member.keep else "spare"
        captions.append(f"group {member.group}: {advice}, {member.width} x {member.height}")
    return _page(rows, captions)


def _tile(keyframes: Keyframes, keyframe: int, box: Box, colour: str) -> Image.Image:
    picture = ImageOps.contain(Image.open(BytesIO(keyframes.thumbnail(keyframe))), (_WIDTH, _HEIGHT))
    corners = np.clip(box, 0, 1) * np.tile(np.subtract(picture.size, 1), 2)
    ImageDraw.Draw(picture).rectangle(corners.tolist(), outline=colour, width=2)
    tile = Image.new("RGB", (_WIDTH + 4, _HEIGHT + _LINE))
    tile.paste(picture, (0, _HEIGHT - picture.height))
    place = keyframes[keyframe]
    within = f" p. {place.page}" if place.page else "" if place.time is None else f" {clock(place.time)}"
    name = " ".join(printable(split(place.source)[1]).split()) + within
    name = name if len(name) <= _NAME_LENGTH else f"...{name[3 - _NAME_LENGTH :]}"
    ImageDraw.Draw(tile).text((0, _HEIGHT + 2), name, "silver", font_size=13)
    return tile


def _page(rows: Sequence[Sequence[Image.Image]], captions: Sequence[str]) -> Image.Image:
    strips: list[bytes | None] = []
    for tiles in rows:
        strip = BytesIO()
        Image.fromarray(
            np.pad(np.hstack([np.asarray(tile) for tile in tiles]), ((_GAP, 0), (0, _GAP), (0, 0)))
        ).save(strip, "BMP")
        strips.append(strip.getvalue())
    return contact_sheet(strips or [None], captions or ["No duplicates"])


def _tell(count: int, things: str) -> None:
    if count > _MOST:
        logging.getLogger("framesift").warning(f"The sheet shows the first {_MOST} of {count:,} {things}.")
