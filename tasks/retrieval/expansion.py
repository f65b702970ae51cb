"""Query expansion: borrow the features that good hits have inside the box (Chum et al. 2007)."""

import math

import numpy as np

from framesift.tasks.arrays import Doubles, Floats, Int64s, UInt8s, UInt16s
from framesift.tasks.kernels.compiler import frozen, kernel
from framesift.tasks.retrieval.corpus import Corpus, words_at
from framesift.tasks.retrieval.evidence import Fit, Fits
from framesift.tasks.retrieval.geometry import COSINES, POSITION_STEPS, SCALE_STEPS, SINES, angle_steps
from framesift.tasks.retrieval.query import Query, extend
from framesift.tasks.vocabulary.quantizer import NO_WORD

TRIED = 50
FEATURES_PER_LENDER = 500
MIN_INLIERS, MIN_EVIDENCE = 5, 1.0  # less than verification asks, since a loan only reorders unverified hits
REACH = 0.3  # of the box's size, beyond the inliers; what lies further off may be another thing


def expand(query: Query, fits: Fits, corpus: Corpus, lenders: int) -> Query:
    """`query` with features from the best `lenders` of `fits`, one keyframe a still or shot."""
    fits = fits[(fits["inliers"] >= MIN_INLIERS) & (fits["evidence"] >= MIN_EVIDENCE)]
    fits = fits[np.argsort(-fits["support"], kind="stable")]
    _, firsts = np.unique(corpus.groups[fits["side"] >> 1], return_index=True)
    loans: list[Query] = []
    for fit in fits[np.sort(firsts)[:TRIED]]:
        if len(loans) < lenders and (loan := _borrow(query, fit, corpus)):
            loans.append(loan)
    return extend(query, loans)


def _borrow(query: Query, fit: Fit, corpus: Corpus) -> Query | None:
    """A keyframe's largest features near the inliers, as they would lie in the query."""
    keyframe, mirrored = divmod(int(fit["side"]), 2)
    postings, rows = corpus.features(keyframe)
    a, b, c, d, e, f = fit["affine"].tolist()
    area = a * e - b * d
    back = np.array([e, -b, b * f - e * c, -d, a, d * c - a * f]) / area
    places, poses = np.empty((len(rows), 4), np.float32), frozen(postings.poses)
    inside = _map_back(frozen(postings.positions), poses, rows, back, fit["extent"], query.box, places)
    if fit["inliers"] > inside / 2:
        return None  # a copy of the query has nothing new to lend
    smallness = poses[rows[:inside], 0]
    chosen = np.sort(np.argsort(smallness, kind="stable")[:FEATURES_PER_LENDER])
    rows, places = rows[chosen], places.take(chosen, axis=0)
    words = np.full((len(rows), query.words.shape[1]), NO_WORD, np.int32)
    signatures = np.zeros((len(rows), *query.signatures.shape[1:]), np.uint64)
    words[:, 0] = words_at(postings, rows) ^ mirrored
    signatures[:, 0] = postings.signatures.take(rows, axis=0)
    return Query(
        places[:, :2],
        smallness[chosen] + np.float32(SCALE_STEPS / 2 * math.log2(abs(area))),
        angle_steps(np.arctan2(places[:, 3], places[:, 2])),
        words,
        signatures,
        np.full(len(rows), keyframe, np.int32),
        query.box,
    )


@kernel
def _map_back(
    positions: UInt16s,
    poses: UInt8s,
    rows: Int64s,
    back: Doubles,
    extent: Doubles,
    box: Doubles,
    places: Floats,
) -> int:
    """Keep in `rows` those that `back` takes near `extent`, write their (x, y, dx, dy), and count them."""
    reach = REACH * math.sqrt((box[2] - box[0]) * (box[3] - box[1]))
    x0, y0 = max(box[0], extent[0] - reach), max(box[1], extent[1] - reach)
    x1, y1 = min(box[2], extent[2] + reach), min(box[3], extent[3] + reach)
    count = 0
    for row in rows:
        u, v = positions[row, 0] * (1 / POSITION_STEPS), positions[row, 1] * (1 / POSITION_STEPS)
        du, dv = COSINES[poses[row, 1]], SINES[poses[row, 1]]
        x, y = back[0] * u + back[1] * v + back[2], back[3] * u + back[4] * v + back[5]
        rows[count], places[count, 0], places[count, 1] = row, x, y
        places[count, 2], places[count, 3] = back[0] * du + back[1] * dv, back[3] * du + back[4] * dv
        count += (x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1)
    return count
