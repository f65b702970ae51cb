"""Search a published index."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from io import BytesIO
from typing import TYPE_CHECKING, BinaryIO, Literal

import numpy as np

from framesift.pipeline.locations import Location
from framesift.pipeline.media import open_media
from framesift.pipeline.query.hit import Hit, Hits
from framesift.pipeline.query.topics import Topics
from framesift.pipeline.store.snapshot import Keyframe, Snapshot
from framesift.tasks.arrays import Box, Doubles
from framesift.tasks.errors import NothingToMatchError, UsageError
from framesift.tasks.media.geometry import clip_box
from framesift.tasks.media.query import read_query
from framesift.tasks.picture import Picture
from framesift.tasks.retrieval.corpus import Corpus
from framesift.tasks.retrieval.evidence import Fit
from framesift.tasks.retrieval.keyframe import describe
from framesift.tasks.retrieval.matching import Sides
from framesift.tasks.retrieval.outline import matching_points, outline
from framesift.tasks.retrieval.parts import Ranking
from framesift.tasks.retrieval.query import Query, make_query, stored_query
from framesift.tasks.retrieval.ranking import Ranked, best_of_groups, rank
from framesift.tasks.vocabulary.quantizer import Quantizer

if TYPE_CHECKING:
    from framesift.tasks.retrieval.tfidf import TfIdf

RankingChoice = Literal["default", "tfidf", "topics"] | Ranking


class Index:
    """An index as it was when opened. Its files are mapped, not read, and threads may share it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    @classmethod
    def open(cls, location: Location) -> "Index":
        return cls(Snapshot.open(location))

    def search(
        self,
        file: Location | BinaryIO,
        *,
        at: float | None = None,
        page: int = 1,
        box: Box | None = None,
        top: int = 20,
        ranking: RankingChoice = "default",
        where: Sequence[str] = (),
        points: int = 0,
    ) -> Hits:
        """Find what is in `box` of a picture, or of a video `at` some seconds. One hit a still or shot.

        Each verified hit comes with up to `points` of its matching points.
        """
        picture = self.read(file, at=at, page=page, box=box)
        return self.search_picture(picture, top=top, ranking=ranking, where=where, points=points)

    def read(
        self, file: Location | BinaryIO, *, at: float | None = None, page: int = 1, box: Box | None = None
    ) -> Picture:
        """Decode a query at the size that this index's features need."""
        if box is not None and np.shape(box) != (4,):
            raise UsageError(f"A box is four numbers of pixels, (x0, y0, x1, y1), not {box!r}.")
        if not isinstance(file, str | os.PathLike):
            if not hasattr(file, "read"):
                raise UsageError(f"A query is a path, a URL or a binary file, not {type(file).__name__}.")
            return read_query(file, self.snapshot.settings.features.pixels, at, box, page)
        with open_media(os.fspath(file)) as opened:
            return self.read(opened, at=at, page=page, box=box)

    def search_picture(
        self,
        picture: Picture,
        *,
        top: int = 20,
        ranking: RankingChoice = "default",
        where: Sequence[str] = (),
        points: int = 0,
    ) -> Hits:
        """As `search`, for a picture that is decoded already."""
        likeness = self.topics.like_picture(picture) if ranking == "topics" else None
        query = self._describe(picture)
        ranked = self._rank(query, where, ranking, likeness)
        return self._hits(query, max(picture.width, picture.height), ranked, top, points)

    def search_keyframe(
        self,
        keyframe: int,
        *,
        box: Box | None = None,
        top: int = 20,
        ranking: RankingChoice = "default",
        where: Sequence[str] = (),
        points: int = 0,
    ) -> Hits:
        """As `search`, with the stored features of a hit's `keyframe`. It needs none of the sources."""
        place = self._place(keyframe)
        size = place.width, place.height
        region = clip_box(box, size)
        shares = tuple(np.divide(region, size * 2))
        likeness = self.topics.like_keyframe(keyframe, shares) if ranking == "topics" else None
        query = stored_query(self._corpus, keyframe, tuple(np.divide(region, max(size))))
        return self._hits(query, max(size), self._rank(query, where, ranking, likeness), top, points)

    def warm_up(self) -> None:
        """Load the kernels and tables that the first search would otherwise wait for."""
        live = self.snapshot.live
        if len(live):
            richest = int(live[self._corpus.feature_counts[live].argmax()])
            segment, number = self.snapshot.locate(richest)
            self._describe(self.read(BytesIO(segment.thumbnail(number))))
            with suppress(NothingToMatchError):  # no keyframe has features
                self.search_keyframe(richest)

    def thumbnail(self, hit: Hit) -> bytes:
        """A small JPEG of the hit's whole picture, from the index."""
        segment, number = self.snapshot.locate(hit.keyframe)
        return segment.thumbnail(number)

    def _place(self, keyframe: int) -> Keyframe:
        return self.snapshot.keyframe(*self.snapshot.locate(keyframe))

    def _describe(self, picture: Picture) -> Query:
        features, whole = self.snapshot.settings.features, (0, 0, picture.width, picture.height)
        described = describe(picture, features if picture.region == whole else features.for_box())
        x0, y0, x1, y1 = np.divide(picture.region, max(picture.width, picture.height))
        return make_query(described, (x0, y0, x1, y1), self._quantizer)

    def _hits(self, query: Query, side: int, ranked: Ranked, top: int, points: int) -> Hits:
        """`side` is the longer side of the query's picture, in pixels."""
        if top < 1:
            raise UsageError(f"top is the number of hits to give, so at least 1, not {top}.")
        fits = dict(zip(ranked.verified["side"].tolist(), ranked.verified, strict=True))
        hits = Hits()
        for score, place, matched in self._best(ranked, top):
            hit = _hit(query, ranked.sides, score, place, matched, fits.get(matched))
            if points > 0 and hit.verified:
                pixels = np.repeat([side, max(place.width, place.height)], 2)
                found = matching_points(query, ranked.sides, fits[matched])[:points]
                hit.points.extend((found * pixels).round(1).tolist())
            segment, number = self.snapshot.locate(hit.keyframe)
            hits.append(hit.pictured(partial(segment.thumbnail, number)))
        return hits

    def _rank(
        self, query: Query, where: Sequence[str], ranking: RankingChoice, likeness: Doubles | None
    ) -> Ranked:
        """`likeness` is each keyframe's score by topics, if that is the ranking."""
        conditions = [where] if isinstance(where, str) else where
        allowed = np.concatenate([np.empty(0, bool), *self.snapshot.where(conditions)])
        if not len(query.xy) and likeness is None:
            raise NothingToMatchError(
                "There is nothing to match: that picture, box or moment is blank or too small."
            )
        if isinstance(ranking, Ranking):
            return rank(query, self._corpus, allowed, ranking)
        if ranking == "default":
            return rank(query, self._corpus, allowed, Ranking())
        if ranking not in ("tfidf", "topics"):
            raise UsageError(f"The ranking is 'default', 'tfidf' or 'topics', not {ranking!r}.")
        # Verification only marks the hits here, and neither of these rankings knows mirroring.
        marked = rank(query, self._corpus, allowed, Ranking(expansion=False))
        scores = np.zeros_like(marked.scores)
        if likeness is None:
            scores[::2] = self._tfidf.scores(query, allowed)
        else:
            scores[::2] = likeness * (allowed & (self._corpus.feature_counts > 0))  # a blank is never a hit
        return marked._replace(scores=scores)

    def _best(self, ranked: Ranked, top: int) -> list[tuple[float, Keyframe, int]]:
        """The score, place and side of each hit."""
        best = best_of_groups(ranked.scores, self._corpus, 1, top)
        # Equal scores go by name, not by the order in which sources happened to be added.
        sides, scores = best.tolist(), ranked.scores[best].tolist()
        found = [(score, self._place(side >> 1), side) for score, side in zip(scores, sides, strict=True)]
        found.sort(key=lambda entry: (-entry[0], entry[1].source, entry[1].page, entry[1].time))
        return found[:top]

    @cached_property
    def topics(self) -> Topics:
        return Topics(self.snapshot)

    @cached_property
    def _corpus(self) -> Corpus:
        return Corpus(self.snapshot.postings, self.snapshot.groups)

    @cached_property
    def _quantizer(self) -> Quantizer:
        return Quantizer(self.snapshot.vocabulary)

    @cached_property
    def _tfidf(self) -> "TfIdf":
        from framesift.tasks.retrieval.tfidf import TfIdf  # loads SciPy

        return TfIdf(self._corpus, self.snapshot.document_frequencies, self.snapshot.keyframe_count)


def _hit(query: Query, sides: Sides, score: float, place: Keyframe, side: int, fit: Fit | None) -> Hit:
    corners = None if fit is None else outline(query, sides, fit) * max(place.width, place.height)
    return Hit(
        source=place.source,
        page=place.page,
        time=place.time,
        start=place.start,
        end=place.end,
        score=float(f"{score:.5g}"),
        inliers=0 if fit is None else int(fit["inliers"]),
        verified=fit is not None,
        mirrored=fit is not None and bool(side & 1),
        outline=None if corners is None else (corners.round(1) + 0).tolist(),
        width=place.width,
        height=place.height,
        columns=place.columns,
        keyframe=side >> 1,
    )
