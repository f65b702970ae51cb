"""Fit an embedding, and place rows in it. Every method starts from the principal axes of all rows."""

import logging
import warnings
from typing import Any, get_args

import numpy as np

from framesift.tasks.arrays import Floats
from framesift.tasks.maps import manifolds
from framesift.tasks.maps.pca import principal_axes, project
from framesift.tasks.maps.settings import AXES, EmbeddingMethod, EmbeddingSettings
from framesift.tasks.maps.vectors import Array, Matrix, Model, Vectors, squared_distances

_METHODS = get_args(EmbeddingMethod)
_MANIFOLDS = {"lle": manifolds.lle, "isomap": manifolds.isomap, "far-isomap": manifolds.far_isomap}
_HIDDEN, _BATCH, _UPDATES = 64, 128, 5000  # of the autoencoder
_JUDGED, _JUDGED_NEIGHBOURS = 2000, 12  # rows on which trustworthiness is measured


def fit(vectors: Vectors, settings: EmbeddingSettings) -> Model:
    """Give the arrays that `place` needs, and the embedding's `trustworthiness`."""
    method, dimensions = settings.method, settings.dimensions
    model = principal_axes(vectors, dimensions if method in ("pca", "ica") else AXES, settings.seed)
    rank = np.count_nonzero(model["shares"])
    if method != "pca" and (rank < dimensions or vectors.sample.shape[0] < 3 * dimensions + 2):
        logging.getLogger("framesift").warning(
            "There is too little variety for %s in %d dimensions, so this is PCA.", method, dimensions
        )
        method = "pca"
    model = {name: array[..., : dimensions if method == "pca" else rank] for name, array in model.items()}
    points = project(model, vectors.sample)
    if method == "ica":
        model = _independent(model, points, settings.seed)
    elif method == "autoencoder":
        model |= _encoder(points, dimensions, settings.seed)
    elif method != "pca":
        neighbours = min(settings.neighbours, len(points) - 1)
        coordinates = _MANIFOLDS[method](points, dimensions, neighbours)
        model |= {"landmarks": points, "coordinates": coordinates, "neighbours": np.array([neighbours])}
    judged = vectors.sample[:_JUDGED]
    model["method"] = np.array([_METHODS.index(method)])
    return model | {"trustworthiness": np.array([_trustworthiness(judged, place(model, judged))])}


def place(model: Model, rows: Matrix) -> Floats:
    """Give the coordinates of prepared rows."""
    points = project(model, rows)
    if "landmarks" in model:
        points = manifolds.interpolate(
            points, model["landmarks"], model["coordinates"], model["neighbours"][0]
        )
    elif "hidden" in model:
        points = np.tanh(points @ model["hidden"] + model["hidden_bias"]) @ model["code"] + model["code_bias"]
    return points.astype(np.float32)


def figures(model: Model) -> dict[str, Any]:
    """Say which method was used, and how good its embedding is. A figure that doesn't apply is None."""
    method, trust = _METHODS[model["method"][0]], float(model["trustworthiness"][0])
    kept = float(model["shares"].sum())
    return {
        "method": method,
        "trustworthiness": None if np.isnan(trust) else trust,
        "variance_kept": kept if kept and method in ("pca", "ica") else None,
    }


def _independent(model: Model, points: Array, seed: int) -> Model:
    """Turn the principal axes into independent ones."""
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(
        action="ignore", category=ConvergenceWarning
    ):  # any turn suits Gaussian axes
        ica = FastICA(max_iter=500, random_state=seed).fit(points)
    unmixing = ica.components_.T.astype(model["axes"].dtype)
    return model | {"axes": model["axes"] @ unmixing, "offset": model["offset"] @ unmixing}


def _encoder(points: Array, dimensions: int, seed: int) -> Model:
    """Train a network to repeat its input through a narrow layer, and keep the half before that."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    scale, batch = np.sqrt(points.var(axis=0).sum()), min(_BATCH, len(points))
    epochs = min(1000, _UPDATES * batch // len(points))
    network = MLPRegressor(
        hidden_layer_sizes=(_HIDDEN, dimensions, _HIDDEN),
        activation="tanh",
        batch_size=batch,
        learning_rate_init=0.005,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=seed,
    )
    inputs = (points / scale).astype(np.float32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it runs to a budget
        network.fit(inputs, inputs.squeeze())
    (hidden, code, *_), (hidden_bias, code_bias, *_) = network.coefs_, network.intercepts_
    return {"hidden": hidden / scale, "hidden_bias": hidden_bias, "code": code, "code_bias": code_bias}


def _trustworthiness(rows: Matrix, coordinates: Floats) -> float:
    """Venna and Kaski's: 1, less a penalty for how far the neighbours on the map truly rank behind."""
    count = len(coordinates)
    if not (neighbours := min(_JUDGED_NEIGHBOURS, (count - 1) // 2)):
        return np.nan
    truly, mapped = (squared_distances(own, own) for own in (rows, coordinates.astype(np.float64)))
    for distances in truly, mapped:
        np.fill_diagonal(distances, np.inf)
    shown = np.take_along_axis(truly, mapped.argpartition(neighbours - 1)[:, :neighbours], axis=1)
    ranks = 1 + np.array([(truly < own[:, None]).sum(axis=1) for own in shown.T])
    worst = count * neighbours * (2 * count - 3 * neighbours - 1) / 2
    return float(1 - np.maximum(ranks - neighbours, 0).sum() / worst)
