"""The features that a search looks for."""

from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Box, Doubles, Floats, Int32s, UInt64s
from framesift.tasks.retrieval.geometry import SCALE_STEPS, angle_steps
from framesift.tasks.retrieval.keyframe import Described
from framesift.tasks.vocabulary.quantizer import Quantizer

WORDS_PER_FEATURE = 4  # a true match often lies just over the border of the nearest word
PROBES = 4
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
    words, signatures = quantizer.encode(described.descriptors, WORDS_PER_FEATURE, PROBES)
    smallness = -SCALE_STEPS * np.log2(described.scale)
    origins = np.full(len(words), OWN, np.int32)
    return Query(
        described.xy, smallness, angle_steps(described.angle), words, signatures, origins, np.array(box)
    )


def extend(query: Query, others: list[Query]) -> Query:
    """`query` with the features of `others` after its own."""
    columns = zip(*(part[:-1] for part in [query, *others]), strict=True)
    return Query._make([*map(np.concatenate, columns), query.box])
