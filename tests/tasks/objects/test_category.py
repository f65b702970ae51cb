import numpy as np
import pytest
from scipy.stats import multivariate_normal

from framesift.tasks.objects.appearance import CONTEXT_WEIGHT, context_moments, context_ratios, fit_context
from framesift.tasks.objects.category import choose_threshold, equal_error_rate
from framesift.tasks.objects.regions import Regions


@pytest.mark.parametrize(
    ("ours", "theirs", "rate"),
    [([3, 4], [1, 2], 0), ([1, 2], [3, 4], 1), ([1, 5, 6, 7], [0, 2, 3, 8], 0.25), ([1, 1], [1, 1], 0.5)],
)
def test_the_equal_error_rate(ours, theirs, rate):
    assert equal_error_rate(np.array(ours), np.array(theirs)) == rate


def test_the_threshold_ignores_an_outlier_and_the_sizes_of_the_classes():
    rng = np.random.default_rng(0)
    ours, theirs = np.append(rng.normal(50, 8, 30), -500), rng.normal(-10, 8, 3000)
    assert 10 < choose_threshold(ours, theirs) < 30


def test_context_is_the_log_ratio_of_two_gaussians():
    rng = np.random.default_rng(0)
    gaussians = multivariate_normal([1, 0], [[1, 0.5], [0.5, 2]]), multivariate_normal([0, 0], 0.7)
    ours, theirs = (
        Regions(np.zeros((20_000, 1, 6, 3)), each.rvs((20_000, 6), rng)[:, None], np.full(20_000, 5))
        for each in gaussians
    )
    context, some = fit_context(context_moments(ours), context_moments(theirs)), ours.take(slice(9))
    ratios = gaussians[0].logpdf(some.looks[:, 0, :5]) - gaussians[1].logpdf(some.looks[:, 0, :5])
    assert context_ratios(context, some) == pytest.approx(CONTEXT_WEIGHT * ratios.sum(axis=1), abs=0.15)
