"""Turn described keyframes into postings."""

from collections.abc import Sequence

import numpy as np

from framesift.tasks.arrays import stable_order
from framesift.tasks.features.layout import DIMENSIONS
from framesift.tasks.retrieval.geometry import pack_poses, pack_positions
from framesift.tasks.retrieval.keyframe import Described
from framesift.tasks.retrieval.postings import Postings, from_columns
from framesift.tasks.vocabulary.quantizer import Quantizer
from framesift.tasks.vocabulary.tree import Vocabulary


def invert(keyframes: Sequence[Described], vocabulary: Vocabulary) -> Postings:
    """The postings of `keyframes`, which are numbered from 0."""
    quantizer = Quantizer(vocabulary)
    nothing = np.empty(0, np.float32)
    none = Described(nothing.reshape(0, 2), nothing, nothing, np.empty((0, DIMENSIONS), np.uint8))
    xy, scale, angle, descriptors = map(np.concatenate, zip(none, *keyframes, strict=True))
    batches = np.array_split(descriptors, len(descriptors) // 8192 + 1)
    words, signatures = (
        np.concatenate(parts)[:, 0] for parts in zip(*map(quantizer.encode, batches), strict=True)
    )
    counts = np.array([len(keyframe.xy) for keyframe in keyframes], np.uint32)
    owners = np.repeat(np.arange(len(keyframes), dtype=np.uint16), counts)
    order = stable_order(words)
    columns = owners, signatures, pack_positions(xy), pack_poses(scale, angle)
    return from_columns(np.bincount(words), [column.take(order, axis=0) for column in columns], counts)
