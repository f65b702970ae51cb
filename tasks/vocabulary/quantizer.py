"""Give descriptors their words and signatures (Hamming embedding: Jégou, Douze and Schmid 2008)."""

import numpy as np

from framesift.tasks.arrays import Int32s, Int64s, UInt8s, UInt64s
from framesift.tasks.features.layout import DIMENSIONS, MIRROR
from framesift.tasks.kernels.compiler import frozen, kernel
from framesift.tasks.kernels.dot import LANES
from framesift.tasks.kernels.simd import bitmask, load, store
from framesift.tasks.vocabulary.nearest import (
    MAX_GROUP,
    NO_KEY,
    NUMBER_BITS,
    nearest,
    nearest_keys,
    pack,
    tile_dots,
)
from framesift.tasks.vocabulary.tree import SIGNATURE_BITS, Vocabulary

PROBES = 3  # branches searched for a descriptor's nearest word
NO_WORD = -1


def with_mirrors(rows: UInt8s) -> UInt8s:
    """Row 2i is rows[i], and row 2i + 1 its mirror image."""
    both = np.empty((2 * len(rows), DIMENSIONS), np.uint8)
    _interleave_mirrors(frozen(rows), both)
    return both


class Quantizer:
    """A vocabulary, laid out for this CPU."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._branches = with_mirrors(vocabulary.branches)
        self._leaves = pack(vocabulary.leaves, vocabulary.starts)
        self._axes = pack(vocabulary.axes)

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
            _sign(both, frozen(self._vocabulary.leaves), words, self._axes.blocks, signatures)
        return words, signatures


@kernel
def _interleave_mirrors(rows: UInt8s, both: UInt8s) -> None:
    for row in range(len(rows)):
        source, same, mirrored = rows[row], both[2 * row], both[2 * row + 1]
        for at in range(DIMENSIONS):
            same[at] = source[at]
        for at in range(DIMENSIONS):
            mirrored[at] = source[np.uint64(MIRROR[at])]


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
def _sign(both: UInt8s, leaves: UInt8s, words: Int32s, axes: Int32s, signatures: UInt64s) -> None:
    count = words.shape[1]
    pairs = np.empty((4, DIMENSIONS), np.uint8)  # two descriptors and their leaves fill a tile
    flat_words, flat_signatures = words.reshape(words.size), signatures.reshape((words.size, 2))
    for first in range(0, words.size, 2):
        second = min(first + 1, words.size - 1)
        for slot, entry in enumerate((first, second)):
            word = max(flat_words[entry], 0)
            store(
                pairs,
                2 * slot * DIMENSIONS,
                load(both, (entry // count * 2 + (word & 1)) * DIMENSIONS, DIMENSIONS),
            )
            store(pairs, (2 * slot + 1) * DIMENSIONS, load(leaves, (word >> 1) * DIMENSIONS, DIMENSIONS))
        for bit in range(0, SIGNATURE_BITS, LANES):
            a, a_leaf, b, b_leaf = tile_dots(pairs, (0, 1, 2, 3), axes, bit // LANES)
            flat_signatures[first, bit // 64] |= np.uint64(bitmask(a > a_leaf) << bit % 64)
            flat_signatures[second, bit // 64] |= np.uint64(bitmask(b > b_leaf) << bit % 64)
