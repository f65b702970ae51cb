"""Sivic and Zisserman's ranking (2003): the cosine of tf-idf vectors, then spatial consistency."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from framesift.tasks.arrays import Bools, Doubles, Int64s, UInt32s
from framesift.tasks.retrieval.corpus import Corpus, words_at
from framesift.tasks.retrieval.inversion import run_starts, words_of
from framesift.tasks.retrieval.postings import Postings
from framesift.tasks.retrieval.query import Query

STOPPED_SHARE = 0.05  # of the words, the most frequent
NEIGHBOURS = 15
RERANKED = 100


class TfIdf:
    """The keyframes' unit tf-idf vectors. They depend on the whole corpus, so they are derived, not stored."""

    def __init__(self, corpus: Corpus, frequencies: UInt32s, keyframes: int) -> None:
        self._corpus = corpus
        # The added 1 keeps a word that every keyframe holds from weighing nothing.
        idf = np.log((keyframes + 1) / np.maximum(frequencies, 1))
        self._idf = np.where(frequencies > np.quantile(frequencies, 1 - STOPPED_SHARE), 0, idf)
        self._vectors = [self._unit_vectors(postings) for postings in corpus.segments]

    def cosines(self, query: Query) -> Doubles:
        words, counts = np.unique(query.words[:, 0], return_counts=True)
        vector = counts * self._idf[words]
        vector /= np.linalg.norm(vector) or 1
        return np.concatenate([np.empty(0), *(vector @ vectors[words] for vectors in self._vectors)])

    def scores(self, query: Query, allowed: Bools) -> Doubles:
        """Each keyframe's cosine, plus its votes for spatial consistency if it is among the best."""
        scores = self.cosines(query) * allowed
        floor = np.sort(scores)[-RERANKED:].min(initial=np.inf)
        around = _neighbours(query.xy, np.arange(len(query.xy)))
        for keyframe in np.flatnonzero((scores >= floor) & (scores > 0)):
            scores[keyframe] += self._consistency(query, around, int(keyframe))
        return scores

    def _unit_vectors(self, postings: Postings) -> csr_array:
        """(words, keyframes)."""
        starts = run_starts(postings)
        words, keyframes = words_of(postings)[starts], postings.keyframes[starts]
        weights = np.diff(starts, append=len(postings.keyframes)) * self._idf[words]
        lengths = np.sqrt(np.bincount(keyframes, weights**2, len(postings.feature_counts)))
        weights = (weights / np.maximum(lengths, 1e-12)[keyframes]).astype(np.float32)
        return csr_array((weights, (words, keyframes)), shape=(len(self._idf), len(lengths)))

    def _consistency(self, query: Query, around_query: csr_array, keyframe: int) -> int:
        """A match gets a vote from each query feature near it that matches near it in the keyframe too."""
        postings, rows = self._corpus.features(keyframe)
        asked, held = query.words[:, 0], words_at(postings, rows)
        matched = np.flatnonzero(np.isin(held, asked) & (self._idf[held] > 0))
        same = _one_hot(asked, len(self._idf)) @ _one_hot(held[matched], len(self._idf)).T
        around = _neighbours(postings.positions[rows], matched)[:, matched]
        return int(same.multiply(around_query @ (same @ around.T > 0).astype(np.int32)).sum())


def _one_hot(words: np.ndarray, width: int) -> csr_array:
    return csr_array((np.ones(len(words), np.int32), words, np.arange(len(words) + 1)), (len(words), width))


def _neighbours(xy: np.ndarray, chosen: Int64s) -> csr_array:
    """(chosen, points): 1 where the point is one of the nearest to the chosen one, and not at its place."""
    distances, nearest = KDTree(xy, balanced_tree=False).query(xy[chosen], NEIGHBOURS + 1)
    rows, ranks = np.nonzero((distances > 0) & np.isfinite(distances))
    return csr_array((np.ones(len(rows), np.int32), (rows, nearest[rows, ranks])), (len(chosen), len(xy)))
