import numpy as np
import pytest
from scipy.special import logsumexp

from framesift.tasks.objects import constellation
from framesift.tasks.objects.constellation import best_hypotheses, log_ratios
from framesift.tasks.objects.search import MARGIN
from tests.tasks.objects.exhaustive import every_hypothesis, small_case


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("places", [3, 64])
def test_the_pruned_search_finds_the_best_of_all_hypotheses(seed, places, monkeypatch):
    monkeypatch.setattr(constellation, "PLACES", places)
    model, regions = small_case(seed, parts=2 + seed % 3, count=4)
    every, found = every_hypothesis(model, regions), best_hypotheses(model, regions)
    ranked = sorted(every, key=every.get, reverse=True)
    wanted = [key for key in ranked[:places] if every[key] > every[ranked[0]] - MARGIN]
    order = np.argsort(-found.scores[0])[: len(wanted)]
    assert [(found.views[0, at], tuple(found.regions[0, at])) for at in order] == wanted
    assert found.scores[0, order] == pytest.approx([every[key] for key in wanted], abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_pruning_leaves_the_likelihood_ratio_as_it_is(seed):
    model, regions = small_case(seed)
    exact = logsumexp([*every_hypothesis(model, regions).values(), model.log_absence])
    assert log_ratios(model, best_hypotheses(model, regions)) == pytest.approx([exact], abs=0.01)


def test_a_picture_without_regions_has_only_the_hypothesis_that_sees_nothing():
    model, regions = small_case(0)
    found = best_hypotheses(model, regions._replace(counts=np.array([0])))
    assert (found.best()[1] < 0).all()
    assert log_ratios(model, found) == pytest.approx([model.log_absence])
