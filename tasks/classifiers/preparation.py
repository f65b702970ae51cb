"""Centring, standardising and whitening, learnt by scikit-learn and kept as arrays."""

from typing import Literal

import numpy as np

from framesift.tasks.arrays import Floats
from framesift.tasks.classifiers.vectors import Arrays

Preparation = Literal["none", "centre", "standardise", "whiten"]


def learn_preparation(vectors: Floats, kind: Preparation, components: int) -> Arrays:
    """Whitening keeps at most `components`, and none along which the vectors don't vary."""
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    mean = vectors.mean(axis=0)
    if kind == "standardise":
        return {"origin": mean, "spreads": StandardScaler().fit(vectors).scale_.astype(np.float32)}
    if kind != "whiten" or not np.ptp(vectors, axis=0).any():
        return {"origin": mean}
    pca = PCA(min(components, *vectors.shape), iterated_power=2, random_state=0).fit(vectors)
    kept = pca.explained_variance_ > 1e-6 * pca.explained_variance_[0]
    return {"origin": mean, "whitening": pca.components_[kept].T / np.sqrt(pca.explained_variance_[kept])}


def prepared(vectors: Floats, model: Arrays) -> Floats:
    centred = vectors - model["origin"]
    return np.asarray(
        centred @ model["whitening"] if "whitening" in model else centred / model.get("spreads", 1)
    )
