"""Fit a clustering, and assign rows to it.

k-means sees every row. The other methods group the sample along the principal axes, and any other row joins
the cluster of its nearest neighbour there, which keeps shapes that aren't round.
"""

import logging
import math
import warnings
from dataclasses import replace

import numpy as np

from framesift.tasks.arrays import Floats, Int32s, Int64s
from framesift.tasks.maps.kmeans import Centres, centres_of, kmeans, spread_out
from framesift.tasks.maps.pca import principal_axes, project
from framesift.tasks.maps.settings import AXES, ClusterSettings
from framesift.tasks.maps.vectors import (
    Array,
    Matrix,
    Model,
    Vectors,
    distances_among,
    nearest,
    squared_distances,
)

_log = logging.getLogger("framesift")

_USUAL_MOST = 32  # clusters that one can look through
_CANDIDATES = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 32, 40, 50, 64)
_FEWEST_TO_VALIDATE = 12
_CLEAR = 0.25  # the silhouette below which clusters are commonly held not to stand apart
_NEIGHBOURS = 10  # in the spectral method's graph, or a tenth of a cluster if that is more
_SHIFT_AXES = 8  # in more dimensions a sample shows no peaks of density
_SHIFT_STARTS = 32
_LOWEST_PEAK = 0.05  # the points in its window, against those of an average cluster


def fit(vectors: Vectors, settings: ClusterSettings) -> Model:
    """Give the arrays that `assign` needs, and the `validation` table if k was chosen."""
    rows, (different, width) = vectors.sample, vectors.sample.shape
    reduced: Model = {}
    if settings.method != "kmeans" or settings.k == "auto":
        reduced = principal_axes(vectors, min(AXES, width), settings.seed)
    model: Model = {}
    k = min(_USUAL_MOST, different, math.ceil(math.sqrt(vectors.count / 2)))
    if settings.k != "auto":
        k = settings.k or k
    elif different < _FEWEST_TO_VALIDATE:
        _log.warning("Choosing k takes %d different vectors or more, so k is %d.", _FEWEST_TO_VALIDATE, k)
    else:
        model["validation"] = _validate(project(reduced, rows), settings)
        k = int(model["validation"][_best(model["validation"]), 0])
    if k > different:
        _log.warning("There can't be %d clusters: the sample's different vectors number %d.", k, different)
        k = different
    if settings.method == "kmeans":
        centres = kmeans(vectors, k, settings)
    else:
        points = project(reduced, rows)
        labels = group(points, k, settings)
        centres = centres_of(rows, labels, settings.distance != "euclidean")
        model |= reduced | {"landmarks": points, "labels": labels}
    return model | Centres.of(centres)._asdict()


def assign(model: Model, rows: Matrix) -> tuple[Int32s, Floats]:
    """Give the cluster of each prepared row, and its squared distance from that cluster's centre."""
    labels = None
    if "landmarks" in model:
        labels = model["labels"][nearest(project(model, rows), model["landmarks"], 1)[:, 0]]
    labels, gaps = Centres(model["columns"], model["squares"]).assign(rows, labels)
    return labels.astype(np.int32), gaps.astype(np.float32)


def group(points: Array, k: int, settings: ClusterSettings) -> Int64s:
    """Label different points with up to `k` clusters, the largest first. Mean shift takes `k` as a hint."""
    if len(points) == 1 or (settings.bandwidth is None and k in (1, len(points))):
        return np.arange(len(points)) % k
    if settings.method == "kmeans":
        centres = kmeans(Vectors.of(points), k, replace(settings, distance="euclidean"))
        labels = nearest(points, centres, 1)[:, 0]
    elif settings.method == "agglomerative":
        from sklearn.cluster import AgglomerativeClustering

        labels = AgglomerativeClustering(k, linkage=settings.linkage).fit_predict(points)
    elif settings.method == "spectral":
        labels = _spectral(points, k, settings.seed)
    else:
        labels = _mean_shift(points[:, :_SHIFT_AXES], k, settings.bandwidth, settings.seed)
    return by_size(labels)


