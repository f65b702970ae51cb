"""Rewrite the blocks of an analysis: join small ones, and erase the rows of removed keyframes."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.store.analyses import Block, find, gather, write_block
from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import Piece
from framesift.tasks.arrays import Int64s

_SMALL_ROWS = 128
_MOST_SMALL = 8


def tidy_blocks(runner: Runner, folder: Folder, blocks: Sequence[Piece]) -> list[Piece]:
    """Join the small blocks that many adds leave."""
    small = [piece for piece in blocks if len(Block(folder, piece).keys) < _SMALL_ROWS]
    if len(small) <= _MOST_SMALL:
        return list(blocks)
    jobs = [(small[at : at + 4 * _MOST_SMALL], None) for at in range(0, len(small), 4 * _MOST_SMALL)]
    joined = {piece.name for piece in small}
    return [piece for piece in blocks if piece.name not in joined] + runner.chores(
        partial(_rewrite, folder), jobs
    )


def erase_rows(runner: Runner, folder: Folder, blocks: Sequence[Piece], live: Int64s) -> list[Piece]:
    """Keep only the rows whose keys are among `live`."""
    order, whole, jobs = np.argsort(live), [], []
    for piece in blocks:
        keys = Block(folder, piece).keys
        kept = keys[find(live, keys, order) >= 0]
        if len(kept) == len(keys):
            whole.append(piece)
        elif len(kept) or (piece is blocks[0] and not len(live)):  # an empty one keeps the fields' shapes
            jobs.append(([piece], kept))
    return whole + runner.chores(partial(_rewrite, folder), jobs)


def _rewrite(folder: Folder, job: tuple[Sequence[Piece], Int64s | None]) -> Piece:
    pieces, keys = job
    blocks = [Block(folder, piece) for piece in pieces]
    for block in blocks:
        block.reader.check()  # else damage would be given a fresh checksum
    keys = np.concatenate([block.keys for block in blocks]) if keys is None else keys
    return write_block(folder, keys, {field: gather(blocks, field, keys) for field in blocks[0].fields})
