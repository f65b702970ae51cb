"""Support vector machines, one class against the rest: histogram intersection for sparse rows, else linear.

A small training set is solved on its kernel matrix. A large one goes through an explicit feature map
(Nyström's), which compares each row with a fixed number of landmarks.
"""

import math

import numpy as np
from scipy.sparse import csr_array, issparse

from framesift.tasks.arrays import Floats, Int64s
from framesift.tasks.classifiers.vectors import Arrays, Rows, dense_blocks, shares, stack

EXACT_LIMIT = 5000  # rows
LANDMARKS = 1024
_PENALTY = 10.0  # C, where rows lie at a distance of 1 from their mean
_MAPPED_PENALTY = 1.0  # likewise; the map leaves out most of what is peculiar to a row


def fit_svm(rows: Rows, labels: Int64s) -> Arrays:
    """Every label up to the largest must occur."""
    rows = shares(rows) if issparse(rows) else rows
    if len(labels) <= EXACT_LIMIT:
        landmarks, (duals, intercepts) = rows, _solve_exactly(_self_kernel(rows), labels)
    else:
        landmarks = _group_means(rows, labels)
        duals, intercepts = _solve_mapped(_kernel(rows, landmarks), _self_kernel(landmarks), labels)
    if not issparse(rows):
        weights = np.concatenate([block @ duals for block in dense_blocks(landmarks.T)])
        return {"weights": weights, "intercepts": intercepts}
    supports = landmarks[used := duals.any(axis=1)]
    parts = {"entries": supports.data, "columns": supports.indices, "starts": supports.indptr}
    return {**parts, "weights": duals[used], "intercepts": intercepts}


def margins(model: Arrays, rows: Rows) -> Floats:
    """(rows, classes); above zero on a class's own side."""
    if issparse(rows):
        parts = model["entries"], model["columns"], model["starts"]
        supports = csr_array(parts, (len(model["weights"]), rows.shape[1]))
        supports.check_format()  # a model may come from a file, and the kernel trusts its columns
        rows = _kernel(supports, shares(rows)).T
    return np.asarray(rows.astype(np.float32) @ model["weights"] + model["intercepts"])


def _kernel(rows: Rows, landmarks: Rows) -> Floats:
    if issparse(rows):
        from framesift.tasks.encoding.intersection import intersection_kernel

        return intersection_kernel(rows, landmarks)
    return np.concatenate([block @ landmarks.T for block in dense_blocks(rows)])


def _self_kernel(rows: Rows) -> Floats:
    """Half the work of `_kernel`, by symmetry."""
    if issparse(rows):
        return _kernel(rows, None)
    return np.asarray(sum(block.T @ block for block in dense_blocks(rows.T)))


def _spread(kernel: Floats) -> float:
    """The mean squared distance of the rows from their mean, or 1 if they are all the same."""
    spread = float(kernel.diagonal().mean(dtype=float) - kernel.mean(dtype=float))
    return spread if spread > 1e-6 * kernel.max() else max(float(kernel.max()), 1)


def _solve_exactly(kernel: Floats, labels: Int64s) -> tuple[Floats, Floats]:
    """Each row's weight in each class's margin, and each class's intercept."""
    from sklearn import config_context
    from sklearn.svm import SVC

    spread = _spread(kernel)
    scaled = kernel.astype(float) / spread
    duals = np.zeros((len(labels), labels.max() + 1), np.float32)
    intercepts = np.zeros(duals.shape[1], np.float32)
    with config_context(assume_finite=True):  # else each class would cost a pass over the matrix
        for label in range(duals.shape[1]):
            machine = SVC(C=_PENALTY, kernel="precomputed").fit(scaled, labels == label)
            duals[machine.support_, label] = machine.dual_coef_[0] / spread
            intercepts[label] = machine.intercept_[0]
    return duals, intercepts


def _group_means(rows: Rows, labels: Int64s) -> Rows:
    """Means of rows that share a class. They span what tells classes apart far better than single rows do."""
    means = []
    for members in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
        for group in np.array_split(members, math.ceil(len(members) * min(1, LANDMARKS / len(labels)))):
            mean = rows[group].mean(axis=0, dtype=np.float32)[None]
            means.append(csr_array(mean) if issparse(rows) else mean)
    return stack(means)


def _solve_mapped(kernel: Floats, among_landmarks: Floats, labels: Int64s) -> tuple[Floats, Floats]:
    """Each landmark's weight in each class's margin, and each class's intercept."""
    from sklearn.svm import LinearSVC

    values, vectors = np.linalg.eigh(among_landmarks.astype(float))
    kept = values >= 1e-7 * values[-1]
    mapping = (vectors[:, kept] / np.sqrt(values[kept] + 1e-12)).astype(np.float32)
    origin = kernel.mean(axis=0, dtype=float).astype(np.float32)
    features = (kernel - origin) @ mapping
    length = np.sqrt(features.var(axis=0).sum()) or 1
    machine = LinearSVC(C=_MAPPED_PENALTY, dual=True, tol=0.1, random_state=0).fit(features / length, labels)
    signs = [-1, 1] if labels.max() == 1 else [1]  # two classes share one machine
    duals = mapping @ machine.coef_.T / length * signs
    return duals.astype(np.float32), (machine.intercept_ * signs - origin @ duals).astype(np.float32)
