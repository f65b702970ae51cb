"""Train the vocabulary on the cluster, by the steps of `tasks.vocabulary.training.train`.

Descriptors stay in the work folder. Only the first level's centres and their sums pass through the driver.
"""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import groupby, pairwise

import numpy as np

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.stages.planning import Unit
from framesift.pipeline.stages.sampling import Share, share_out, take_sample
from framesift.pipeline.stages.shards import Outcomes, Recipe, finished_pieces, finished_units
from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import Piece
from framesift.pipeline.store.segment import Segment
from framesift.pipeline.store.words import write_vocabulary
from framesift.pipeline.store.work import read_scratch, write_receipt, write_scratch
from framesift.tasks.arrays import Int64s, UInt8s
from framesift.tasks.features.layout import DIMENSIONS

_SAME_CORPUS = 0.9  # how alike, in sample and size, a corpus must be to use a stopped build's vocabulary
_LEAF_JOBS = 4  # for each worker


def make_vocabulary(runner: Runner, recipe: Recipe, units: Sequence[Unit]) -> tuple[Piece, Outcomes]:
    """Give a vocabulary for `units`, and the sample whose features are ready to be reused."""
    folder, name = recipe.folder, f"vocabulary of {recipe.name}"
    sample = finished_units(runner, recipe)
    for vocabulary, (count, sources) in finished_pieces(runner, folder, name):
        # Files may arrive while a build is stopped, and that must not cost it every finished shard.
        kept = {unit.source for unit in units}.intersection(sources)
        fewer, more = sorted([count, len(units)])
        if len(kept) >= _SAME_CORPUS * len(sources) and fewer >= _SAME_CORPUS * more:
            return vocabulary, sample
    chosen, words = take_sample(runner, recipe, units, sample)
    vocabulary = _train(runner, folder, share_out(chosen, words), words)
    write_receipt(folder, vocabulary, name, [len(units), list({outcome.source for outcome in chosen})])
    return vocabulary, sample


def _train(runner: Runner, folder: Folder, shares: Sequence[Sequence[Share]], words: int) -> Piece:
    total = sum(share.descriptors for block in shares for share in block)
    with runner.showing(Stage("Vocabulary", "steps"), 10) as advance:
        gathered = runner.map(partial(_gather, folder, words, total), shares)
        blocks = [block for block, _ in gathered]
        branches, rounds = runner.call(partial(_first_branches, words), [seeds for _, seeds in gathered])
        advance(1)
        for round_ in range(rounds if blocks else 0):
            sums = runner.map(partial(_statistics, folder, branches, round_, total), blocks)
            branches = runner.call(partial(_move, branches), reduce(np.add, sums))
        advance(2)
        grouped = runner.map(partial(_group, folder, branches), blocks)
        counts = sum((own for _, own in grouped), np.zeros(len(branches), np.int64))
        advance(2)
        jobs = max(_LEAF_JOBS * runner.active, len(blocks))  # so that none holds more than a block
        bounds = np.linspace(0, len(branches), jobs + 1).astype(int)
        ranges = [range(start, stop) for start, stop in pairwise(bounds) if start < stop and blocks]
        leaves = runner.map(partial(_leaves, folder, [piece for piece, _ in grouped], counts, words), ranges)
        vocabulary = runner.call(partial(_assemble, folder, branches), leaves)
        advance(5)
    return vocabulary


# The rest runs in sandboxes, and imports there what loads Numba.


def _gather(folder: Folder, words: int, total: int, shares: Sequence[Share]) -> tuple[Piece, UInt8s]:
    from framesift.tasks.vocabulary.training import seed_rows

    rows, filled = np.empty((sum(share.descriptors for share in shares), DIMENSIONS), np.uint8), 0
    for entry, own in groupby(shares, lambda share: share.outcome.segment):  # one is mapped at a time
        assert entry
        segment = Segment(folder, entry)
        for outcome, count in own:
            descriptors = segment.descriptors(outcome.first, outcome.first + outcome.keyframes)
            rows[filled : filled + count] = descriptors[np.arange(count) * len(descriptors) // count]
            filled += count
    return write_scratch(folder, rows=rows), seed_rows(rows, words, total)


def _first_branches(words: int, seeds: Sequence[UInt8s]) -> tuple[UInt8s, int]:
    from framesift.tasks.vocabulary.training import BRANCH_ROUNDS, first_branches

    return first_branches(seeds, words), BRANCH_ROUNDS


def _statistics(folder: Folder, branches: UInt8s, round_: int, total: int, block: Piece) -> Int64s:
    from framesift.tasks.vocabulary.training import branch_statistics

    return branch_statistics(read_scratch(folder, block)["rows"], branches, round_, total)


def _move(branches: UInt8s, sums: Int64s) -> UInt8s:
    from framesift.tasks.vocabulary.kmeans import move

    return move(branches, sums)


def _group(folder: Folder, branches: UInt8s, block: Piece) -> tuple[Piece, Int64s]:
    from framesift.tasks.vocabulary.training import group_by_branch

    rows, counts = group_by_branch(read_scratch(folder, block)["rows"], branches)
    return write_scratch(folder, rows=rows, counts=counts), counts


def _leaves(folder: Folder, grouped: Sequence[Piece], counts: Int64s, words: int, branches: range) -> Piece:
    from framesift.tasks.vocabulary.training import leaf_counts, train_leaves

    # Copies let each block go before the next is mapped.
    own = slice(branches.start, branches.stop)
    blocks = [[rows.copy() for rows in _by_branch(folder, piece)[own]] for piece in grouped]
    parts = zip(zip(*blocks, strict=True), leaf_counts(counts, words)[own], strict=True)
    leaves = [train_leaves(np.concatenate(rows), wanted) for rows, wanted in parts]
    return write_scratch(folder, rows=np.concatenate(leaves), counts=np.array(list(map(len, leaves))))


def _assemble(folder: Folder, branches: UInt8s, leaves: Sequence[Piece]) -> Piece:
    from framesift.tasks.vocabulary.training import assemble

    return write_vocabulary(
        folder, assemble(branches, [own for piece in leaves for own in _by_branch(folder, piece)])
    )


def _by_branch(folder: Folder, piece: Piece) -> list[UInt8s]:
    arrays = read_scratch(folder, piece)
    return np.split(arrays["rows"], np.cumsum(arrays["counts"])[:-1])
