"""List the files that the user's arguments stand for, each once."""

import logging
import math
import os
import posixpath
import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from framesift.pipeline.locations import absolute, exists, file_system, is_url, join, real, speller, split
from framesift.pipeline.stages.catalogue import is_catalogue, read_catalogue
from framesift.pipeline.stages.scope import glob_matcher, split_glob
from framesift.pipeline.store.manifest import MARKER
from framesift.pipeline.store.sources import Columns, Source
from framesift.tasks.errors import FramesiftError
from framesift.tasks.media.kinds import skip_reason

# What the back ends call a file's time of modification, or its version.
_STAMPS = "mtime", "ETag", "etag", "LastModified", "last_modified", "Last-Modified", "modify", "CRC"
_LASTING = FileNotFoundError, PermissionError, NotADirectoryError

Info = dict[str, Any]  # what fsspec says of a file


@dataclass
class Listing:
    """What was found. A source that need not or cannot be read already has its status."""

    sources: dict[str, Source] = field(default_factory=dict)  # by path
    present: list[str] = field(default_factory=list)  # the arguments, made absolute, that found something
    absent: list[str] = field(default_factory=list)  # and those that found nothing


class _Visit(NamedTuple):
    location: str
    columns: Columns = ()
    matcher: re.Pattern[str] | None = None  # what a path must fit, itself or by a folder above it
    depth: float = math.inf  # levels below in which the matcher may still fit


def list_sources(arguments: Iterable[str]) -> Listing:
    """List files, folders, globs and catalogues, given as absolute locations."""
    lister = _Lister()
    for argument in arguments:
        try:
            found = lister.take_argument(argument)
        except FramesiftError:
            raise
        except Exception as error:  # each fsspec back end has errors of its own
            raise FramesiftError(f"Cannot list {argument}: {error}") from error
        (lister.listing.present if found else lister.listing.absent).append(argument)
    return lister.listing


def look_up(location: str) -> Source:
    """Describe one file as it is now."""
    files, path = file_system(location)
    try:
        return _source(location, files.info(path))
    except OSError as error:
        return _unreachable(location, error)


def catalogue_paths(catalogue: str) -> Iterable[tuple[str, Columns]]:
    """Yield a catalogue's rows with absolute paths. Relative ones start at its folder."""
    folder = split(catalogue)[0]
    for written, columns in read_catalogue(catalogue):
        if is_url(written) or written.startswith("~/"):
            yield absolute(written), columns
            continue
        # Failing that, it may have been written on Windows, or from the current folder.
        spellings = [join(folder, written), join(folder, written.replace("\\", "/")), absolute(written)]
        yield next(filter(exists, spellings), spellings[0]), columns


class _Lister:
    def __init__(self) -> None:
        self.listing = Listing()
        self._seen: dict[str, str] = {}  # the location under which each file was listed, by its real one
        self._met = 0

    def take_argument(self, argument: str) -> bool:
        """List one argument, and say whether it stands for any file."""
        met = self._met
        root, patterns = split_glob(argument)
        if not exists(root):
            return False
        if patterns:
            depth = math.inf if "**" in patterns else len(patterns)
            self._walk(_Visit(root, (), glob_matcher(root, patterns), depth))
        elif is_catalogue(root):
            for location, columns in catalogue_paths(root):
                self._walk(_Visit(location, columns))
        else:
            self._walk(_Visit(root))
        return self._met > met

    def _walk(self, first: _Visit) -> None:
        """Visit all below `first`. Links come last, so that a file keeps its own name where it can."""
        visits, links, walked = [first], deque[_Visit](), set()
        spell = speller(first.location)
        while visits or links:
            visit = visits.pop() if visits else links.popleft()
            if (folder := real(visit.location)) in walked:
                continue
            walked.add(folder)
            for name, entry in self._open(visit, folder, named=visit is first):
                matcher = None if not visit.matcher or visit.matcher.match(entry["name"]) else visit.matcher
                below = _Visit(spell(entry["name"].rstrip("/")), visit.columns, matcher, visit.depth - 1)
                if matcher and below.depth < 1:
                    continue
                if entry.get("islink"):
                    links.append(below)
                elif entry["type"] == "directory":
                    visits.append(below)
                elif not matcher:
                    self._keep(join(folder, name), _source(below.location, entry), visit.columns)

    def _open(self, visit: _Visit, resolved: str, named: bool) -> list[tuple[str, Info]]:
        """Give a folder's entries by name. Anything else has none, and is kept as a source."""
        files, path = file_system(visit.location)
        try:
            info = files.info(path)
            if info["type"] != "directory":
                source = _source(visit.location, info)
            elif posixpath.basename(path).startswith(".") and not named:
                source = Source(visit.location, status="skipped", reason="hidden folder")
            else:
                entries = {posixpath.basename(e["name"].rstrip("/")): e for e in files.ls(path, detail=True)}
                return [] if MARKER in entries else sorted(entries.items())  # an index is no source
        except OSError as error:
            if not isinstance(error, _LASTING) and not os.path.islink(path):
                raise
            source = _unreachable(visit.location, error)
        if not visit.matcher or source.status == "failed":
            self._keep(resolved, source, visit.columns)
        return []

    def _keep(self, resolved: str, source: Source, columns: Columns) -> None:
        self._met += 1
        sources = self.listing.sources
        location = self._seen.setdefault(resolved, source.path)
        earlier = sources.setdefault(location, source)
        if columns and not earlier.columns:
            sources[location] = earlier._replace(columns=columns)
        elif columns and columns != earlier.columns:
            logging.getLogger("framesift").warning("%s has two catalogue rows; the first is kept.", location)


def _source(location: str, info: Info) -> Source:
    # Opening a pipe or a device would block.
    reason = skip_reason(split(location)[1]) if info["type"] == "file" else "not a regular file"
    if reason:
        return Source(location, status="skipped", reason=reason)
    return Source(location, info["size"] or 0, next((str(info[key]) for key in _STAMPS if key in info), ""))


def _unreachable(location: str, error: OSError) -> Source:
    return Source(location, status="failed", reason=f"cannot be opened: {error.strerror or 'not found'}")
