"""Query expansion: borrow the features that good hits have inside the box (Chum et al. 2007)."""

import math

import numpy as np

from framesift.tasks.retrieval.corpus import Corpus, words_at
from framesift.tasks.retrieval.evidence import Fit, Fits
from framesift.tasks.retrieval.geometry import COSINES, POSITION_STEPS, SCALE_STEPS, SINES, angle_steps
from framesift.tasks.retrieval.query import Query, extend
from framesift.tasks.vocabulary.quantizer import NO_WORD

LENDERS = 10
TRIED = 50
FEATURES_PER_LENDER = 500
MIN_INLIERS, MIN_EVIDENCE = 5, 1.0  # less than verification asks, since a loan only reorders unverified hits
REACH = 0.3  # of the box's size, beyond the inliers; what lies further off may be another thing


def expand(query: Query, fits: Fits, corpus: Corpus) -> Query:
    """`query` with features from the best of `fits`, one keyframe a still or shot."""
    fits = fits[(fits["inliers"] >= MIN_INLIERS) & (fits["evidence"] >= MIN_EVIDENCE)]
    fits = fits[np.argsort(-fits["support"], kind="stable")]
    _, firsts = np.unique(corpus.groups[fits["side"] >> 1], return_index=True)
    loans: list[Query] = []
    for fit in fits[np.sort(firsts)[:TRIED]]:
        if len(loans) < LENDERS and (loan := _borrow(query, fit, corpus)):
            loans.append(loan)
    return extend(query, loans)


def _borrow(query: Query, fit: Fit, corpus: Corpus) -> Query | None:
    """A keyframe's largest features near the inliers, as they would lie in the query."""
    keyframe, mirrored = divmod(int(fit["side"]), 2)
    postings, rows = corpus.features(keyframe)
    affine = fit["affine"].reshape(2, 3)
    back = np.linalg.inv(affine[:, :2]).T
    xy = (postings.positions.take(rows, axis=0) / POSITION_STEPS - affine[:, 2]) @ back
    reach = REACH * math.sqrt(np.prod(query.box[2:] - query.box[:2]))
    x0, y0 = np.maximum(query.box[:2], fit["extent"][:2] - reach)
    x1, y1 = np.minimum(query.box[2:], fit["extent"][2:] + reach)
    inside = np.flatnonzero((xy[:, 0] >= x0) & (xy[:, 0] <= x1) & (xy[:, 1] >= y0) & (xy[:, 1] <= y1))
    if fit["inliers"] > len(inside) / 2:
        return None  # a copy of the query has nothing new to lend
    inside = inside[np.argsort(postings.poses[rows[inside], 0], kind="stable")[:FEATURES_PER_LENDER]]
    rows = rows[inside]
    smallness, angle = postings.poses.take(rows, axis=0).T
    dx, dy = (np.column_stack([COSINES[angle], SINES[angle]]) @ back).T
    words = np.full((len(rows), query.words.shape[1]), NO_WORD, np.int32)
    signatures = np.zeros((len(rows), *query.signatures.shape[1:]), np.uint64)
    words[:, 0], signatures[:, 0] = (
        words_at(postings, rows) ^ mirrored,
        postings.signatures.take(rows, axis=0),
    )
    return Query(
        xy[inside].astype(np.float32),
        (smallness - SCALE_STEPS / 2 * math.log2(abs(np.linalg.det(back)))).astype(np.float32),
        angle_steps(np.arctan2(dy, dx)),
        words,
        signatures,
        np.full(len(rows), keyframe, np.int32),
        query.box,
    )
