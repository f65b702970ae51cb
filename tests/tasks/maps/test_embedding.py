import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs, make_swiss_roll
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

from framesift.tasks.maps import embedding
from framesift.tasks.maps.settings import EmbeddingMethod, EmbeddingSettings
from framesift.tasks.maps.vectors import Vectors


def fit(rows, method, **settings):
    return embedding.fit(Vectors.of(rows), EmbeddingSettings(method=method, **settings))


def embedded(rows, method, **settings):
    return embedding.place(fit(rows, method, **settings), rows)


def explained(coordinates, truth):
    """The correlation of `truth` with the best direction in the map."""
    basis = np.c_[coordinates, np.ones(len(truth))]
    return np.corrcoef(basis @ np.linalg.lstsq(basis, truth)[0], truth)[0, 1]


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_pca_agrees_with_an_exact_one(layout):
    rows = np.random.default_rng(0).poisson(50 / np.arange(1, 81), (300, 80)).astype(float)
    exact, model = PCA(3, svd_solver="full").fit(rows), fit(layout(rows), "pca", dimensions=3)
    assert embedding.place(model, layout(rows)) == pytest.approx(exact.transform(rows), abs=1e-2)
    assert embedding.figures(model)["variance_kept"] == pytest.approx(exact.explained_variance_ratio_.sum())


def test_ica_unmixes_what_pca_cannot():
    sources = np.random.default_rng(0).uniform(size=(400, 2))
    mixed = sources @ [[1, 0.9, 0.2], [0.6, 1.2, 0]]

    def likeness(method):
        return np.abs(np.corrcoef(sources.T, embedded(mixed, method).T)[:2, 2:]).max(axis=1).min()

    assert likeness("ica") > 0.99 > 0.9 > likeness("pca")


@pytest.mark.parametrize("method", ["lle", "isomap"])
def test_a_swiss_roll_is_unrolled_and_new_points_find_their_place(method):
    roll, along = make_swiss_roll(1100, random_state=0)
    model = fit(roll[:800], method, neighbours=10)
    assert explained(embedding.place(model, roll[800:]), along[800:]) > 0.98
    assert embedding.place(model, roll[:800]) == pytest.approx(model["coordinates"], abs=1e-3)
    assert embedding.figures(model)["trustworthiness"] > 0.97


def test_far_isomap_keeps_distances_between_clusters_better_than_isomap():
    # The first two lie side by side, so the farthest neighbours of both are in the third.
    centres = np.pad([[0, 0], [30, 0], [200, 60], [40, 90]], ((0, 0), (0, 28)))
    points, labels = make_blobs(200, centers=centres, random_state=0)

    def error(method):
        flat = embedded(points, method)
        return np.abs(pdist([flat[labels == n].mean(axis=0) for n in range(4)]) / pdist(centres) - 1).max()

    assert error("far-isomap") < 0.05 < error("isomap") / 2


def test_groups_of_near_copies_do_not_break_lle():
    random = np.random.default_rng(0)
    along = np.repeat(np.arange(15.0), 15)
    points = np.c_[along, np.sin(along), 0 * along] + random.normal(0, 0.02, (len(along), 3))
    assert explained(embedded(points, "lle"), along) > 0.9


def test_the_autoencoder_follows_a_curve_that_pca_folds():
    angles = np.random.default_rng(0).uniform(-2.2, 2.2, 128)
    arc = np.c_[np.cos(angles), np.sin(angles)]
    trust = [
        embedding.figures(fit(arc, name, dimensions=1))["trustworthiness"] for name in ("pca", "autoencoder")
    ]
    assert trust[0] < 0.99 < trust[1]


@pytest.mark.parametrize("method", EmbeddingMethod.__args__)
@pytest.mark.parametrize("count", [1, 2, 3, 10])
def test_a_few_rows_get_different_places(method, count):
    coordinates = embedded(np.random.default_rng(0).random((count, 40), np.float32), method)
    assert coordinates.shape == (count, 2) and np.isfinite(coordinates).all()
    assert (pdist(coordinates) > 1e-4).all()


def test_rows_along_a_line_are_given_pca(caplog):
    rows = np.outer(np.arange(20.0), [3, 4, 0])
    coordinates = embedding.place(model := fit(rows, "ica"), rows)
    assert embedding.figures(model)["method"] == "pca"
    assert coordinates == pytest.approx(np.c_[5 * (np.arange(20) - 9.5), np.zeros(20)], abs=1e-4)
    assert "so this is PCA" in caplog.text


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_trustworthiness_is_scikit_learns(layout):
    rows = np.random.default_rng(0).normal(size=(80, 5))
    model = embedding.fit(Vectors.of(layout(rows)), EmbeddingSettings())
    expected = trustworthiness(rows, embedding.place(model, rows), n_neighbors=12)
    assert embedding.figures(model)["trustworthiness"] == pytest.approx(expected)
