import numpy as np

from framesift.tasks.retrieval.inversion import invert
from framesift.tasks.retrieval.matching import MAX_DISTANCE, WEIGHT_OF_DISTANCE, find_matches, group_by_side
from framesift.tasks.retrieval.postings import words_of
from framesift.tasks.retrieval.votes import count_votes, damp_bursts
from tests.tasks.retrieval.scenes import described, query, vocabulary


def test_matches_equal_a_comparison_of_all_pairs():
    asked, postings = query(1), invert([described(seed) for seed in range(4)], vocabulary())
    allowed = np.array([True, True, False, True])
    found = find_matches(asked, [postings, postings], [np.zeros(4, bool), allowed])

    twin = asked.words[..., None] ^ words_of(postings)
    distance = np.bitwise_count(asked.signatures[:, :, None] ^ postings.signatures).sum(axis=-1)
    feature, _, row = at = np.nonzero(
        (twin >> 1 == 0) & (distance <= MAX_DISTANCE) & allowed[postings.keyframes]
    )
    sides = 2 * (4 + postings.keyframes[row]) + twin[at]
    plain = zip(sides, feature, WEIGHT_OF_DISTANCE[distance[at]], *postings.positions[row].T, strict=True)
    assert len(found) > 400
    assert sorted(found[["side", "feature", "weight", "x", "y"]].tolist()) == sorted(plain)


def test_no_match_is_lost_when_there_are_very_many():
    one, many = invert([described(1)], vocabulary()), invert([described(1)] * 1000, vocabulary())
    each = len(find_matches(query(1), [one], [np.ones(1, bool)]))
    found = find_matches(query(1), [many], [np.ones(1000, bool)])
    assert len(found) > 1 << 18
    assert (np.bincount(found["side"] >> 1) == each).all()


def test_a_repeated_pattern_votes_as_one():
    asked = query(1)
    matches = find_matches(asked, [invert([described(1)], vocabulary())], [np.ones(1, bool)])[:1].repeat(110)
    matches["side"], matches["weight"] = [0] * 100 + [2] * 10, 1
    # Ten features that all match each other, and ten that match one to one.
    matches["feature"] = [*np.arange(100) // 10, *range(10)]
    matches["x"] = 999 * (np.arange(110) % 10)
    sides = group_by_side([matches], 2)
    damp_bursts(sides, len(asked.xy))
    votes = count_votes(sides, asked.angle, np.ones(len(asked.xy), np.float32), False)
    assert np.isclose(votes[0], votes[2], rtol=1e-4)
    assert votes[2] > 0
