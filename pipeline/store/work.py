"""Unfinished work: what a stopped build leaves for the next.

Each finished piece has a receipt, written after it, that says what it was made from and with.
"""

import json
import posixpath
from typing import Any

from framesift.pipeline.store.folder import WORK, DamagedIndexError, Folder
from framesift.pipeline.store.pieces import Array, Piece, PieceReader, PieceWriter

_RECEIPT = ".json"


def write_scratch(folder: Folder, **arrays: Array) -> Piece:
    """Store arrays that one job hands to the next."""
    writer = PieceWriter(folder, WORK)
    writer.arrays("scratch", arrays)
    return writer.finish()


def read_scratch(folder: Folder, piece: Piece) -> dict[str, Array]:
    return PieceReader(folder, piece).arrays("scratch")


def write_receipt(folder: Folder, piece: Piece, recipe: str, contents: Any) -> None:
    """Declare `piece` finished. Only a reader with an equal `recipe` will find it."""
    record = {"recipe": recipe, "piece": piece, "contents": contents}
    folder.write(f"{WORK}/{posixpath.basename(piece.name)}{_RECEIPT}", [json.dumps(record).encode()])


def list_receipts(folder: Folder) -> list[str]:
    return [f"{WORK}/{name}" for name in folder.names(WORK) if name.endswith(_RECEIPT)]


def delete_receipts(folder: Folder, start: str) -> None:
    """Give up the work whose recipe starts so. The next sweep deletes what of it is not published."""
    for name in list_receipts(folder):
        if folder.read(name).startswith(json.dumps({"recipe": start})[:-2].encode()):
            folder.delete(name)


def read_receipts(folder: Folder, recipe: str, names: list[str]) -> list[tuple[Piece, Any]]:
    """Give the pieces that are intact and made to `recipe`, each with what its receipt says of it.

    Work is never synced to disk, which would slow every shard; after a power cut, checksums tell.
    """
    found = []
    for name in names:
        try:
            record = json.loads(folder.read(name))
            if record["recipe"] == recipe:
                found.append((PieceReader(folder, Piece(*record["piece"])).check().piece, record["contents"]))
        except (ValueError, DamagedIndexError):
            continue
    return found
