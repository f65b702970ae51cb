"""The edits that make a copy of a picture, and the marks that unrelated pictures may share."""

import math
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from tests.samples import textured

_WORDS = "archive press photo summer evening news rights reserved city museum 1987 when you see it".split()  # noqa: SIM905


def crop(picture, random):
    """Half of the area, anywhere."""
    across = random.uniform(0.6, 0.83)
    width, height = round(picture.width * across), round(picture.height * 0.5 / across)
    x, y = int(random.integers(picture.width - width + 1)), int(random.integers(picture.height - height + 1))
    return picture.crop((x, y, x + width, y + height))


def mirror(picture, random):
    return ImageOps.mirror(picture)


def rotate(picture, random):
    """By any angle, with the corners kept or cut off."""
    fill = str(random.choice(["black", "white"]))
    return picture.rotate(
        random.uniform(0, 360), Image.Resampling.BICUBIC, expand=random.random() < 0.5, fillcolor=fill
    )


def rescale(picture, random):
    """To between a quarter and three quarters of each side."""
    factor = 0.25 * 3 ** random.random()
    return picture.resize([round(side * factor) for side in picture.size], Image.Resampling.LANCZOS)


def caption(picture, random):
    """A line of text at the top, in the middle or at the bottom, on a band or outlined."""
    picture = picture.copy()
    draw, size = ImageDraw.Draw(picture), picture.height * random.uniform(0.07, 0.13)
    y = picture.height * random.choice([0.1, 0.5, 0.9, 0.9])
    if random.random() < 0.5:
        draw.rectangle((0, y - 0.8 * size, picture.width, y + 0.8 * size), "black")
    text = " ".join(random.choice(_WORDS, 4)).upper()
    outline = math.ceil(size / 16)
    draw.text(
        (picture.width / 2, y),
        text,
        "white",
        anchor="mm",
        font_size=size,
        stroke_width=outline,
        stroke_fill=0,
    )
    return picture


def frame(picture, random):
    """A plain or a patterned border."""
    border = round(min(picture.size) * random.uniform(0.05, 0.2))
    framed = ImageOps.expand(picture, border, tuple(random.integers(0, 256, 3).tolist()))
    if random.random() < 0.5:
        framed = Image.fromarray(textured(int(random.integers(1 << 30)))).resize(framed.size)
        framed.paste(picture, (border, border))
    return framed


def compress(picture, random):
    """JPEG of quality 5 to 15."""
    file = BytesIO()
    picture.save(file, "JPEG", quality=int(random.integers(5, 16)))
    return Image.open(file)


def logo(picture, random):
    """An emblem in a corner."""
    picture, side = picture.copy(), round(min(picture.size) * random.uniform(0.2, 0.35))
    emblem = Image.fromarray(textured(int(random.integers(1 << 30)), 160, 160))
    picture.paste(emblem.resize((side, side)), (picture.width - side - 4, 4))
    return picture


def watermark(picture, random):
    """Translucent text all over."""
    mask, size = Image.new("L", picture.size), picture.height / 8
    text = " ".join(random.choice(_WORDS, 8))
    for y in np.arange(0.5, 8, 2) * size:
        ImageDraw.Draw(mask).text((0, y), text, 128, font_size=size, stroke_width=1)
    return Image.composite(Image.new("RGB", picture.size, "white"), picture, mask)


EDITS = {edit.__name__: edit for edit in (crop, mirror, rotate, rescale, caption, frame, compress)}
MARKS = caption, frame, logo, watermark
