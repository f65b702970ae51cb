"""Learn a vocabulary from blocks of descriptors, in steps that can run on different workers.

The branches come from mini-batch k-means over all blocks. Each branch's descriptors are then
clustered into its leaves, apart from the other branches'. `train` shows the order of the steps.
"""

import math
from collections.abc import Sequence

import numpy as np

from framesift.tasks.arrays import Int8s, Int32s, Int64s, UInt8s, stable_order
from framesift.tasks.features.layout import DIMENSIONS, LENGTH
from framesift.tasks.vocabulary.kmeans import Statistics, cluster, distinct_rows, move, statistics
from framesift.tasks.vocabulary.mirror import take_with_mirrors, with_mirrors
from framesift.tasks.vocabulary.nearest import MAX_GROUP, nearest
from framesift.tasks.vocabulary.tree import SIGNATURE_BITS, Vocabulary

BRANCH_ROUNDS = 6
BATCH_PER_BRANCH = 250  # descriptors in one round's mini-batch
LEAF_ROUNDS = 6
MIN_SPREAD = 0.2 * LENGTH  # of a leaf's descriptors round it; a little under what a change of view moves them


def branch_count(words: int) -> int:
    return min(math.ceil(math.sqrt(words / 2)), MAX_GROUP // 2)


def seed_rows(block: UInt8s, words: int, total: int) -> UInt8s:
    """One block's candidates for the first branches; `total` counts the descriptors of all blocks."""
    return distinct_rows(block, math.ceil(branch_count(words) * len(block) / max(total, 1)), seed=0)


def first_branches(seeds: Sequence[UInt8s], words: int) -> UInt8s:
    """Branches to start from. There is one even for a corpus with no features."""
    rows = np.concatenate([*seeds, np.empty((0, DIMENSIONS), np.uint8)])
    return (
        distinct_rows(rows, branch_count(words), seed=0) if len(rows) else np.zeros((1, DIMENSIONS), np.uint8)
    )


def branch_statistics(block: UInt8s, branches: UInt8s, round_: int, total: int) -> Statistics:
    """The sums of one block's share of a round's mini-batch. Add those of all blocks, then `move`."""
    stride = max(1, total // (BATCH_PER_BRANCH * len(branches)))
    batch = block[round_ % stride :: stride].copy()
    folded, labels = _fold(batch, branches)
    return statistics(take_with_mirrors(batch, folded), labels, len(branches))


def group_by_branch(block: UInt8s, branches: UInt8s) -> tuple[UInt8s, Int64s]:
    """The block's descriptors in the order of their branches, and how many each branch has."""
    folded, labels = _fold(block, branches)
    return take_with_mirrors(block, folded[stable_order(labels)]), np.bincount(
        labels, minlength=len(branches)
    )


def leaf_counts(counts: Int64s, words: int) -> Int64s:
    """Share the leaves among the branches by their descriptors, so that words are about equally frequent."""
    bounds = np.round(np.cumsum(counts) * (words // 2 / max(counts.sum(), 1))).astype(np.int64)
    return np.clip(np.diff(bounds, prepend=0), 1, MAX_GROUP)


def train_leaves(rows: UInt8s, count: int) -> UInt8s:
    """The leaves of one branch, from its descriptors in the order of the blocks."""
    if not len(rows):
        return rows
    leaves, spreads = cluster(rows, count, LEAF_ROUNDS, seed=0)
    # A feature that recurs, as under a fixed camera, draws a leaf onto itself. Its signature, the
    # direction from that leaf, would be mere noise, so the leaf steps back towards a flat descriptor.
    away = LENGTH / math.sqrt(DIMENSIONS) - leaves
    steps = np.sqrt(np.maximum(MIN_SPREAD**2 - spreads**2, 0)) / np.linalg.norm(away, axis=1)
    return np.asarray(leaves + np.minimum(steps, 1)[:, None] * away + 0.5, np.uint8)


def assemble(branches: UInt8s, leaves: Sequence[UInt8s]) -> Vocabulary:
    """The vocabulary, without the branches that got no descriptors."""
    used = [branch for branch, own in enumerate(leaves) if len(own)]
    groups = [leaves[branch] for branch in used] or [branches[:1]]
    starts = np.cumsum([0, *map(len, groups)])
    return Vocabulary(branches[used or [0]], np.concatenate(groups), starts, _signature_axes())


def train(blocks: Sequence[UInt8s], words: int) -> Vocabulary:
    """A vocabulary of at most about `words` words, learnt in this process."""
    total = sum(map(len, blocks))
    branches = first_branches([seed_rows(block, words, total) for block in blocks], words)
    for round_ in range(BRANCH_ROUNDS):
        sums = [branch_statistics(block, branches, round_, total) for block in blocks]
        branches = move(branches, np.sum(sums, axis=0))
    grouped = [group_by_branch(block, branches) for block in blocks]
    wanted = leaf_counts(np.sum([counts for _, counts in grouped], axis=0), words)
    parts = zip(*(np.split(rows, np.cumsum(counts)[:-1]) for rows, counts in grouped), strict=True)
    leaves = [train_leaves(np.concatenate(own), count) for own, count in zip(parts, wanted, strict=True)]
    return assemble(branches, leaves)


def _fold(rows: UInt8s, branches: UInt8s) -> tuple[Int64s, Int32s]:
    """For each row, whichever of it and its mirror image is nearer to a stored branch, and that branch."""
    labels = nearest(rows, with_mirrors(branches))[:, 0]
    return 2 * np.arange(len(rows)) + (labels & 1), labels >> 1


def _signature_axes() -> Int8s:
    """Random orthogonal directions."""
    axes, _ = np.linalg.qr(np.random.default_rng(0).standard_normal((DIMENSIONS, SIGNATURE_BITS)))
    return np.ascontiguousarray(np.round(axes.T * (127 / np.abs(axes).max())), np.int8)
