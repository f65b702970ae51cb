"""The right to change an index: claim its folder, lock it, publish, and tidy up."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import filelock

from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import MANIFEST, MARKER, Manifest, read_manifest
from framesift.pipeline.store.pieces import Piece
from framesift.tasks.errors import FramesiftError

_LOCK = "writer.lock"
_PARENTS = ("segments", "tables", "vocabularies", "work")
_OUR_NAMES = re.compile(r"[0-9a-f]{16}|[0-9a-f]{32}")
_FOUND_IN_EMPTY_FOLDERS = {"lost+found", ".DS_Store"}


class Writer:
    """Held by one process at a time; see `writing`."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder) if folder.exists(MANIFEST) else None

    def publish(self, manifest: Manifest) -> None:
        """Make `manifest` the state that readers see, and delete what only the former state used."""
        before = _names(self.manifest)
        self.folder.sync(_paths(piece for piece in manifest.pieces if piece.name not in before))
        self.folder.replace(MANIFEST, manifest.encode())
        self.manifest = manifest
        for name in before - _names(manifest):
            self.folder.delete(name)

    def sweep(self) -> None:
        """Delete every piece that is not published, and with that all unfinished work."""
        published = _names(self.manifest)
        for parent in _PARENTS:
            for name in self.folder.names(parent):
                if _OUR_NAMES.fullmatch(name) and f"{parent}/{name}" not in published:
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
