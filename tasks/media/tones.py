"""Bring every kind of pixel to 8-bit grey or colour, a strip at a time."""

from collections.abc import Callable

import numpy as np
from PIL import Image

_PLAIN_MODES = ("L", "RGB", "YCbCr")
_STRIP_PIXELS = 250_000  # few enough to stay in the cache
_OUTLIERS = 0.05  # percent at each end of a deep picture's range: hot and dead pixels

Conversion = Callable[[Image.Image], Image.Image]


def flatten(image: Image.Image, factor: int = 1, box: tuple[int, int, int, int] | None = None) -> Image.Image:
    """Return `box` of `image` as opaque L, RGB or YCbCr, each pixel the mean of `factor` × `factor`."""
    left, top, right, bottom = box = box or (0, 0, *image.size)
    if image.mode in _PLAIN_MODES and not image.has_transparency_data:
        return image if factor == 1 and box == (0, 0, *image.size) else image.reduce(factor, box)
    convert = _conversion(image, factor)
    rows = factor * max(1, _STRIP_PIXELS // ((right - left) * factor))
    strips = [convert(image.crop((left, y, right, min(y + rows, bottom)))) for y in range(top, bottom, rows)]
    return Image.fromarray(np.concatenate([np.asarray(strip) for strip in strips]))


def _conversion(image: Image.Image, factor: int) -> Conversion:
    """How to convert and reduce a strip. Reducing first, where the mode allows it, leaves less to convert."""
    if image.mode.startswith(("I", "F")):
        levels = _used_levels(image)
        return lambda strip: _stretch(Image.fromarray(np.asarray(strip, np.float32)).reduce(factor), levels)
    if image.has_transparency_data:
        return lambda strip: _on_white(strip).reduce(factor)
    if image.mode == "CMYK":
        return lambda strip: strip.reduce(factor).convert("RGB")
    return lambda strip: strip.convert("L" if image.mode == "1" else "RGB").reduce(factor)


def _used_levels(image: Image.Image) -> tuple[float, float]:
    """Find black and white in deep grey, whose files seldom say how many of their bits are in use."""
    size = min(image.width, 512), min(image.height, 512)
    sample = np.nan_to_num(np.asarray(image.resize(size, Image.Resampling.NEAREST)), posinf=0, neginf=0)
    black, white = np.percentile(sample, [_OUTLIERS, 100 - _OUTLIERS])
    if black == white:
        black, white = sample.min(), sample.max()
    return float(black if black < white else 0), float(white)  # a blank page stays white


def _stretch(strip: Image.Image, levels: tuple[float, float]) -> Image.Image:
    black, white = levels
    scaled = (np.asarray(strip) - black) * (255 / (white - black or 1))
    return Image.fromarray(np.nan_to_num(scaled).clip(0, 255).round().astype(np.uint8))


def _on_white(strip: Image.Image) -> Image.Image:
    strip = strip.convert("RGBA")
    page = Image.new("RGB", strip.size, "white")
    page.paste(strip, mask=strip)
    return page
