"""Unfinished work: what a stopped build leaves for the next.

Each finished piece has a receipt, written after it, that says what it was made from and with.
"""

import json
import posixpath
from contextlib import suppress
from typing import Any, NamedTuple

from framesift.pipeline.store.folder import WORK, DamagedIndexError, Folder
from framesift.pipeline.store.manifest import Piece
from framesift.pipeline.store.pieces import Array, PieceReader, PieceWriter

_RECEIPT = ".json"


class Receipt(NamedTuple):
    recipe: str
    piece: Piece
    contents: Any


def write_scratch(folder: Folder, **arrays: Array) -> Piece:
    """Store arrays that one job hands to the next."""
    writer = PieceWriter(folder, WORK)
    writer.arrays("scratch", arrays)
    return writer.finish()


def read_scratch(folder: Folder, piece: Piece) -> dict[str, Array]:
    return PieceReader(folder, piece).arrays("scratch")


def write_receipt(folder: Folder, piece: Piece, recipe: str, contents: Any) -> None:
    """Declare `piece` finished. Only a reader with an equal `recipe` will find it."""
    record = Receipt(recipe, piece, contents)._asdict()
    folder.write(f"{WORK}/{posixpath.basename(piece.name)}{_RECEIPT}", [json.dumps(record).encode()])


def list_receipts(folder: Folder) -> list[str]:
    return [f"{WORK}/{name}" for name in folder.names(WORK) if name.endswith(_RECEIPT)]


def delete_receipts(folder: Folder, start: str) -> None:
    """Give up the work whose recipe starts so. The next sweep deletes what of it is not published."""
    for name in list_receipts(folder):
        if folder.read(name).startswith(json.dumps({"recipe": start})[:-2].encode()):
            folder.delete(name)


def read_receipt(folder: Folder, name: str) -> Receipt | None:
    """None if it is gone, or was cut short."""
    with suppress(ValueError, FileNotFoundError):
        record = json.loads(folder.read(name))
        return Receipt(record["recipe"], Piece(*record["piece"]), record["contents"])
    return None


def read_receipts(folder: Folder, recipe: str, names: list[str]) -> list[tuple[Piece, Any]]:
    """Give the pieces that are intact and made to `recipe`, each with what its receipt says of it.

    Work is never synced to disk, which would slow every shard; after a power cut, checksums tell.
    """
    found = []
    for name in names:
        if (receipt := read_receipt(folder, name)) and receipt.recipe == recipe:
            with suppress(ValueError, DamagedIndexError):
                found.append((PieceReader(folder, receipt.piece).check().piece, receipt.contents))
    return found
