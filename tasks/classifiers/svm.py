"""Support vector machines, one class against the rest: histogram intersection for sparse rows, else linear.

A model gives a margin for each class. Small training sets are solved exactly on their kernel matrix,
and large ones by stochastic gradients on an explicit feature map.
"""

import numpy as np
from scipy.sparse import csr_array, issparse

from framesift.tasks.arrays import Doubles, Floats, Int64s
from framesift.tasks.classifiers.vectors import Arrays, Rows, shares

EXACT_LIMIT = 8000  # rows, whose kernel matrix takes 512 MB
_PENALTY = 10.0  # C, for rows of length 1
_BLOCK = 2**24  # entries that are widened to floats at once
_STEPS = 10  # passes over a large training set
_RATE = 1.0


def fit_svm(rows: Rows, labels: Int64s) -> Arrays:
    if len(labels) > EXACT_LIMIT:
        return _fit_on_feature_map(rows, labels)
    return _fit_on_intersections(shares(rows), labels) if issparse(rows) else _fit_on_products(rows, labels)


def margins(model: Arrays, rows: Rows) -> Floats:
    """(rows, classes); above zero on a class's own side."""
    if "entries" not in model:
        return np.asarray(_mapped(rows) @ model["weights"] + model["intercepts"])
    from framesift.tasks.encoding.intersection import intersection_kernel

    parts = model["entries"], model["columns"], model["starts"]
    supports = csr_array(parts, (len(model["weights"]), rows.shape[1]))
    supports.check_format()  # a model may come from a file, and the kernel trusts its columns
    return np.asarray(intersection_kernel(supports, shares(rows)).T @ model["weights"] + model["intercepts"])


def _fit_on_intersections(histograms: csr_array, labels: Int64s) -> Arrays:
    from framesift.tasks.encoding.intersection import intersection_kernel

    duals, intercepts = _solve(intersection_kernel(histograms).astype(np.float64), labels)
    supports = histograms[used := duals.any(axis=1)]
    parts = {"entries": supports.data, "columns": supports.indices, "starts": supports.indptr}
    return {**parts, "weights": duals[used], "intercepts": intercepts}


def _fit_on_products(rows: Rows, labels: Int64s) -> Arrays:
    blocks = np.array_split(rows, -(-rows.size // _BLOCK), axis=1)
    products = np.zeros((len(rows), len(rows)))
    for block in map(_mapped, blocks):
        products += block @ block.T
    spread = _mean_square(products.diagonal().mean() - products.mean())
    products /= spread
    duals, intercepts = _solve(products, labels)
    weights = np.concatenate([block.T @ duals for block in map(_mapped, blocks)])
    return {"weights": weights / np.float32(spread), "intercepts": intercepts}


def _solve(kernel: Doubles, labels: Int64s) -> tuple[Floats, Floats]:
    """Each row's weight in each class's margin, and each class's intercept."""
    from sklearn import config_context
    from sklearn.svm import SVC

    duals = np.zeros((len(labels), labels.max() + 1), np.float32)
    intercepts = np.zeros(duals.shape[1], np.float32)
    with config_context(assume_finite=True):  # else each class would cost a pass over the matrix
        for label in range(duals.shape[1]):
            machine = SVC(C=_PENALTY, kernel="precomputed").fit(kernel, labels == label)
            duals[machine.support_, label], intercepts[label] = machine.dual_coef_[0], machine.intercept_[0]
    return duals, intercepts


def _fit_on_feature_map(rows: Rows, labels: Int64s) -> Arrays:
    from sklearn.linear_model import SGDClassifier

    random, classes = np.random.default_rng(0), np.arange(labels.max() + 1)
    blocks = -(-rows.size // _BLOCK)
    sample = _mapped(rows[::blocks])
    length = np.float32(np.sqrt(_mean_square((sample * sample).sum() / sample.shape[0])))
    machine = SGDClassifier(
        alpha=1 / (_PENALTY * len(labels)), learning_rate="constant", eta0=_RATE, average=True, random_state=0
    )
    for _ in range(_STEPS):
        for block in np.array_split(random.permutation(len(labels)), blocks):
            machine.partial_fit(_mapped(rows[block]) / length, labels[block], classes)
    signs = np.array([-1, 1] if len(classes) == 2 else [1], np.float32)  # two classes share one machine
    return {"weights": machine.coef_.T / length * signs, "intercepts": machine.intercept_ * signs}


def _mapped(rows: Rows) -> Rows:
    """Features whose dot product is the kernel: for histograms, about χ² (Vedaldi and Zisserman 2012)."""
    if not issparse(rows):
        return np.asarray(rows, np.float32)
    from sklearn.kernel_approximation import AdditiveChi2Sampler

    mapped = csr_array(AdditiveChi2Sampler().transform(shares(rows)), dtype=np.float32)
    parts = mapped.data, mapped.indices.astype(np.int32), mapped.indptr.astype(np.int32)  # as SGD requires
    return csr_array(parts, mapped.shape)


def _mean_square(measured: float) -> float:
    return float(measured) if measured > 1e-9 else 1.0  # all rows may be the same
