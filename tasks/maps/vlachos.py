"""WeightedIso and Iso+Ada (Vlachos, Domeniconi, Gunopulos, Kollios and Koudas, 2002).

Both bend the distances between labelled vectors, embed them with Isomap, learn that map with a network of
radial basis functions, and let the neighbours of a new vector's image vote.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from framesift.tasks.arrays import Floats, Int64s, evenly
from framesift.tasks.checks import check_count
from framesift.tasks.errors import UsageError
from framesift.tasks.maps.manifolds import unfold
from framesift.tasks.maps.pca import principal_axes, project
from framesift.tasks.maps.settings import AXES
from framesift.tasks.maps.vectors import (
    Array,
    Model,
    Vectors,
    as_matrix,
    distances_among,
    nearest,
    prepared,
    squared_distances,
    votes,
)

MOST = 3000  # vectors that are embedded; time grows with the cube
_LINKS = 12  # of each vector in Isomap's graph
_SHARPNESS = (1, 4, 16, 64)  # of the basis functions, against the mean squared distance
_RIDGES = np.logspace(-4, 2, 7)
_SMOOTHED, _WIDE, _SLICE, _CONTRAST = 20, 100, 20, 5.0  # ADAMENN's K0, K2, L and c


def weighted_iso(vectors: ArrayLike, labels: ArrayLike, dimensions: int = 10, shrink: float = 0.1) -> Model:
    """Train with the distances within each class multiplied by `shrink`."""
    if not 0 < shrink <= 1:
        raise UsageError(f"The shrink is a factor above 0 and at most 1, not {shrink!r}.")

    def distances(points: Array, classes: Int64s) -> Array:
        return np.asarray(distances_among(points) * np.where(classes[:, None] == classes, shrink, 1))

    return _train(vectors, labels, dimensions, distances)


def iso_ada(vectors: ArrayLike, labels: ArrayLike, dimensions: int = 10) -> Model:
    """Train with a metric that stresses, around each vector, the features that tell classes apart there."""

    def distances(points: Array, classes: Int64s) -> Array:
        weights = local_weights(points, classes)
        squares = weights @ (points**2).T - 2 * (weights * points) @ points.T
        squares += (weights * points**2).sum(axis=1, keepdims=True)
        return np.asarray(np.sqrt((squares + squares.T).clip(0) / 2))

    return _train(vectors, labels, dimensions, distances)


def transform(model: Model, vectors: ArrayLike) -> Array:
    """Give the coordinates of vectors in the embedding."""
    points = project(model, as_matrix(vectors, len(model["axes"])))
    responses = np.exp(-model["gamma"][0] * squared_distances(points, model["centres"]))
    return np.asarray(responses @ model["weights"] + model["bias"])


def predict(model: Model, vectors: ArrayLike, neighbours: int = 5) -> tuple[Array, Floats]:
    """Give each vector's label, and the share of its neighbours' votes that it won; near ones weigh more."""
    check_count("number of neighbours", neighbours, 1, MOST)
    names, classes = np.unique(model["labels"], return_inverse=True)
    shares = votes(transform(model, vectors), model["coordinates"], classes, neighbours)
    return names[shares.argmax(axis=1)], shares.max(axis=1).astype(np.float32)


def local_weights(points: Array, classes: Int64s) -> Array:
    """Each feature's share of the metric around each point, by ADAMENN (Domeniconi, Peng and Gunopulos).

    A feature matters where it alone predicts the classes of the points nearby.
    """
    wide = nearest(points, points, min(_WIDE, max(2, len(points) // 2)))
    kept = -(-wide.shape[1] * _SLICE // _WIDE)
    misfits = np.empty(points.shape)
    for at, around in enumerate(wide):
        slices = np.abs(points[around] - points[at]).argpartition(kept - 1, axis=0)[:kept]
        own = np.maximum((classes[around] == classes[at])[slices].sum(axis=0), 1) / kept
        misfits[at] = (1 - own) / own  # chi-squared, from the point's class to the classes in each slice
    misfits = misfits[nearest(points, points, _SMOOTHED)].mean(axis=1)
    relevance = 1 - misfits / np.maximum(misfits.max(axis=1, keepdims=True), 1e-12)
    weights = np.exp(_CONTRAST * relevance)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _train(
    vectors: ArrayLike, labels: ArrayLike, dimensions: int, distances: Callable[[Array, Int64s], Array]
) -> Model:
    check_count("number of dimensions", dimensions, 1, AXES)
    rows, given = as_matrix(vectors), np.asarray(labels)
    if given.shape != rows.shape[:1] or len(given) < 2:
        raise UsageError("Give two vectors or more, and one label for each.")
    names, classes = np.unique(given, return_inverse=True)
    chosen = evenly(classes, MOST)
    rows, classes, width = prepared(rows[chosen], "euclidean"), classes[chosen], rows.shape[1]
    model = {"axes": np.eye(width), "offset": rows.mean(axis=0)} if width <= AXES else {}
    model = model or principal_axes(Vectors.of(rows), min(AXES, len(classes) - 1), seed=0)
    points = project(model, rows)
    coordinates = unfold(distances(points, classes), dimensions, _LINKS)
    return model | _network(points, coordinates) | {"coordinates": coordinates, "labels": names[classes]}


def _network(points: Array, coordinates: Array) -> Model:
    """Put a Gaussian on each point, with the width and ridge that best predict a point that is left out."""
    from sklearn.linear_model import RidgeCV

    gammas = np.divide(_SHARPNESS, 2 * points.var(axis=0).sum() or 1)
    squares = squared_distances(points, points)
    fits = [RidgeCV(_RIDGES).fit(np.exp(-gamma * squares), coordinates) for gamma in gammas]
    best = int(np.argmax([fit.best_score_ for fit in fits]))
    weights, bias = np.atleast_2d(fits[best].coef_).T, np.atleast_1d(fits[best].intercept_)
    return {"centres": points, "gamma": gammas[[best]], "weights": weights, "bias": bias}
