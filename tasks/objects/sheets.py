"""Pictures of face space, and of a constellation's shape, parts and best hypotheses."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from framesift.tasks.arrays import Doubles, Floats, UInt8s
from framesift.tasks.objects.constellation import Constellation
from framesift.tasks.objects.eigenfaces import COLUMNS, ROWS
from framesift.tasks.objects.regions import DIRECTIONS, RADIUS

COLOURS = ("#ff4040", "#30d030", "#4090ff", "#ffd000", "#ff50ff", "#00e0e0", "#ff9030", "#b090ff")
FACE_SIZE = (4 * COLUMNS, 4 * ROWS)
_TILE, _PATCH = (256, 192), 64
_GAP, _TEXT = 6, 20  # pixels
_OUTLINE = math.sqrt(2)  # a blob's radius, in sigmas

Tile = tuple[Image.Image, str]  # with its caption


class Sighting(NamedTuple):
    """The best hypothesis of a picture."""

    grey: UInt8s
    score: float
    view: int
    poses: Floats  # (regions, 3), in view 0
    chosen: list[int]  # each part's region; negative if it is missing


def lay_out(rows: Sequence[tuple[str, Sequence[Tile]]]) -> Image.Image:
    """Rows of tiles, each row under its heading, if it has one."""
    texts, tiles, top, width = [], [], _GAP, 0
    for heading, row in rows:
        texts.append(((_GAP, top), heading, 16))
        left, top = _GAP, top + (_TEXT + _GAP if heading else 0)
        for picture, caption in row:
            tiles.append((picture, (left, top)))
            texts.append(((left, top + picture.height + 2), caption, 12))
            left += picture.width + _GAP
        top += max((picture.height + _TEXT * bool(caption) for picture, caption in row), default=0) + _GAP
        width = max(width, left, 9 * len(heading))
    sheet = Image.new("RGB", (width, top))
    for picture, corner in tiles:
        sheet.paste(picture, corner)
    for corner, text, size in texts:
        ImageDraw.Draw(sheet).text(corner, text, "white", font_size=size)
    return sheet


def face_picture(vector: Floats) -> Image.Image:
    """A face, an eigenface or a reconstruction, at full contrast."""
    levels = 255 * (vector - vector.min()) / (np.ptp(vector) + 1e-9)
    return Image.fromarray(levels.reshape(ROWS, COLUMNS)).resize(FACE_SIZE).convert("L")


def shape_picture(model: Constellation) -> Image.Image:
    """Each part as a ring of its mean size, with its presence and a spot of one standard deviation."""
    picture = Image.new("RGB", _TILE, "#202020")
    draw = ImageDraw.Draw(picture)
    xy, radii = model.layout[:, :2], _OUTLINE * np.exp(model.layout[:, 2:])
    low, high = (xy - 1.5 * radii).min(axis=0), (xy + 1.5 * radii).max(axis=0)
    zoom = (_TILE / (high - low)).min()
    angles = np.linspace(0, 2 * math.pi, 40)
    for part, centre in enumerate((xy - (low + high) / 2) * zoom + np.divide(_TILE, 2)):
        spread = np.linalg.cholesky(model.covariance[3 * part : 3 * part + 2, 3 * part : 3 * part + 2])
        spot = centre + zoom * np.column_stack([np.cos(angles), np.sin(angles)]) @ spread.T
        ImageDraw.Draw(picture, "RGBA").polygon(spot.ravel().tolist(), COLOURS[part] + "50")
        draw.circle(centre.tolist(), radii[part, 0] * zoom, outline=COLOURS[part], width=2)
        draw.text(centre.tolist(), f"{model.presence[part]:.0%}", "white", anchor="mm", font_size=11)
    return picture


def hypothesis_picture(sighting: Sighting) -> Image.Image:
    """The picture with all its regions in grey, and those of the parts in colour."""
    picture = ImageOps.contain(Image.fromarray(sighting.grey), _TILE).convert("RGB")
    draw = ImageDraw.Draw(picture)
    circles = _circles(sighting, picture).tolist()
    for x, y, sigma in circles:
        draw.circle((x, y), _OUTLINE * sigma, outline="#909090")
    for part, region in enumerate(sighting.chosen):
        if region >= 0:
            draw.circle(circles[region][:2], _OUTLINE * circles[region][2], outline=COLOURS[part], width=3)
    return ImageOps.pad(picture, _TILE)


def part_picture(sighting: Sighting, part: int) -> Image.Image:
    """A part's patch, turned and mirrored to face as the model does."""
    picture = Image.fromarray(sighting.grey)
    x, y, sigma = _circles(sighting, picture)[sighting.chosen[part]].tolist()
    turn, mirrored = divmod(sighting.view, 2)
    picture = picture.rotate(360 * turn / DIRECTIONS, Image.Resampling.BILINEAR, center=(x, y))
    reach = max(RADIUS * sigma, 1)
    patch = picture.crop((x - reach, y - reach, x + reach, y + reach)).resize((_PATCH, _PATCH))
    return ImageOps.expand((ImageOps.mirror(patch) if mirrored else patch).convert("RGB"), 2, COLOURS[part])


def _circles(sighting: Sighting, picture: Image.Image) -> Doubles:
    """(regions, 3): x, y and sigma in the pixels of `picture`."""
    unit = math.sqrt(picture.width * picture.height)
    xy, sigma = sighting.poses[:, :2] * unit + np.divide(picture.size, 2), np.exp(sighting.poses[:, 2]) * unit
    return np.column_stack([xy, sigma])
