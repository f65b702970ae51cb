"""The answers to a search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, SupportsIndex, overload

# What the command line and exports give of a hit, beside its catalogue row.
FIELDS = "source", "page", "time", "start", "end", "score", "inliers", "verified", "mirrored", "outline"


class _Pictured:
    """Lets a hit reach its thumbnail through a slot, which `vars`, `asdict` and pickle leave out."""

    __slots__ = ("_thumbnail",)
    _thumbnail: Callable[[], bytes]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)


@dataclass(frozen=True)
class Hit(_Pictured):
    """A still, a page or a shot. Times are seconds, and None for a still."""

    source: str
    page: int | None  # from 1; None unless the source has several
    time: float | None  # of the shot's best keyframe
    start: float | None
    end: float | None
    score: float
    inliers: int  # matches that agree on the outline; 0 unless verified
    verified: bool
    mirrored: bool
    # The corners of the query's box, from its top left, in the source's pixels; None unless verified.
    outline: list[list[float]] | None = field(hash=False)
    width: int  # of the source's picture
    height: int
    columns: dict[str, str] = field(hash=False)  # the source's row in its catalogue
    keyframe: int = field(repr=False, compare=False)  # for `Index.thumbnail` of the same `Index`
    # Matches as x and y in the query's pixels, then in the source's; as many as the search asked for.
    points: list[list[float]] = field(default_factory=list, repr=False, hash=False)

    def pictured(self, thumbnail: Callable[[], bytes]) -> "Hit":
        """Tell the hit how to get the picture that Jupyter shows."""
        object.__setattr__(self, "_thumbnail", thumbnail)
        return self

    def _repr_html_(self) -> str | None:
        return Hits([self])._repr_html_()


class Hits(list[Hit]):
    """A list of hits, which Jupyter shows as pictures. So are its slices."""

    @overload
    def __getitem__(self, place: SupportsIndex) -> Hit: ...
    @overload
    def __getitem__(self, place: slice) -> "Hits": ...
    def __getitem__(self, place: SupportsIndex | slice) -> "Hit | Hits":
        return Hits(super().__getitem__(place)) if isinstance(place, slice) else super().__getitem__(place)

    def _repr_html_(self) -> str | None:
        from framesift.pipeline.query.display import as_html

        if not self or not all(hasattr(hit, "_thumbnail") for hit in self):
            return None  # Jupyter then shows the text
        return as_html(self, lambda hit: hit._thumbnail())


def as_table(hits: Sequence[Hit], fields: Sequence[str] = FIELDS) -> tuple[list[dict[str, Any]], list[str]]:
    """A flat row for each hit, with its catalogue columns after `fields`; and the names of all columns."""
    rows = [
        {name: getattr(hit, name) for name in fields}
        | {f"columns.{name}" if name in FIELDS else name: text for name, text in hit.columns.items()}
        for hit in hits
    ]
    return rows, list(dict.fromkeys([*fields, *(name for row in rows for name in row)]))
