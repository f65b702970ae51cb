"""Check every file of an index against its manifest."""

from framesift.pipeline.locations import Location, in_parallel
from framesift.pipeline.store.folder import DamagedIndexError, Folder
from framesift.pipeline.store.manifest import Manifest, Piece, read_manifest
from framesift.pipeline.store.pieces import PieceReader
from framesift.pipeline.store.places import folder_at


def verify(index: Location) -> list[str]:
    """List what is missing or damaged, one line for each file."""
    folder = folder_at(index, cached=False)
    while True:
        try:
            manifest = read_manifest(folder)
        except DamagedIndexError as error:
            return [str(error)]
        problems = _problems(folder, manifest)
        if not problems or read_manifest(folder) == manifest:  # else a writer published meanwhile
            return problems


def _problems(folder: Folder, manifest: Manifest) -> list[str]:
    def problem(file: Piece) -> str | None:
        try:
            PieceReader(folder, file).check()
        except (DamagedIndexError, OSError) as error:
            return str(error)
        return None

    files = [
        Piece(piece.name, {name: sums}) for piece in manifest.pieces for name, sums in piece.files.items()
    ]
    return list(filter(None, in_parallel(problem, files, folder.root)))
