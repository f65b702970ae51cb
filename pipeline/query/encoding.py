"""Use an index's `encoding` analysis on a query, or look at the features behind a keyframe's counts."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.arrays import Floats, Int32s
from framesift.tasks.encoding.pictures import as_in_thumbnail, decode_thumbnail
from framesift.tasks.encoding.settings import EncodingSettings
from framesift.tasks.encoding.words import dense_words, feature_rows, stored_words
from framesift.tasks.picture import Picture
from framesift.tasks.retrieval.geometry import SCALE_STEPS
from framesift.tasks.retrieval.keyframe import describe
from framesift.tasks.vocabulary.quantizer import Quantizer

_PATCH_SIGMAS = 12  # across the region that a detected feature describes


class WordPatches(NamedTuple):
    """A keyframe's features. Lengths are shares of its width and height."""

    words: Int32s
    centres: Floats  # (features, 2)
    extents: Floats  # (features, 2)


def word_counts(snapshot: Snapshot, picture: Picture) -> csr_array:
    """The row that a picture, or a box of one, would have in the field `words`."""
    analysis = snapshot.analysis("encoding")
    settings = EncodingSettings(**analysis.settings)
    if settings.features == "dense":
        words = next(dense_words([as_in_thumbnail(picture)], settings.grid, analysis.model["centres"])).words
    else:
        descriptors = describe(picture, snapshot.settings.features).descriptors
        words = analysis.model["groups"][Quantizer(snapshot.vocabulary).encode(descriptors)[0][:, 0]]
    return csr_array(np.bincount(words, minlength=settings.words).astype(np.int32)[None])


def word_patches(snapshot: Snapshot, keyframe: int) -> WordPatches:
    analysis, (segment, number) = snapshot.analysis("encoding"), snapshot.locate(keyframe)
    settings = EncodingSettings(**analysis.settings)
    if settings.features == "dense":
        grey = decode_thumbnail(segment.thumbnail(number))
        placed = next(dense_words([grey], settings.grid, analysis.model["centres"]))
        return WordPatches(*placed, settings.grid.extents(*grey.shape[::-1]))
    postings, row = segment.postings, segment.row(number)
    rows, size = (
        feature_rows(postings, np.array([number], np.uint16)),
        np.array([row.width, row.height], float),
    )
    placed = next(stored_words(postings, rows, size[None], analysis.model["groups"]))
    sigmas = 0.5 ** (postings.poses[rows[0], :1] / SCALE_STEPS)
    return WordPatches(*placed, (_PATCH_SIGMAS * sigmas * size.max() / size).astype(np.float32))
