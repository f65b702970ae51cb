"""Carry features between the index's packed form and the pictures that they come from."""

import math

import numpy as np

from framesift.tasks.arrays import Box, Doubles
from framesift.tasks.retrieval.corpus import Corpus, words_at
from framesift.tasks.retrieval.evidence import Fit
from framesift.tasks.retrieval.geometry import POSITION_STEPS
from framesift.tasks.retrieval.matching import Sides
from framesift.tasks.retrieval.query import OWN, Query
from framesift.tasks.retrieval.verification import TOLERANCE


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


def matching_points(query: Query, sides: Sides, fit: Fit) -> Doubles:
    """The matches that agree with `fit`, strongest first, with no place twice.

    A row is x and y in the query, then in the keyframe, in fractions of that picture's longer side.
    """
    matches = sides.matches[sides.starts[fit["side"]] : sides.starts[fit["side"] + 1]]
    matches = matches[np.argsort(-matches["vote"], kind="stable")]
    here, there = query.xy[matches["feature"]], np.column_stack([matches["x"], matches["y"]]) / POSITION_STEPS
    a, b, c, d, e, f = fit["affine"].tolist()
    x0, y0, x1, y1 = query.box.tolist()
    reach = TOLERANCE * min(math.sqrt(abs(a * e - b * d) * (x1 - x0) * (y1 - y0)), 1)
    points = np.hstack([here, there])[np.hypot(*(here @ [[a, d], [b, e]] + (c, f) - there).T) <= reach]
    for x in 0, 2:
        _, firsts = np.unique(points[:, x] + 1j * points[:, x + 1], return_index=True)
        points = points[np.sort(firsts)]
    return np.asarray(points)
