"""Read an index's `topics` analysis: what each topic holds, and which keyframes are alike in their topics."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from framesift.pipeline.store.analyses import Matrix, find
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.arrays import Box, Doubles, Floats, Int64s
from framesift.tasks.errors import NothingToMatchError
from framesift.tasks.picture import Picture

_CANDIDATES = 1000  # keyframes of a topic
_TINY = 1e-30


class Topic(NamedTuple):
    number: int
    share: float  # of the corpus
    keyframes: Int64s  # those with most of it, one a still or shot


class Topics:
    """Rows are read a block at a time, so memory is a few bytes a keyframe."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self._analysis = snapshot, snapshot.analysis("topics")
        self._kind = self._analysis.settings["model"]

    @cached_property
    def listed(self) -> list[Topic]:
        """The largest first."""
        count = self._analysis.settings["topics"]
        sizes, best, values = (
            np.zeros(count),
            np.empty((0, count), np.int64),
            np.empty((0, count), np.float32),
        )
        for keyframes, rows in self._rows():
            sizes += np.abs(rows).sum(axis=0, dtype=np.float64)
            best = np.vstack([best, np.broadcast_to(keyframes[:, None], rows.shape)])
            values = np.vstack([values, self._directions(rows)])
            kept = np.argsort(-values, axis=0, kind="stable")[:_CANDIDATES]
            best, values = np.take_along_axis(best, kept, 0), np.take_along_axis(values, kept, 0)
        found = []
        for number, share in enumerate((sizes / (sizes.sum() or 1)).tolist()):
            _, firsts = np.unique(self.snapshot.groups[best[:, number]], return_index=True)
            found.append(Topic(number, share, best[np.sort(firsts), number]))
        return sorted(found, key=lambda topic: -topic.share)

    def top_words(self, number: int) -> Int64s:
        """All words, those that most set a topic apart first. A word that is common everywhere doesn't."""
        topic_word = self._analysis.model["topic_word"]
        scores = topic_word[number]
        if self._kind != "lsa":
            scores = scores * np.log(scores / topic_word.mean(axis=0))
        return np.argsort(-scores, kind="stable")

    def like_picture(self, picture: Picture) -> Doubles:
        """For every keyframe, its likeness to a picture or a box of one, from 0 to 1. Removed ones have 0."""
        from framesift.pipeline.query.encoding import word_counts  # loads Numba

        return self._like(word_counts(self.snapshot, picture))

    def like_keyframe(self, keyframe: int, box: Box = (0, 0, 1, 1)) -> Doubles:
        """Likewise for a keyframe, with a box in shares of its width and height."""
        from framesift.pipeline.query.encoding import word_patches

        words, centres, _ = word_patches(self.snapshot, keyframe)
        inside = ((centres >= box[:2]) & (centres <= box[2:])).all(axis=1)
        return self._like(
            np.bincount(words[inside], minlength=self._analysis.model["topic_word"].shape[1])[None]
        )

    def _like(self, counts: Matrix) -> Doubles:
        from framesift.tasks.topics.model import TopicModel

        if not counts.sum():
            raise NothingToMatchError("There is nothing to match: that picture or box is blank or too small.")
        (query,) = self._directions(TopicModel.from_arrays(self._kind, self._analysis.model).fold_in(counts))
        scores = np.zeros(len(self.snapshot.keys))
        for keyframes, rows in self._rows():
            scores[keyframes] = np.clip(self._directions(rows) @ query, 0, 1)
        return scores

    def _directions(self, rows: Floats) -> Floats:
        """Unit vectors. The dot product of roots of probabilities is the Bhattacharyya coefficient."""
        if self._kind != "lsa":
            return np.sqrt(rows)
        directions: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), _TINY)
        return directions

    def _rows(self) -> Iterator[tuple[Int64s, Floats]]:
        """The live keyframes of each block, and their topics."""
        for block, places in zip(self._analysis.blocks, self._places, strict=True):
            yield self.snapshot.live[places[places >= 0]], block["topics"][places >= 0]

    @cached_property
    def _places(self) -> list[Int64s]:
        keys = self.snapshot.keys[self.snapshot.live]
        order = np.argsort(keys)
        return [find(keys, block.keys, order) for block in self._analysis.blocks]
