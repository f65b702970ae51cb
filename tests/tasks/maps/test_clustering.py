import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from framesift.tasks.errors import UsageError
from framesift.tasks.maps import clustering, kmeans
from framesift.tasks.maps.settings import ClusterMethod, ClusterSettings
from framesift.tasks.maps.vectors import Vectors, prepared

METHODS = pytest.mark.parametrize("method", ClusterMethod.__args__)


def fit(rows, **settings):
    return clustering.fit(Vectors.of(rows), ClusterSettings(**settings))


def clustered(rows, **settings):
    return clustering.assign(fit(rows, **settings), rows)


@METHODS
def test_blobs_are_found_largest_first_and_new_rows_join_them(method):
    points, truth = make_blobs([160, 120, 80], 10, center_box=(-20, 20), random_state=0)
    labels, gaps = clustering.assign(fit(points[:240], method=method, k=3), points)
    assert np.array_equal(labels, truth)
    assert gaps.mean() == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize(
    "settings", [{"method": "spectral"}, {"method": "agglomerative", "linkage": "single"}]
)
def test_clusters_need_not_be_round(settings):
    points, truth = make_moons(400, noise=0.04, random_state=0)
    assert adjusted_rand_score(clustering.assign(fit(points[:300], k=2, **settings), points)[0], truth) == 1


def test_the_bandwidth_sets_the_granularity():
    points, _ = make_blobs(80, centers=[[0], [3], [30], [33]], cluster_std=0.1, random_state=0)
    assert [clustered(points, method="mean-shift", bandwidth=r)[0].max() + 1 for r in (1, 8)] == [4, 2]


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("start", ["greedy", "random"])
def test_kmeans_is_as_good_as_scikit_learns(layout, start):
    points = np.random.default_rng(0).random((400, 5))
    _, gaps = clustered(layout(points), k=8, start=start)
    assert gaps.sum() == pytest.approx(KMeans(8, n_init=4, random_state=0).fit(points).inertia_, rel=0.03)


def test_restarts_and_a_greedy_start_lower_the_distortion():
    points, _ = make_blobs(300, centers=15, cluster_std=0.2, random_state=0)
    once, often, greedy = (
        clustered(points, k=15, start=start, restarts=restarts)[1].mean()
        for start, restarts in [("random", 1), ("random", 10), ("greedy", 1)]
    )
    assert max(often, greedy) < once


def test_a_centre_that_loses_its_rows_starts_again():
    points = np.array([[0.0], [1], [10], [11]])
    centres, _ = kmeans._lloyd(Vectors.of(points), np.array([[5.0], [100]]), spherical=False)
    assert sorted(centres.ravel()) == [0.5, 10.5]


@pytest.mark.parametrize("distance", ["cosine", "hellinger"])
def test_lengths_do_not_count_on_the_sphere(distance):
    random, truth = np.random.default_rng(0), np.arange(90) % 3
    counts = random.poisson(random.dirichlet(np.full(40, 0.2), 3)[truth] * random.uniform(30, 3000, (90, 1)))
    labels, _ = clustered(prepared(sparse.csr_array(counts), distance), k=3, distance=distance)
    assert clustering.purity(labels, truth) == 1 > clustering.purity(clustered(1.0 * counts, k=3)[0], truth)


@pytest.mark.parametrize(("method", "count"), [("kmeans", 7), ("agglomerative", 11), ("spectral", 3)])
def test_k_is_chosen_on_held_out_rows(method, count):
    points, _ = make_blobs(15 * count, 12, centers=count, random_state=0)
    model = fit(points, method=method, k="auto")
    assert clustering.assign(model, points)[0].max() + 1 == count
    trials = clustering.trials(model)
    assert max(trials, key=lambda trial: trial["silhouette"])["k"] == count
    assert trials[0]["distortion"] > trials[-1]["distortion"] > 0


def test_a_continuum_is_cut_at_the_knee_and_not_in_two():
    points = np.random.default_rng(0).normal(size=(300, 30)) / np.sqrt(np.arange(1, 31))
    model = fit(points, method="agglomerative", k="auto")
    assert max(clustering.trials(model), key=lambda trial: trial["silhouette"])["k"] == 2
    assert 5 <= clustering.assign(model, points)[0].max() + 1 <= 25


@METHODS
@pytest.mark.parametrize(
    ("count", "k"), [(1, None), (1, 5), (2, None), (3, None), (3, 5), (3, "auto"), (10, 9)]
)
def test_a_few_rows_leave_no_cluster_empty(method, count, k):
    labels, gaps = clustered(np.random.default_rng(0).random((count, 40), np.float32), method=method, k=k)
    assert np.bincount(labels).all() and np.isfinite(gaps).all()


def test_purity_counts_each_clusters_commonest_label():
    assert clustering.purity(np.array([0, 0, 0, 1, 1]), np.array(["a", "a", "b", "c", "b"])) == 0.6


@pytest.mark.parametrize(
    "settings",
    [
        {"k": 0},
        {"k": 2.5},
        {"k": "many"},
        {"method": "dbscan"},
        {"sample": 10**6},
        {"seed": -1},
        {"linkage": "single"},
        {"method": "mean-shift", "bandwidth": float("nan")},
        {"method": "mean-shift", "bandwidth": 1, "k": 3},
    ],
)
def test_senseless_settings_are_refused(settings):
    with pytest.raises(UsageError):
        ClusterSettings(**settings)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_the_greedy_start_is_as_good_as_scikit_learns(layout):
    points, truth = make_blobs(400, 6, centers=20, cluster_std=0.1, random_state=0)
    ours = kmeans.spread_out(layout(points), 20, np.random.RandomState(0))
    assert len(set(truth[ours])) == len(set(truth[kmeans_plusplus(points, 20, random_state=0)[1]])) == 20
