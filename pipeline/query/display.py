"""Hits as HTML, for Jupyter. Pictures are embedded, so a saved notebook needs neither index nor archive."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from html import escape

from framesift.pipeline.query.hit import Hit
from framesift.pipeline.query.sheet import caption, hit_tile
from framesift.pipeline.text import plain

_MOST = 100  # about a megabyte of notebook

# The classes keep MathJax from reading the dollar signs in a name.
_GRID = '<div class="tex2jax_ignore mathjax_ignore" style="display:flex;flex-wrap:wrap;gap:8px">{}</div>'
_FIGURE = (
    '<div style="width:200px;font-size:12px;overflow-wrap:anywhere" title="{source}">'
    '<img style="width:200px;height:150px;object-fit:contain;display:block" alt=""'
    ' src="data:image/jpeg;base64,{jpeg}">{caption}</div>'
)


def as_html(hits: Sequence[Hit], thumbnail: Callable[[Hit], bytes]) -> str:
    figures = [
        _FIGURE.format(
            source=escape(plain(hit.source)),
            jpeg=b64encode(hit_tile(hit, thumbnail(hit), "JPEG")).decode(),
            caption=escape(caption(hit)),
        )
        for hit in hits[:_MOST]
    ]
    rest = f"<p>and {len(hits) - _MOST:,} more</p>" if len(hits) > _MOST else ""
    return _GRID.format("".join(figures)) + rest