def by_size(labels: Array, weights: Array | None = None) -> Int64s:
    """Number clusters from 0, the largest first. A member counts for its weight, if those are given."""
    places = np.unique(labels, return_inverse=True)[1]
    return np.argsort(np.argsort(-np.bincount(places.ravel(), weights), kind="stable"))[places]


def trials(model: Model) -> list[dict[str, float]]:
    """List each k that was tried, with its figures on the validation split."""
    table = model["validation"].tolist() if "validation" in model else []
    return [{"k": int(k), "distortion": gap, "silhouette": score} for k, gap, score in table]


def purity(clusters: Array, labels: Array) -> float:
    """The share of things whose label is the commonest in their cluster."""
    rows, columns = by_size(clusters), by_size(labels)
    pairs, sizes = np.unique(rows * len(labels) + columns, return_counts=True)
    commonest = np.zeros(rows.max() + 1)
    np.maximum.at(commonest, pairs // len(labels), sizes)
    return float(commonest.sum() / len(labels))


def _mean_shift(points: Array, k: int, bandwidth: float | None, seed: int) -> Array:
    from sklearn.cluster import MeanShift, estimate_bandwidth

    radius = bandwidth or estimate_bandwidth(points, quantile=min(max(0.5 / k, 2.5 / len(points)), 1))
    # A climb from every point would take minutes; starts that lie apart find the same peaks.
    starts = points[spread_out(points, min(_SHIFT_STARTS + 4 * k, len(points)), np.random.RandomState(seed))]
    peaks = MeanShift(bandwidth=radius, seeds=starts).fit(points).cluster_centers_
    if bandwidth is None:  # a stray point is a peak too, and would take a share of the cluster beside it
        heights = (squared_distances(peaks, points) <= radius**2).sum(axis=1)
        peaks = peaks[heights >= min(_LOWEST_PEAK * len(points) / k, heights.max())]
    return nearest(points, peaks, 1)[:, 0]


def _spectral(points: Array, k: int, seed: int) -> Array:
    from sklearn.cluster import spectral_clustering
    from sklearn.neighbors import kneighbors_graph

    # With too few links, the cheapest cut would take off a handful of strays.
    size = len(points) // k
    graph = kneighbors_graph(points, max(2, min(_NEIGHBOURS, size - 1), size // 10))
    with warnings.catch_warnings(action="ignore"):  # that the graph is in parts, as clear clusters make it
        return np.asarray(
            spectral_clustering(graph + graph.T, n_clusters=k, random_state=seed, assign_labels="cluster_qr")
        )


def _validate(points: Array, settings: ClusterSettings) -> Array:
    """Give rows of k, distortion and silhouette: fitted on two thirds of the points, measured on the rest."""
    from sklearn.metrics import silhouette_score

    held, training = np.split(points, [len(points) // 3])
    distances, beside = distances_among(held), nearest(held, training, 1)[:, 0]

    def trial(k: int) -> tuple[int, float, float]:
        known = group(training, k, settings)
        centres = Centres.of(centres_of(training, known, spherical=False))
        labels, gaps = centres.assign(held, None if settings.method == "kmeans" else known[beside])
        split = len(np.unique(labels)) > 1
        return k, gaps.mean(), silhouette_score(distances, labels, metric="precomputed") if split else -1

    coarse = [k for k in _CANDIDATES if k <= len(held) // 2]
    table = list(map(trial, coarse))
    best = _best(np.array(table))
    between = range(coarse[max(best - 1, 0)], coarse[min(best + 1, len(coarse) - 1)])
    return np.array(sorted([*table, *(trial(k) for k in between if k not in coarse)]))


def _best(table: Array) -> int:
    """Choose a trial. Distortion falls with k even on unseen points, so its least value would not do."""
    counts, distortions, silhouettes = table.T
    if silhouettes.max() >= _CLEAR or len(table) < 3:
        return int(silhouettes.argmax())
    # In a continuum the silhouette always favours two. Take the knee: the point farthest below the chord.
    return int((distortions - np.interp(counts, counts[[0, -1]], distortions[[0, -1]]))[1:-1].argmin()) + 1
