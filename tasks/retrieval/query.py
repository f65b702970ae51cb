"""The features that a search looks for."""

from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Box, Doubles, Floats, Int32s, UInt64s
from framesift.tasks.retrieval.corpus import Corpus, words_at
from framesift.tasks.retrieval.geometry import POSITION_STEPS, SCALE_STEPS, angle_steps
from framesift.tasks.retrieval.keyframe import Described
from framesift.tasks.vocabulary.quantizer import Quantizer

# A true match often lies just over the border of the nearest word, and finer words have more borders.
LEAST_WORDS, MOST_WORDS = 4, 8  # for each feature
ONE_WORD_IN = 24_000  # of the vocabulary, between those
OWN = -1


class Query(NamedTuple):
    """Lengths are fractions of the longer side of the query's picture."""

    xy: Floats  # (n, 2)
    smallness: Floats  # in the steps of geometry.py
    angle: Int32s  # likewise
    words: Int32s  # (n, count), nearest first; negative for none
    signatures: UInt64s  # (n, count, 2)
    origins: Int32s  # OWN, or the keyframe that lent the feature
    box: Doubles  # x0, y0, x1, y1


def make_query(described: Described, box: Box, quantizer: Quantizer) -> Query:
    count = min(max(quantizer.words // ONE_WORD_IN, LEAST_WORDS), MOST_WORDS)
    words, signatures = quantizer.encode(described.descriptors, count, probes=count)
    smallness = -SCALE_STEPS * np.log2(described.scale)
    origins = np.full(len(words), OWN, np.int32)
    return Query(
        described.xy, smallness, angle_steps(described.angle), words, signatures, origins, np.array(box)
    )


def stored_query(corpus: Corpus, keyframe: int, box: Box) -> Query:
    """The features that the index holds of a keyframe within `box`, in fractions of its longer side."""
    postings, rows = corpus.features(keyframe)
    xy = (postings.positions[rows] / POSITION_STEPS).astype(np.float32)
    inside = ((box[:2] <= xy) & (xy <= box[2:])).all(axis=1)
    rows = rows[inside]
    return Query(
        xy[inside],
        postings.poses[rows, 0].astype(np.float32),
        postings.poses[rows, 1].astype(np.int32),
        words_at(postings, rows).astype(np.int32).reshape(-1, 1),
        postings.signatures[rows].reshape(-1, 1, 2),
        np.full(len(rows), OWN, np.int32),
        np.array(box),
    )


def extend(query: Query, others: list[Query]) -> Query:
    """`query` with the features of `others` after its own."""
    columns = zip(*(part[:-1] for part in [query, *others]), strict=True)
    return Query._make([*map(np.concatenate, columns), query.box])
