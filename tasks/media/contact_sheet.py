"""Make a page to look at: of thumbnails, or of a plot."""

import math
from collections.abc import Sequence
from io import BytesIO
from typing import TYPE_CHECKING

from PIL import Image, ImageDraw

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = 6  # more for a long video, so that the page stays within what image formats can hold
_GAP, _CAPTION, _NARROWEST = 6, 20, 170  # pixels


def contact_sheet(thumbnails: Sequence[bytes | None], captions: Sequence[str]) -> Image.Image:
    """Return the thumbnails in rows, each above its caption. A missing one leaves its place black."""
    sizes = [Image.open(BytesIO(thumbnail)).size for thumbnail in thumbnails if thumbnail]
    width, height = map(max, zip((_NARROWEST, 0), *sizes, strict=True))
    across, down = width + _GAP, height + _CAPTION + _GAP
    columns = min(len(captions), max(_COLUMNS, math.isqrt(len(captions) // 2)))
    sheet = Image.new("RGB", (columns * across + _GAP, math.ceil(len(captions) / columns) * down + _GAP))
    draw = ImageDraw.Draw(sheet)
    for number, (thumbnail, caption) in enumerate(zip(thumbnails, captions, strict=True)):
        x, y = _GAP + number % columns * across, _GAP + number // columns * down
        if thumbnail:
            sheet.paste(Image.open(BytesIO(thumbnail)), (x, y))
        draw.text((x, y + height + 2), caption, "white", font_size=13)
    return sheet


def picture_of(figure: "Figure") -> Image.Image:
    figure.savefig(drawn := BytesIO(), format="png")
    return Image.open(drawn).convert("RGB")
