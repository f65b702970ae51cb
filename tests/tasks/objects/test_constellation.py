import numpy as np
import pytest

from framesift.pipeline.cluster.resident import add
from framesift.tasks.objects.constellation import Constellation, expect, maximise, slack
from framesift.tasks.objects.regions import Regions

LAYOUT = np.array([(-6, 0, 0.2), (0, -5, -0.2), (6, 1, 0), (0, 4, 0)])
LOOKS = 5 * np.eye(4, 8)
PRESENCE = np.array([0.6, 0.85, 0.7, 0.8])
START = Constellation(
    0.5 * LOOKS, np.ones((4, 8)), LAYOUT * [0.8, 1.2, 0], 3 * slack(LAYOUT), np.full(4, 0.5)
)


@pytest.fixture(scope="module")
def regions():
    """Drawn from the model: the object at any place and size, with parts missing, among other regions."""
    rng, count = np.random.default_rng(0), 300
    poses = rng.uniform([-0.5, -0.5, -4.5], [0.5, 0.5, -3], (count, 1, 10, 3))
    looks = rng.normal(size=(count, 1, 10, 8))
    for pose, look in zip(poses[:, 0], looks[:, 0], strict=True):
        seen, unit = np.flatnonzero(rng.random(4) < PRESENCE), rng.uniform(0.015, 0.04)
        shape = rng.normal(LAYOUT, [0.3, 0.3, 0.03]) * [unit, unit, 1]
        pose[seen] = (shape + np.append(rng.uniform(-0.2, 0.2, 2), np.log(unit)))[seen]
        look[seen] = rng.normal(LOOKS, 0.7)[seen]
    return Regions(poses.astype(np.float32), looks.astype(np.float32), np.full(count, 10))


def test_em_recovers_the_model_that_made_the_regions(regions):
    model, ratios = START, []
    for _ in range(6):
        sums = expect(model, regions)
        model = maximise(model, sums)
        ratios.append(sums.log_ratio / sums.pictures)
    assert (np.diff(ratios) > -0.01).all() and ratios[-1] > ratios[0] + 10
    assert model.looks == pytest.approx(LOOKS, abs=0.2)
    assert model.variances == pytest.approx(0.5, abs=0.25)
    assert model.presence == pytest.approx(PRESENCE, abs=0.08)
    centred = model.layout - model.layout.mean(axis=0)
    centred[:, :2] /= np.exp(model.layout[:, 2].mean())
    assert centred == pytest.approx(LAYOUT, abs=0.2)


def test_the_statistics_of_shards_add_up_to_those_of_the_whole(regions):
    shards = [expect(START, regions.take(part)) for part in (slice(40), slice(40, 40), slice(40, 90))]
    for summed, whole in zip(
        add(add(*shards[:2]), shards[2]), expect(START, regions.take(slice(90))), strict=True
    ):
        assert summed == pytest.approx(whole)
