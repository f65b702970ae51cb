"""Drawn objects and faces."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

SIDE = 160
LAYOUTS = {  # the places of four marks; neither looks the same in a mirror
    "kite": [(-34, -22), (2, -30), (36, 4), (-16, 28)],
    "ladle": [(36, 24), (-38, -16), (-6, 2), (30, -16)],
}


def _mark(draw, kind, x, y, size):
    if kind == 0:
        draw.circle((x, y), size, fill=250)
    elif kind == 1:
        draw.rectangle((x - size, y - size, x + size, y + size), fill=10)
    elif kind == 2:
        draw.regular_polygon((x, y, 1.4 * size), 3, rotation=30, fill=10)
    else:
        draw.regular_polygon((x, y, 1.3 * size), 4, rotation=45, fill=250)


def scene(label, seed, angle=0):
    """The object at any place and size, in clutter. The background has the same marks, but scattered."""
    rng = np.random.default_rng([seed, *label.encode()])
    picture = Image.fromarray(rng.integers(110, 140, (12, 12), np.uint8)).resize((SIDE, SIDE))
    zoom = rng.uniform(0.8, 1.2)
    if label in LAYOUTS:
        places = SIDE / 2 + rng.uniform(-18, 18, 2) + zoom * rng.normal(LAYOUTS[label], 1)
    else:
        places = rng.uniform(15, SIDE - 15, (4, 2))
    for kind, (x, y) in enumerate(places):
        _mark(ImageDraw.Draw(picture), kind, x, y, 8 * zoom)
    return np.asarray(picture.rotate(angle, Image.Resampling.BILINEAR, fillcolor=125))


def face(person, photo):
    """A person's features are fixed; each photo shifts them and changes the light."""
    own, rng = np.random.default_rng(person), np.random.default_rng([person, photo])
    picture = Image.new("L", (72, 90), 40)
    draw, (x, y) = ImageDraw.Draw(picture), rng.normal((36, 45), 0.7)
    width, eyes, brow, mouth, lips, fringe = own.uniform((23, 9, 4, 14, 4, 14), (32, 16, 13, 26, 14, 32))
    draw.ellipse((x - width, y - 38, x + width, y + 38), fill=int(own.integers(150, 220)))
    draw.rectangle((x - width, y - 40, x + width, y - fringe), fill=int(own.integers(10, 130)))
    for side in (-1, 1):
        draw.circle((x + side * eyes, y - brow), 4, fill=30)
    draw.ellipse((x - lips, y + mouth - 3, x + lips, y + mouth + 3), fill=70)
    levels = np.asarray(picture.filter(ImageFilter.GaussianBlur(1.5))) * rng.uniform(0.85, 1.1)
    return rng.normal(levels, 3).clip(0, 255).astype(np.uint8)


def write(folder, pictures):
    """A folder of class folders, from lists of pictures by label."""
    for label, greys in pictures.items():
        (folder / label).mkdir(parents=True)
        for number, grey in enumerate(greys):
            Image.fromarray(grey).save(folder / label / f"{number:02}.png")
    return folder
