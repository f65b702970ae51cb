"""Bayes classifiers. A model gives each class's probability."""

import numpy as np
from scipy.sparse import issparse
from scipy.special import softmax

from framesift.tasks.arrays import Doubles, Floats, Int64s
from framesift.tasks.classifiers.vectors import Arrays, Rows, dense, shares
from framesift.tasks.errors import UsageError

_MAX_DIMENSIONS = 1024  # a class's covariance has the square of this many entries
_DRAWS = 100  # a histogram counts as so many independent words, whatever the picture's size


def fit_naive(rows: Rows, labels: Int64s) -> Arrays:
    """Multinomial for histograms, and else a Gaussian for each entry."""
    from sklearn.naive_bayes import GaussianNB, MultinomialNB

    if issparse(rows):
        counted = MultinomialNB(alpha=0.1).fit(shares(rows) * _DRAWS, labels)
        return {"weights": counted.feature_log_prob_.T * _DRAWS, "intercepts": counted.class_log_prior_}
    with np.errstate(all="ignore"):
        fitted = GaussianNB(var_smoothing=1e-2).fit(dense(rows), labels)
    means, variances = fitted.theta_.astype(float), fitted.var_.astype(float) + 1e-9
    intercepts = np.log(fitted.class_prior_) - 0.5 * (means**2 / variances + np.log(variances)).sum(axis=1)
    return {"weights": (means / variances).T, "curvatures": -0.5 / variances.T, "intercepts": intercepts}


def naive_probabilities(model: Arrays, rows: Rows) -> Doubles:
    if issparse(rows):
        logs = shares(rows) @ model["weights"]
    else:
        logs = dense(rows) @ model["weights"] + dense(rows) ** 2 @ model["curvatures"]
    return np.asarray(softmax(logs + model["intercepts"], axis=1))


def fit_gaussian(vectors: Floats, labels: Int64s) -> Arrays:
    """A full covariance for each class, drawn towards the shared one so that a small class has one too."""
    if (dimensions := vectors.shape[1]) > _MAX_DIMENSIONS:
        raise UsageError(
            f"Gaussian Bayes takes at most {_MAX_DIMENSIONS:,} dimensions, not {dimensions:,}. Whiten them."
        )
    sizes = np.bincount(labels)
    members = [vectors[labels == label].astype(float) for label in range(len(sizes))]
    means = np.array([own.mean(axis=0) for own in members])
    scatters = np.array([(own - mean).T @ (own - mean) for own, mean in zip(members, means, strict=True)])
    pooled = scatters.sum(axis=0) / len(labels)
    floor = 0.1 * pooled.diagonal().mean() + 1e-3 * vectors.var(axis=0).mean() + 1e-9
    shared = 0.9 * pooled + floor * np.eye(dimensions)
    weight = 4 * dimensions  # the shared covariance counts as so many members
    roots = np.linalg.cholesky(np.linalg.inv((scatters + weight * shared) / (sizes + weight)[:, None, None]))
    intercepts = np.log(sizes) + np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
    return {"means": means, "roots": roots, "intercepts": intercepts}


def gaussian_probabilities(model: Arrays, vectors: Floats) -> Doubles:
    pairs = zip(model["means"], model["roots"], strict=True)
    squares = np.column_stack([(((vectors - mean) @ root) ** 2).sum(axis=1) for mean, root in pairs])
    return np.asarray(softmax(model["intercepts"] - squares / 2, axis=1))
