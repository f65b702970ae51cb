"""Sivic and Zisserman's ranking (2003): the cosine of tf-idf vectors, then spatial consistency."""

import numpy as np
from scipy.sparse import csr_array

from framesift.tasks.arrays import Bools, Doubles, UInt32s
from framesift.tasks.retrieval.consistency import consistency, neighbours
from framesift.tasks.retrieval.corpus import Corpus, words_at
from framesift.tasks.retrieval.postings import Postings, begins_run, words_of
from framesift.tasks.retrieval.query import Query
from framesift.tasks.vocabulary.quantizer import NO_WORD

STOPPED_SHARE = 0.05  # of the words, the most frequent
RERANKED = 100


class TfIdf:
    """The keyframes' unit tf-idf vectors. They depend on the whole corpus, so they are not stored."""

    def __init__(self, corpus: Corpus, frequencies: UInt32s, keyframes: int) -> None:
        self._corpus = corpus
        # The added 1 keeps a word that every keyframe holds from weighing nothing.
        idf = np.log((keyframes + 1) / np.maximum(frequencies, 1))
        self._idf = np.where(frequencies > np.quantile(frequencies, 1 - STOPPED_SHARE), 0, idf)
        self._vectors = [self._unit_vectors(postings) for postings in corpus.segments]

    def cosines(self, query: Query) -> Doubles:
        words, counts = np.unique(query.words[:, 0], return_counts=True)
        weights = counts * self._idf[words]
        vector = weights / (np.linalg.norm(weights) or 1)
        return np.concatenate([np.empty(0), *(vector @ vectors[words] for vectors in self._vectors)])

    def scores(self, query: Query, allowed: Bools) -> Doubles:
        """Each keyframe's cosine, plus its votes for spatial consistency if it is among the best."""
        scores = self.cosines(query) * allowed
        floor = np.sort(scores)[-RERANKED:].min(initial=np.inf)
        around = neighbours(query.xy)
        asked = np.where(self._idf[query.words[:, 0]] > 0, query.words[:, 0], NO_WORD)
        for keyframe in np.flatnonzero((scores >= floor) & (scores > 0)):
            postings, rows = self._corpus.features(int(keyframe))
            scores[keyframe] += consistency(asked, around, words_at(postings, rows), postings.positions[rows])
        return scores

    def _unit_vectors(self, postings: Postings) -> csr_array:
        """(words, keyframes)."""
        starts = np.flatnonzero(begins_run(postings))
        words, keyframes = words_of(postings)[starts], postings.keyframes[starts]
        weights = np.diff(starts, append=len(postings.keyframes)) * self._idf[words]
        lengths = np.sqrt(np.bincount(keyframes, weights**2, len(postings.feature_counts)))
        weights = (weights / np.maximum(lengths, 1e-12)[keyframes]).astype(np.float32)
        return csr_array((weights, (words, keyframes)), shape=(len(self._idf), len(lengths)))
