"""The light reader: it never loads Dask."""

from framesift.pipeline.query.hit import Hit, Hits
from framesift.pipeline.query.index import Index
from framesift.tasks.retrieval.parts import Ranking

__all__ = ["Hit", "Hits", "Index", "Ranking"]
