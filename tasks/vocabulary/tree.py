"""A two-level vocabulary that mirroring maps onto itself.

Only half of it is stored. Word 2i is leaf i, and word 2i + 1 is that leaf mirrored, so the mirror
image of a feature has the word `word ^ 1` and the same signature.
"""

from typing import NamedTuple

from framesift.tasks.arrays import Int8s, Int64s, UInt8s

SIGNATURE_BITS = 128


class Vocabulary(NamedTuple):
    branches: UInt8s  # (branches, 128)
    leaves: UInt8s  # (leaves, 128)
    starts: Int64s  # (branches + 1,): branch b owns leaves[starts[b]:starts[b + 1]]
    axes: Int8s  # (SIGNATURE_BITS, 128): a signature's bit says on which side of its leaf a descriptor lies

    @property
    def words(self) -> int:
        return 2 * len(self.leaves)
