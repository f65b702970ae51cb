"""Centring, standardising and whitening, learnt by scikit-learn and kept as arrays."""

from typing import Literal

import numpy as np

from framesift.tasks.arrays import Floats
from framesift.tasks.classifiers.vectors import Arrays, Rows, dense, dense_blocks

Preparation = Literal["none", "centre", "standardise", "whiten"]

_SAMPLE = 4000  # rows, at most, that a preparation is learnt from


def learn_preparation(rows: Rows, kind: Preparation, components: int) -> Arrays:
    """Whitening keeps at most `components`, and none along which the vectors don't vary."""
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    vectors = dense(rows[:: -(-rows.shape[0] // _SAMPLE)])
    mean = vectors.mean(axis=0)
    if kind == "standardise":
        return {"origin": mean, "spreads": StandardScaler().fit(vectors).scale_.astype(np.float32)}
    if kind != "whiten":
        return {"origin": mean}
    if not np.ptp(vectors, axis=0).any():
        return {"origin": mean, "whitening": np.zeros((len(mean), 1), np.float32)}
    pca = PCA(min(components, *vectors.shape), iterated_power=2, random_state=0).fit(vectors)
    kept = pca.explained_variance_ > 1e-6 * pca.explained_variance_[0]
    return {"origin": mean, "whitening": pca.components_[kept].T / np.sqrt(pca.explained_variance_[kept])}


def prepared(rows: Rows, model: Arrays) -> Floats:
    centred = (block - model["origin"] for block in dense_blocks(rows))
    if "whitening" in model:
        return np.concatenate([block @ model["whitening"] for block in centred])
    return np.concatenate([block / model.get("spreads", 1) for block in centred])
