import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier

from framesift.tasks.errors import UsageError
from framesift.tasks.maps import vlachos

METHODS = pytest.mark.parametrize("train", [vlachos.weighted_iso, vlachos.iso_ada])


def noisy(count):
    """Two classes that differ in the first feature, among six that say nothing."""
    points = np.random.default_rng(0).uniform(-1, 1, (count, 7))
    return points, np.where(points[:, 0] > 0, "right", "left")


@METHODS
def test_two_dimensions_beat_all_when_most_are_noise(train):
    points, labels = noisy(900)
    found, scores = vlachos.predict(train(points[:300], labels[:300], 2), points[300:])
    plain = KNeighborsClassifier().fit(points[:300], labels[:300]).score(points[300:], labels[300:])
    right = found == labels[300:]
    assert right.mean() > plain + 0.02
    assert scores[right].mean() > scores[~right].mean()


def test_local_weights_find_the_feature_that_matters():
    points, labels = noisy(300)
    weights = vlachos.local_weights(points, (labels == "left").astype(int))
    assert weights.sum(axis=1) == pytest.approx(1)
    assert (weights.argmax(axis=1) == 0).mean() > 0.9


def test_shrinking_draws_each_class_together():
    points, labels = noisy(120)

    def spread(shrink):
        coordinates = vlachos.weighted_iso(points, labels, 2, shrink)["coordinates"]
        return coordinates[labels == "left"].var(axis=0).sum() / coordinates.var(axis=0).sum()

    assert spread(0.1) < 0.5 * spread(1)


@METHODS
@pytest.mark.parametrize("dimensions", [1, 10])
def test_a_few_long_vectors_are_enough(train, dimensions):
    points, labels = make_blobs(9, 200, random_state=0)
    known = np.unique(labels, return_index=True)[1]
    assert np.array_equal(vlachos.predict(train(points[known], labels[known], dimensions), points)[0], labels)


@METHODS
def test_identical_vectors_get_some_label(train):
    assert vlachos.predict(train(np.ones((4, 80)), [1, 1, 1, 2]), np.ones((1, 80)))[0] == 1


def test_a_rare_class_survives_the_limit(monkeypatch):
    monkeypatch.setattr(vlachos, "MOST", 20)
    model = vlachos.weighted_iso(noisy(200)[0], np.arange(200) < 3)
    assert np.bincount(model["labels"]).tolist() == [17, 3]


def test_wrong_input_is_named():
    points, labels = noisy(20)
    with pytest.raises(UsageError, match="one label for each"):
        vlachos.iso_ada(points, labels[1:])
    with pytest.raises(UsageError, match="length 7, not 6"):
        vlachos.predict(vlachos.iso_ada(points, labels), points[:, 1:])
