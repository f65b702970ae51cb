"""Embeddings that follow a graph of neighbours, and how new points find their place in one."""

import logging
import warnings

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csgraph, csr_array

from framesift.tasks.maps.vectors import Array, distances_among, nearest

_RIDGE = 1e-3  # steadies the weights of more neighbours than there are dimensions
_MOST_NEIGHBOURS = 200
_CHUNK = 256


def lle(points: Array, dimensions: int, neighbours: int) -> Array:
    """Locally linear embedding (Roweis and Saul), with unit variance."""
    from sklearn.manifold import locally_linear_embedding

    most = min(_MOST_NEIGHBOURS, len(points) - 1)
    while _closed_groups(points, neighbours) > 1:  # each would collapse to a point, and use up a dimension
        if neighbours == most:
            logging.getLogger("framesift").warning(
                "These vectors fall into separate clusters, which LLE draws as points. Try far-isomap."
            )
            break
        neighbours = min(2 * neighbours, most)
    coordinates, _ = locally_linear_embedding(
        points, n_neighbors=neighbours, n_components=dimensions, reg=_RIDGE, eigen_solver="dense"
    )
    return np.asarray(coordinates * np.sqrt(len(points)))


def isomap(points: Array, dimensions: int, neighbours: int) -> Array:
    """Isomap (Tenenbaum, de Silva and Langford). Parts of a broken graph are joined where closest."""
    from sklearn.manifold import Isomap

    with warnings.catch_warnings(action="ignore"):  # that it has to join them
        method = Isomap(n_neighbors=neighbours, n_components=dimensions, eigen_solver="dense")
        return np.asarray(method.fit_transform(points))


def far_isomap(points: Array, dimensions: int, neighbours: int) -> Array:
    """The Isomap of Vlachos et al. for clustered data."""
    return unfold(distances_among(points), dimensions, neighbours)


def unfold(distances: Array, dimensions: int, neighbours: int) -> Array:
    """Isomap of a matrix of distances, with half of a point's links to the nearest and half to the farthest.

    Points that no chain of near neighbours reaches count as farthest too. Otherwise the path between two
    clusters that lie side by side would lead through a distant third.
    """
    count, half = len(distances), min((neighbours + 1) // 2, len(distances) - 1)
    ranked = np.argpartition(distances, [half, count - half], axis=1)
    near, far = _graph(distances, ranked[:, : half + 1]), _graph(distances, ranked[:, -half:])
    del ranked
    _, islands = csgraph.connected_components(near, directed=False)
    paths = csgraph.shortest_path(near.maximum(far), directed=False)
    np.copyto(paths, distances, where=islands[:, None] != islands)
    # Classical scaling; scikit-learn's gives NaN or an error where paths fit no Euclidean space.
    products = -0.5 * paths**2
    for axis in 0, 1:
        products -= products.mean(axis=axis, keepdims=True)
    values, axes = eigh(products, subset_by_index=(max(0, count - dimensions), count - 1), overwrite_a=True)
    return np.asarray(axes * np.sqrt(values.clip(0)))[:, ::-1]


def interpolate(points: Array, landmarks: Array, coordinates: Array, neighbours: int) -> Array:
    """Place each point by the weights that best rebuild it from its nearest landmarks (Saul and Roweis)."""
    around = nearest(points, landmarks, neighbours)
    placed = np.empty((len(points), coordinates.shape[1]))
    for at in range(0, len(points), _CHUNK):
        own = around[at : at + _CHUNK]
        offsets = landmarks[own] - points[at : at + _CHUNK, None]
        gram = offsets @ offsets.mT
        # Far neighbours are held back more, so a landmark lands on its own coordinates.
        squares = np.diagonal(gram, axis1=1, axis2=2)
        ridges = _RIDGE * own.shape[1] * squares + 1e-12 * squares.max(axis=1, keepdims=True)
        gram += ridges[..., None] * np.eye(own.shape[1])
        weights = np.linalg.solve(gram, np.ones(own.shape[1]))
        weights /= weights.sum(axis=1, keepdims=True)
        placed[at : at + _CHUNK] = np.einsum("pn,pnd->pd", weights, coordinates[own])
    return placed


def _graph(distances: Array, linked: Array) -> csr_array:
    starts, ends = np.repeat(np.arange(len(linked)), linked.shape[1]), linked.ravel()
    lengths = np.maximum(distances[starts, ends], np.finfo(float).tiny)  # zero would mean no link
    return csr_array((lengths, (starts, ends)), distances.shape)


def _closed_groups(points: Array, neighbours: int) -> int:
    """Count the groups of points that have all their neighbours among themselves."""
    ends = nearest(points, points, neighbours + 1).ravel()
    starts = np.repeat(np.arange(len(points)), neighbours + 1)
    graph = csr_array((np.ones(len(ends)), (starts, ends)))
    count, groups = csgraph.connected_components(graph, connection="strong")
    return int(count - len(np.unique(groups[starts][groups[starts] != groups[ends]])))
