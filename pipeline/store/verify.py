"""Check every file of an index against its manifest."""

from framesift.pipeline.locations import Location
from framesift.pipeline.store.folder import DamagedIndexError, Folder
from framesift.pipeline.store.manifest import Manifest, read_manifest
from framesift.pipeline.store.pieces import Piece, PieceReader


def verify(index: Location) -> list[str]:
    """List what is missing or damaged, one line for each file."""
    folder = Folder(index)
    while True:
        try:
            manifest = read_manifest(folder)
        except DamagedIndexError as error:
            return [str(error)]
        problems = _problems(folder, manifest)
        if not problems or read_manifest(folder) == manifest:  # else a writer published meanwhile
            return problems


def _problems(folder: Folder, manifest: Manifest) -> list[str]:
    problems = []
    for piece in manifest.pieces:
        for name, expected in piece.files.items():
            try:
                PieceReader(folder, Piece(piece.name, {name: expected})).check()
            except (DamagedIndexError, OSError) as error:
                problems.append(str(error))
    return problems
