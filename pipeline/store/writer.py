"""The right to change an index: claim its folder, lock it, publish, and tidy up."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import filelock

from framesift.pipeline.store.analyses import ANALYSES
from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import MANIFEST, MARKER, Manifest, read_manifest
from framesift.pipeline.store.pieces import WORK, Piece, PieceReader
from framesift.pipeline.store.sources import Source, read_source_table, source_rows
from framesift.tasks.errors import FramesiftError

_LOCK = "writer.lock"
_PARENTS = (ANALYSES, "segments", "tables", "vocabularies", WORK)
_OUR_NAMES = re.compile(r"[0-9a-f]{16}(\.json)?")
_FOUND_IN_EMPTY_FOLDERS = {"lost+found", ".DS_Store"}


class Writer:
    """Held by one process at a time; see `writing`."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.manifest = published_state(folder)

    def sources(self) -> list[Source]:
        """Read the published table of sources."""
        if not self.manifest:
            return []
        return source_rows(read_source_table(PieceReader(self.folder, self.manifest.sources)))

    def publish(self, manifest: Manifest) -> None:
        """Make `manifest` the state that readers see."""
        before = _names(self.manifest)
        self.folder.sync(_paths(piece for piece in manifest.pieces if piece.name not in before))
        self.folder.replace(MANIFEST, manifest.encode())
        self.manifest = manifest

    def sweep(self, keep_work: bool) -> None:
        """Delete every piece that is not published, or, with `keep_work`, that has no receipt either."""
        # Read afresh: a failed `publish` may or may not have replaced the manifest.
        published = _names(published_state(self.folder))
        finished = {name.partition(".")[0] for name in self.folder.names(WORK) if "." in name and keep_work}
        for parent in _PARENTS:
            for name in filter(_OUR_NAMES.fullmatch, self.folder.names(parent)):
                if f"{parent}/{name}" not in published and name.partition(".")[0] not in finished:
                    self.folder.delete(f"{parent}/{name}")
            if not self.folder.names(parent):
                self.folder.delete(parent)


def check_claimable(folder: Folder) -> None:
    """Refuse a place that holds anything but an index."""
    if not folder.exists(MARKER) and set(folder.names()) - _FOUND_IN_EMPTY_FOLDERS:
        raise FramesiftError(
            f"{folder.root} holds files that are not a framesift index. Choose a new or empty folder."
        )


@contextmanager
def writing(folder: Folder) -> Iterator[Writer]:
    """Lock an index, or a new folder for one. The system lifts the lock when its holder dies."""
    check_claimable(folder)
    if not folder.exists(MARKER):
        folder.write(
            MARKER, [b"This folder is a framesift index. Copy, move or delete it only as a whole.\n"]
        )
    lock = filelock.FileLock(folder.path(_LOCK))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise FramesiftError(
            f"Another process is writing to {folder.root}. Try again when it is done."
        ) from None
    try:
        yield Writer(folder)
    finally:
        lock.release()


def published_state(folder: Folder) -> Manifest | None:
    """Read the manifest, unless no build has finished yet."""
    return read_manifest(folder) if folder.exists(MANIFEST) else None


def _names(manifest: Manifest | None) -> set[str]:
    return {piece.name for piece in manifest.pieces} if manifest else set()


def _paths(pieces: Iterable[Piece]) -> list[str]:
    """List the files of `pieces`, then every folder above them."""
    paths = set()
    for path in (f"{piece.name}/{name}" for piece in pieces for name in piece.files):
        while path:
            paths.add(path)
            path = posixpath.dirname(path)
    return sorted(paths, reverse=True)
