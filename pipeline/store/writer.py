"""The right to change an index: claim its folder, lock it, publish, and tidy up."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from framesift.pipeline.store.analyses import ANALYSES
from framesift.pipeline.store.folder import MANIFEST, WORK, Folder
from framesift.pipeline.store.manifest import MARKER, Manifest, read_manifest
from framesift.pipeline.store.pieces import PieceReader
from framesift.pipeline.store.sources import Source, read_source_table, source_rows
from framesift.tasks.errors import FramesiftError

_PARENTS = (ANALYSES, "segments", "tables", "vocabularies", WORK)
_OUR_NAMES = re.compile(r"[0-9a-f]{16}(\.json)?")
_FOUND_IN_EMPTY_FOLDERS = {"lost+found", ".DS_Store"}


class Writer:
    """Held by one process at a time; see `writing`."""

    def __init__(self, folder: Folder, may_delete: Callable[[], bool]) -> None:
        self.folder, self._may_delete = folder, may_delete
        self.manifest = published_state(folder)

    def sources(self) -> list[Source]:
        """Read the published table of sources."""
        if not self.manifest:
            return []
        return source_rows(read_source_table(PieceReader(self.folder, self.manifest.sources)))

    def publish(self, manifest: Manifest) -> None:
        """Make `manifest` the state that readers see."""
        before = _names(self.manifest)
        new = [piece for piece in manifest.pieces if piece.name not in before]
        self.folder.publish(manifest.encode(), [name for piece in new for name in piece.sizes])
        self.manifest = manifest

    def sweep(self, keep_work: bool) -> None:
        """Delete every piece that is not published, or, with `keep_work`, that has no receipt either."""
        held = {parent: self.folder.names(parent) for parent in _PARENTS}
        # Read afresh: a failed `publish` may or may not have replaced the manifest.
        published = _names(published_state(self.folder))
        finished = {name.partition(".")[0] for name in held[WORK] if "." in name and keep_work}
        unused = [
            f"{parent}/{name}"
            for parent, names in held.items()
            for name in filter(_OUR_NAMES.fullmatch, names)
            if f"{parent}/{name}" not in published and name.partition(".")[0] not in finished
        ]
        if unused and self._may_delete():  # asked after listing, so none of these can be a later writer's
            self.folder.delete(*unused)
        if not self.folder.remote:
            self.folder.delete(*(parent for parent in _PARENTS if not self.folder.names(parent)))
        self.folder.keep_only(published)


def check_claimable(folder: Folder) -> None:
    """Refuse a place that holds anything but an index."""
    try:
        taken = not folder.exists(MARKER) and bool(set(folder.names()) - _FOUND_IN_EMPTY_FOLDERS)
    except NotADirectoryError:
        raise FramesiftError(f"{folder.root} is a file, or under one, and not a framesift index.") from None
    if taken:
        raise FramesiftError(
            f"{folder.root} holds files that are not a framesift index. Choose a new or empty folder."
        )


@contextmanager
def writing(folder: Folder) -> Iterator[Writer]:
    """Lock an index, or a new folder for one."""
    check_claimable(folder)
    if not folder.exists(MARKER):
        folder.write(
            MARKER, [b"This folder is a framesift index. Copy, move or delete it only as a whole.\n"]
        )
    with folder.locked() as may_delete:
        yield Writer(folder, may_delete)


def published_state(folder: Folder) -> Manifest | None:
    """Read the manifest, unless no build has finished yet."""
    return read_manifest(folder) if folder.exists(MANIFEST) else None


def _names(manifest: Manifest | None) -> set[str]:
    return {piece.name for piece in manifest.pieces} if manifest else set()
