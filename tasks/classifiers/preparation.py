"""Centring, standardising and whitening."""

from typing import Literal

import numpy as np

from framesift.tasks.arrays import Floats
from framesift.tasks.classifiers.vectors import Arrays, Rows, dense, dense_blocks
from framesift.tasks.maps.pca import principal_axes
from framesift.tasks.maps.vectors import Vectors

Preparation = Literal["none", "centre", "standardise", "whiten"]

_SAMPLE = 4000  # rows, at most, that a preparation is learnt from


def learn_preparation(rows: Rows, kind: Preparation, components: int) -> Arrays:
    """Whitening keeps at most `components`, and none along which the vectors don't vary."""
    vectors = dense(rows[:: -(-rows.shape[0] // _SAMPLE)])
    mean, varying = vectors.mean(axis=0), np.ptp(vectors, axis=0) > 0
    if kind == "standardise":
        return {"origin": mean, "spreads": np.where(varying, vectors.std(axis=0), 1)}
    if kind != "whiten":
        return {"origin": mean}
    if not varying.any():
        return {"origin": mean, "whitening": np.zeros((len(mean), 1), np.float32)}
    centred = vectors - mean
    found = principal_axes(Vectors.of(centred), min(components, *vectors.shape), seed=0)
    axes = found["axes"][:, found["shares"] > 1e-6 * found["shares"][0]]
    return {"origin": mean, "whitening": axes / (centred @ axes).std(axis=0, ddof=1)}


def prepared(rows: Rows, model: Arrays) -> Floats:
    centred = (block - model["origin"] for block in dense_blocks(rows))
    if "whitening" in model:
        return np.concatenate([block @ model["whitening"] for block in centred])
    return np.concatenate([block / model.get("spreads", 1) for block in centred])
