"""Compare a listing with what the index holds."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from framesift.pipeline.locations import exists, file_system, levels, real, split
from framesift.pipeline.stages.listing import Listing
from framesift.pipeline.stages.scope import Scope
from framesift.pipeline.store.sources import Source
from framesift.tasks.errors import FramesiftError

_log = logging.getLogger("framesift")


class Changes(NamedTuple):
    """The sources of the next state. Those of the present one that are in neither list are dropped."""

    kept: list[Source]
    wanted: list[Source]  # to be read


def compare(known: Sequence[Source], listing: Listing, drop_deleted: bool) -> Changes:
    """Decide what to read, emptying `listing`. With `drop_deleted`, drop what it should have found."""
    check_arguments(known, listing)
    by_path = {source.path: source for source in known}
    unlisted = _Unlisted(known, listing, drop_deleted)
    changes, named, taken = Changes([], []), set(listing.present), {source.id for source in known}
    offline = []
    for found in _draining(listing):
        old = by_path.get(found.path) or unlisted.take_twin(found)
        columns = found.columns or (old.columns if old else ())
        unchanged = old is not None and (old.size, old.stamp) == (found.size, found.stamp)
        if old and old.searchable and found.status == "failed":
            offline.append(old.path)
            changes.kept.append(old._replace(columns=columns))
        elif not found.searchable:
            changes.kept.append(found)
        elif old and unchanged and old.settled and (old.status == "indexed" or found.path not in named):
            changes.kept.append(old._replace(path=found.path, columns=columns))
        else:
            number = old.id if old and old.id and unchanged else new_id(found, taken)
            changes.wanted.append(found._replace(columns=columns, id=number))
    offline += unlisted.drop_deleted()
    changes.kept.extend(unlisted.sources.values())
    if offline:
        _log.warning("Cannot reach %s. Only `framesift remove` drops what is offline.", some(offline))
    return changes


def _draining(listing: Listing) -> Iterator[Source]:
    """Let each source go as it is given, so that the driver doesn't hold all of them twice."""
    found = list(reversed(listing.sources.values()))
    listing.sources = {}
    while found:
        yield found.pop()


class _Unlisted:
    """The index's sources that a listing did not find: beyond its reach, moved, deleted or offline."""

    def __init__(self, known: Sequence[Source], listing: Listing, expecting: bool) -> None:
        self.sources = {source.path: source for source in known if source.path not in listing.sources}
        scope = Scope(listing.present)
        self._expected = {path for path in self.sources if scope.covering(path)} if expecting else set()
        found = listing.sources.values() if self._expected else ()
        folders = {split(source.path)[0] for source in found if source.searchable}
        self._inhabited = {level for folder in folders for level in levels(folder)}
        self._twins = defaultdict(list)
        for source in self.sources.values():
            if source.searchable:
                self._twins[_identity(source)].append(source.path)

    def take_twin(self, found: Source) -> Source | None:
        """Find the same file under another path: through a link, or before it moved within the listing."""
        for path in self._twins.get(_identity(found), ()) if self._twins else ():
            moved = path in self._expected and not exists(path)
            if path in self.sources and (moved or real(path) == real(found.path)):
                return self.sources.pop(path)
        return None

    def drop_deleted(self) -> list[str]:
        """Drop the files that were deleted, and list those that may be merely offline."""
        names_in, deleted, offline = cache(folder_names), [], []
        for path in self._expected & self.sources.keys():
            folder, name = split(path)
            if not self.sources[path].searchable:
                del self.sources[path]
            elif folder not in self._inhabited or not names_in(folder):  # as if its drive were unplugged
                offline.append(path)
            elif name not in names_in(folder):
                deleted.append(self.sources.pop(path).path)
        if deleted:
            _log.info("Dropping %s, deleted since the last build.", some(deleted))
        return offline


def check_arguments(known: Sequence[Source], listing: Listing) -> None:
    """Refuse an argument that finds nothing, unless the index shows that it is merely offline."""
    if not listing.absent:
        return
    scope = Scope(listing.absent)
    offline = {argument for source in known if source.searchable for argument in scope.covering(source.path)}
    for argument in listing.absent:
        if argument in offline:
            _log.warning("Cannot reach %s. Its sources stay in the index.", argument)
        elif not exists(argument):
            raise FramesiftError(f"No file or folder matches {argument}.")
        elif not listing.present:
            raise FramesiftError(f"There is nothing to index in {argument}.")


def check_first_listing(listing: Listing) -> None:
    """Refuse a listing with nothing to read, when there is no index to compare it with."""
    check_arguments([], listing)
    found = listing.sources.values()
    if not any(source.searchable for source in found):
        cause = next(
            (f" {source.path} {source.reason}." for source in found if source.status == "failed"), ""
        )
        raise FramesiftError(f"There are no pictures or videos in {', '.join(listing.present)}.{cause}")


def folder_names(folder: str) -> set[str]:
    """List a folder; nothing if it cannot be reached."""
    files, path = file_system(folder)
    try:
        return {name.rstrip("/").rpartition("/")[2] for name in files.ls(path, detail=False)}
    except Exception:  # each fsspec back end has errors of its own
        return set()


def some(paths: Sequence[str]) -> str:
    """Count sources and name one, for a message."""
    return f"{len(paths):,} source{'s' * (len(paths) != 1)} ({min(paths)}{', ...' * (len(paths) != 1)})"


def digest(*parts: object) -> int:
    """Hash to 62 bits, alike on every machine."""
    return int.from_bytes(hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest()) >> 2


def _identity(source: Source) -> tuple[str, int, str]:
    return split(source.path)[1], source.size, source.stamp


def new_id(source: Source, taken: set[int]) -> int:
    """Derive an id from this version of the file, so that a resumed build recognises its finished shards."""
    number = digest(source.path, source.size, source.stamp)
    while number in taken:  # by a source that has been moved away from this path
        number += 1
    taken.add(number)
    return number
