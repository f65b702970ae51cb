"""One answer to a search."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Hit:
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
