"""The default ranking: vote, verify the best, expand the query, and vote and verify once more."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Bools, Doubles, Floats, Int64s, stable_order
from framesift.tasks.retrieval.corpus import Corpus
from framesift.tasks.retrieval.evidence import FIT, Fits, is_verified
from framesift.tasks.retrieval.expansion import expand
from framesift.tasks.retrieval.matching import Matches, Sides, find_matches, group_by_side
from framesift.tasks.retrieval.parts import Ranking
from framesift.tasks.retrieval.query import Query
from framesift.tasks.retrieval.verification import verify
from framesift.tasks.retrieval.votes import centrality, count_votes, damp_bursts, idf

SHORTLIST = 200  # sides verified at a time
LENDERS = 10
CROWD = 2000  # keyframes; among more, those two grow, up to double, as chance matches crowd out true ones
GO_ON_SHARE = 0.1  # while this much of a shortlist's last quarter is verified, another follows
SIDES_PER_SHOT = 3  # so that one long shot can't fill the shortlist
VOTE_SHARE = 0.3  # of an unverified hit's score, beside its support


class Ranked(NamedTuple):
    scores: Doubles  # for each side: above 1 if it is verified, and 0 if nothing matched
    verified: Fits
    sides: Sides  # the matches of the query's own features


def rank(query: Query, corpus: Corpus, allowed: Bools, parts: Ranking) -> Ranked:
    """Score the sides of the allowed keyframes.

    Verified ones come first, in the order of their likeness to the query itself. So expansion
    can find more, but never displaces a direct match.
    """
    effort = min(max(int(allowed.sum()) / CROWD, 1), 2)
    shortlist, lenders = round(effort * SHORTLIST), round(effort * LENDERS)
    masks = list(corpus.split(allowed))
    matches = find_matches(query, corpus.segments, masks)
    sides, importance, votes = _vote(query, [matches], corpus, allowed, parts)
    fits = np.zeros(0, FIT)
    if parts.verification:
        fits = verify_best(query, importance, sides, votes, corpus, shortlist)
    verified = fits[is_verified(fits)]

    # With nothing verified, the thing is likely absent, and expansion would only drift.
    expanded = expand(query, fits, corpus, lenders) if parts.expansion and len(verified) else query
    if len(expanded.xy) > len(query.xy):
        lent = find_matches(expanded, corpus.segments, masks, skip=len(query.xy))
        all_sides, all_importance, votes = _vote(expanded, [matches, lent], corpus, allowed, parts)
        settled = np.isin(corpus.groups, corpus.groups[verified["side"] >> 1]).repeat(2)
        fits = verify_best(
            expanded, all_importance, all_sides, np.where(settled, 0, votes), corpus, shortlist
        )
        late = verify(query, importance, sides, fits["side"][is_verified(fits)])
        verified = np.concatenate([verified, late[is_verified(late)]])

    scores = VOTE_SHARE * votes.astype(np.float64)
    scores[fits["side"]] += fits["support"]
    scores /= scores + 10
    scores[verified["side"]] = 1 + verified["support"]
    return Ranked(scores, verified, sides)


def verify_best(
    query: Query, importance: Floats, sides: Sides, votes: Floats, corpus: Corpus, shortlist: int
) -> Fits:
    """Verify sides in the order of their votes, for as long as that keeps finding the thing."""
    batches, done = [np.zeros(0, FIT)], 0
    while len(best := best_of_groups(votes, corpus, SIDES_PER_SHOT, done + shortlist)) > done:
        batches.append(verify(query, importance, sides, best[done:]))
        done = len(best)
        if is_verified(batches[-1][-shortlist // 4 :]).mean() < GO_ON_SHARE:
            break
    return np.concatenate(batches)


def best_of_groups(scores: Floats | Doubles, corpus: Corpus, each: int, count: int) -> Int64s:
    """The best `count` sides that scored, in order, and at most `each` of one still or shot.

    Those that tie with the last come too, so that their order in the index decides nothing.
    """
    scored = np.flatnonzero(scores)
    values, looked = scores[scored], count
    while True:
        looked = min(4 * looked, len(values))
        best = scored[values >= np.partition(values, -looked)[-looked]] if looked else scored
        best = best[np.argsort(-scores[best], kind="stable")]
        groups = corpus.groups[best >> 1]
        order = stable_order(groups)
        best = np.delete(best, order[each:][groups[order[each:]] == groups[order[:-each]]])
        if len(best) >= count or looked == len(values):
            return np.asarray(best[scores[best] >= scores[best[:count]].min(initial=np.inf)])


def _vote(
    query: Query, matches: Sequence[Matches], corpus: Corpus, allowed: Bools, parts: Ranking
) -> tuple[Sides, Floats, Floats]:
    """The matches by side, each query feature's importance, and each side's votes."""
    sides = group_by_side(matches, corpus.keyframes)
    if parts.bursts:
        damp_bursts(sides, len(query.xy))
    importance = idf(sides, len(query.xy), max(int(allowed.sum()), 1))
    if parts.centre:
        importance *= centrality(query)
    # Dividing by a keyframe's features, as tf-idf does, would let crowds of small pictures win by chance.
    return sides, importance, count_votes(sides, query.angle, importance, parts.rotation)
