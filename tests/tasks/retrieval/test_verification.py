import numpy as np
import pytest

from framesift.tasks.retrieval.evidence import is_verified
from framesift.tasks.retrieval.geometry import angle_steps, pack_positions
from framesift.tasks.retrieval.matching import MATCH, group_by_side
from framesift.tasks.retrieval.query import OWN, Query
from framesift.tasks.retrieval.verification import verify

SAME = np.array([[1.0, 0, 0], [0, 1, 0]])
SHEARED = np.array([[0.3, -0.35, 0.5], [0.45, 0.2, 0.1]])
MIRRORED = np.array([[-0.6, 0.1, 0.8], [0, 0.5, 0.2]])


def fit(affine, inliers, outliers=0, rows=(0, 1), origin=OWN):
    """Verify matches of which `inliers` lie between `rows` and follow `affine`, and the rest are random."""
    random, count = np.random.default_rng(0), inliers + outliers
    xy, angle = random.uniform((0, rows[0]), (1, rows[1]), (count, 2)), random.uniform(0, 7, count)
    words, signatures = np.zeros((count, 1), np.int32), np.zeros((count, 1, 2), np.uint64)
    smallness, origins = np.full(count, 130, np.float32), np.full(count, origin, np.int32)
    box = np.array([0.0, 0, 1, 1])
    query = Query(xy.astype(np.float32), smallness, angle_steps(angle), words, signatures, origins, box)

    area, there = np.linalg.det(affine[:, :2]), xy @ affine[:, :2].T + affine[:, 2]
    dx, dy = affine[:, :2] @ [np.cos(angle), np.sin(angle)]
    there[inliers:] = random.uniform(0, 1, (outliers, 2))
    matches = np.zeros(count, MATCH)
    matches["side"], matches["feature"] = area < 0, np.arange(count)
    matches["vote"] = np.where(np.arange(count) < inliers, 0.3, random.uniform(0, 0.32, count))
    matches["x"], matches["y"] = pack_positions(there).T
    matches["smallness"], matches["angle"] = 130 - 8 * np.log2(abs(area)), angle_steps(np.arctan2(dy, dx))
    return verify(query, np.ones(count, np.float32), group_by_side([matches], 1), np.array([int(area < 0)]))


@pytest.mark.parametrize("affine", [SAME, SHEARED, MIRRORED])
def test_a_planted_map_is_found_among_outliers(affine):
    fits = fit(affine, 30, 200)
    assert is_verified(fits).all()
    assert np.abs(fits["affine"][0] - affine.ravel()).max() < 0.01
    assert 29 <= fits["inliers"][0] <= 33


def test_chance_matches_are_not_verified_however_many():
    assert not is_verified(fit(SAME, 0, 5000)).any()


def test_a_line_of_matches_needs_more_than_a_patch_does():
    assert is_verified(fit(SAME, 20)).all()
    assert not is_verified(fit(SAME, 20, rows=(0.5, 0.53))).any()


def test_lent_features_give_support_but_no_evidence():
    (lent,) = fit(SAME, 50, origin=7)
    assert lent["support"] > 10
    assert (lent["evidence"], lent["inliers"]) == (0, 0)
