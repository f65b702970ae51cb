"""Checkpoints of an iterative method: its state and an array for each block, stored as unfinished work."""

import time
from collections.abc import Iterable, Mapping

from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import Piece
from framesift.pipeline.store.pieces import Array
from framesift.pipeline.store.work import (
    list_receipts,
    read_receipts,
    read_scratch,
    write_receipt,
    write_scratch,
)

SECONDS = 30.0  # between checkpoints, at least
_OVERHEAD = 0.05  # the greatest part of the time that saving may take
_STATE = -1  # in place of a block's number


class Checkpoints:
    """Those of one fit, which `recipe` must tell from any other."""

    def __init__(self, folder: Folder, recipe: str) -> None:
        self._folder, self._recipe = folder, recipe
        self._pieces: list[Piece] = []
        self._next = time.monotonic() + SECONDS

    def latest(self, blocks: int) -> tuple[dict[str, Array], list[Array]] | None:
        """The state and the blocks' arrays of the last checkpoint that is whole."""
        found = read_receipts(self._folder, self._recipe, list_receipts(self._folder))
        self._pieces = [piece for piece, _ in found]
        pieces = {tuple(place): piece for piece, place in found}
        for iteration in sorted({iteration for iteration, _ in pieces}, reverse=True):
            places = [(iteration, number) for number in range(_STATE, blocks)]
            if all(place in pieces for place in places):
                state, *parts = (read_scratch(self._folder, pieces[place]) for place in places)
                return state, [part["block"] for part in parts]
        return None

    def due(self) -> bool:
        return time.monotonic() >= self._next

    def save(self, iteration: int, state: Mapping[str, Array], blocks: Iterable[Array]) -> None:
        """Store a checkpoint, and only then delete those before it."""
        started = time.monotonic()
        pieces = [self._write(iteration, number, {"block": block}) for number, block in enumerate(blocks)]
        pieces.append(self._write(iteration, _STATE, state))
        self.clear()
        self._pieces = pieces
        self._next = time.monotonic() + max(SECONDS, (time.monotonic() - started) / _OVERHEAD)

    def clear(self) -> None:
        for piece in self._pieces:
            self._folder.delete(f"{piece.name}.json")
            self._folder.delete(piece.name)

    def _write(self, iteration: int, number: int, arrays: Mapping[str, Array]) -> Piece:
        piece = write_scratch(self._folder, **arrays)
        write_receipt(self._folder, piece, self._recipe, [iteration, number])
        return piece
