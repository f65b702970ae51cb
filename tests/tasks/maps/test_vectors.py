import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.neighbors import KNeighborsClassifier

from framesift.tasks.errors import UsageError
from framesift.tasks.maps.vectors import as_matrix, dense, distinct, nearest, prepared, votes

LAYOUTS = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])


@LAYOUTS
def test_prepared_rows_have_the_distance_that_was_asked_for(layout):
    counts = np.random.default_rng(0).poisson(1, (20, 30))
    roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True))
    expected = {
        "euclidean": pdist(counts, "sqeuclidean"),
        "cosine": 2 * pdist(counts, "cosine"),
        "hellinger": pdist(roots, "sqeuclidean"),
    }
    given = layout(counts.astype(np.float32))
    for distance, squares in expected.items():
        assert pdist(dense(prepared(given, distance)), "sqeuclidean") == pytest.approx(squares, rel=1e-5)
    assert np.array_equal(dense(given), counts)


@LAYOUTS
def test_blank_rows_lie_together_on_the_sphere(layout):
    rows = dense(prepared(layout(np.array([[0, 0, 0], [0, 3, 4], [0, 0, 0]])), "cosine"))
    assert rows == pytest.approx(np.array([[1, 0, 0], [0, 0.6, 0.8], [1, 0, 0]]))


@LAYOUTS
def test_distinct_keeps_the_first_of_equal_rows(layout):
    rows = layout(np.array([[0.0, 2], [2, 0], [0, 2], [0, 0], [2, 0]]))
    assert dense(distinct(rows)).tolist() == [[0, 2], [2, 0], [0, 0]]


@pytest.mark.parametrize("count", [1, 5, 99])
def test_nearest_agrees_with_sorting(count):
    points, landmarks = np.split(np.random.default_rng(0).normal(size=(1150, 4)), [1100])
    expected = cdist(points, landmarks).argsort(axis=1)[:, :count]
    assert np.array_equal(np.sort(nearest(points, landmarks, count)), np.sort(expected))


@pytest.mark.parametrize("vectors", [[1, 2], [[]], [["a"]], [[np.nan]], sparse.csr_array([[np.inf]])])
def test_what_is_no_matrix_of_numbers_is_refused(vectors):
    with pytest.raises(UsageError):
        as_matrix(vectors)


def test_negative_values_have_no_hellinger_distance():
    with pytest.raises(UsageError, match="negative"):
        prepared(np.array([[1, -1]]), "hellinger")


@pytest.mark.parametrize(("distance", "power"), [("euclidean", 1), ("cosine", 2)])
def test_votes_are_scikit_learns(distance, power):
    points, classes = np.random.default_rng(0).normal(size=(60, 4)), np.arange(40) % 3
    peer = KNeighborsClassifier(5, weights="distance", metric=distance).fit(points[:40], classes)
    own = prepared(points, distance)
    assert votes(own, own[:40], classes, 5, power) == pytest.approx(peer.predict_proba(points), abs=1e-6)
