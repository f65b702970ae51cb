import numpy as np

from framesift.tasks.copies.gists import NEAREST, near_gists


def test_near_gists_are_those_of_an_exact_search():
    random = np.random.default_rng(0)
    originals = random.integers(1 << 63, size=2000).astype(np.uint64)
    flips = np.bitwise_or.reduce(np.uint64(1) << random.integers(63, size=(3, 2000)).astype(np.uint64))
    seekers = np.arange(2000)
    found = near_gists(np.concatenate([originals, originals ^ flips]), seekers, np.arange(4000))
    assert found.tolist() == np.column_stack([seekers, seekers + 2000]).tolist()


def test_equal_gists_cost_a_few_candidates_each():
    everyone = np.arange(500)
    counts = np.bincount(near_gists(np.full(500, 7, np.uint64), everyone, everyone)[:, 0], minlength=500)
    assert counts.min() >= 1 and counts.max() <= NEAREST
