"""The computing: no Dask, and no knowledge of the index's files."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from framesift.tasks.features.sift import sift

__all__ = ["sift"]


def __getattr__(name: str) -> Any:
    if name != "sift":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from framesift.tasks.features.sift import sift  # loads Numba

    return sift
