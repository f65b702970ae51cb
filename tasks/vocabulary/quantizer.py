"""Give descriptors their words and signatures (Hamming embedding: Jégou, Douze and Schmid 2008)."""

import numpy as np

from framesift.tasks.arrays import Int16s, Int32s, Int64s, UInt8s, UInt64s
from framesift.tasks.kernels.compiler import frozen, kernel
from framesift.tasks.kernels.dot import LANES
from framesift.tasks.kernels.simd import bitmask, load, store
from framesift.tasks.vocabulary.mirror import with_mirrors
from framesift.tasks.vocabulary.nearest import (
    MAX_GROUP,
    NO_KEY,
    NUMBER_BITS,
    TILE,
    nearest,
    nearest_keys,
    pack,
    tile_dots,
)
from framesift.tasks.vocabulary.tree import SIGNATURE_BITS, Vocabulary

PROBES = 3  # branches searched for a descriptor's nearest word
NO_WORD = -1
PROJECTION_SHIFT = 3  # makes a descriptor's projection fit 16 bits


class Quantizer:
    """A vocabulary, laid out for this CPU."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self.words = vocabulary, vocabulary.words
        self._branches = with_mirrors(vocabulary.branches)
        self._leaves = pack(vocabulary.leaves, vocabulary.starts)
        self._axes = pack(vocabulary.axes)
        self._leaf_projections = self._projections(vocabulary.leaves)

    def encode(self, descriptors: UInt8s, count: int = 1, probes: int = PROBES) -> tuple[Int32s, UInt64s]:
        """Each descriptor's `count` nearest words (n, count), and its signature in each (n, count, 2).

        NO_WORD fills in where the probed branches hold fewer words.
        """
        words = np.empty((len(descriptors), count), np.int32)
        signatures = np.zeros((len(descriptors), count, SIGNATURE_BITS // 64), np.uint64)
        if len(descriptors):
            both = with_mirrors(descriptors)
            branches = nearest(descriptors, self._branches, min(probes, len(self._branches)))
            # In a mirrored branch, the mirrored descriptor is compared with the stored leaves.
            asked = 2 * np.arange(len(descriptors))[:, None] + (branches & 1)
            keys = nearest_keys(both, asked.ravel(), branches.ravel() >> 1, self._leaves, count)
            _choose(
                keys.reshape(len(descriptors), -1, count), branches, frozen(self._vocabulary.starts), words
            )
            _sign(self._projections(both), self._leaf_projections, words, signatures)
        return words, signatures

    def _projections(self, rows: UInt8s) -> Int16s:
        projections = np.empty((len(rows), SIGNATURE_BITS), np.int16)
        _project(frozen(rows), self._axes.blocks, projections)
        return projections


@kernel
def _choose(keys: Int32s, branches: Int32s, starts: Int64s, words: Int32s) -> None:
    """Merge each descriptor's sorted keys, one list a probed branch, into its nearest words."""
    taken = np.empty(keys.shape[1], np.int64)
    for row in range(len(keys)):
        taken[:] = 0
        for rank in range(words.shape[1]):
            best, best_key = 0, NO_KEY
            for probe in range(keys.shape[1]):
                key = keys[row, probe, taken[probe]]
                if key >> NUMBER_BITS < best_key >> NUMBER_BITS:
                    best, best_key = probe, key
            taken[best] += 1
            branch = branches[row, best]
            leaf = starts[branch >> 1] + (best_key & (MAX_GROUP - 1))
            words[row, rank] = NO_WORD if best_key == NO_KEY else 2 * leaf + (branch & 1)


@kernel
def _project(rows: UInt8s, axes: Int32s, projections: Int16s) -> None:
    last = len(rows) - 1
    for first in range(0, len(rows), TILE):
        tile = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        for axis in range(0, SIGNATURE_BITS, LANES):
            dots = tile_dots(rows, tile, axes, axis // LANES)
            for member in range(TILE):
                store(projections, tile[member] * SIGNATURE_BITS + axis, dots[member] >> PROJECTION_SHIFT)


@kernel
def _sign(both: Int16s, leaves: Int16s, words: Int32s, signatures: UInt64s) -> None:
    """Compare the projections of each descriptor, mirrored as its word is, with those of the word's leaf."""
    for row in range(len(words)):
        for rank in range(words.shape[1]):
            word = max(words[row, rank], 0)
            own, leaf = (2 * row + (word & 1)) * SIGNATURE_BITS, (word >> 1) * SIGNATURE_BITS
            for bit in range(0, SIGNATURE_BITS, 64):
                signatures[row, rank, bit // 64] = bitmask(
                    load(both, own + bit, 64) > load(leaves, leaf + bit, 64)
                )
