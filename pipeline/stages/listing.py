"""List the files that the user's arguments stand for, each once."""

import logging
import math
import os
import posixpath
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from framesift.pipeline.locations import (
    Item,
    absolute,
    exists,
    file_system,
    in_parallel,
    is_url,
    join,
    real,
    split,
)
from framesift.pipeline.secrets import redacted
from framesift.pipeline.stages.catalogue import is_catalogue, read_catalogue, warn_if_meant_as_catalogue
from framesift.pipeline.stages.entries import Entry, describe, entries
from framesift.pipeline.stages.scope import glob_matcher, split_glob
from framesift.pipeline.store.manifest import MARKER
from framesift.pipeline.store.sources import Columns, Source
from framesift.tasks.errors import FramesiftError
from framesift.tasks.media.kinds import skip_reason

_LASTING = FileNotFoundError, PermissionError, NotADirectoryError
_WAVE = 256  # files or folders that are asked about at once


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
    named: bool = False  # by the user, so it is listed even if hidden


class _Contents(NamedTuple):
    """Of a folder, in order of name."""

    files: list[Source]
    others: list[Entry]  # folders and links


def list_sources(arguments: Iterable[str]) -> Listing:
    """List files, folders, globs and catalogues, given as absolute locations."""
    lister = _Lister()
    for argument in arguments:
        try:
            found = lister.take_argument(argument)
        except FramesiftError:
            raise
        except Exception as error:  # each fsspec back end has errors of its own
            cause = error.strerror if isinstance(error, OSError) and error.filename == argument else error
            raise FramesiftError(redacted(f"Cannot list {argument}: {cause}")) from None
        (lister.listing.present if found else lister.listing.absent).append(argument)
    if len(present := lister.listing.present) == 1:  # among many, it may come from a shell's `*`
        warn_if_meant_as_catalogue(present[0])
    return lister.listing


def look_up(location: str) -> Source:
    """Describe one file as it is now."""
    try:
        return _source(location, describe(location))
    except OSError as error:
        return _unreachable(location, error)


def look_up_all(locations: Sequence[str]) -> list[Source]:
    return [found for wave in _waves(locations) for found in in_parallel(look_up, wave, wave[0])]


def catalogue_paths(catalogue: str) -> Iterable[tuple[str, Columns]]:
    """Yield a catalogue's rows with absolute paths. Relative ones start at its folder."""
    folder = split(catalogue)[0]
    return ((_resolve(folder, written), columns) for written, columns in read_catalogue(catalogue))


def _resolve(folder: str, written: str) -> str:
    if is_url(written) or written.startswith("~/"):
        return absolute(written)
    if is_url(folder):  # it is not tried, which would take a request for each row
        return _follow(folder, written.replace("\\", "/"))
    if os.path.exists(path := join(folder, written)):
        return path
    # It may have been written on Windows, or from the current folder.
    return next(filter(exists, [_follow(folder, written.replace("\\", "/")), absolute(written)]), path)


def _follow(folder: str, path: str) -> str:
    """Join them. A bucket would take `.` and `..` for names."""
    path = posixpath.normpath(path)
    while path.startswith("../"):
        folder, path = split(folder)[0], path[3:]
    return join(folder, path)


class _Lister:
    def __init__(self) -> None:
        self.listing = Listing()
        self._aliases: dict[str, str] = {}  # where a file was listed, by its real location if that differs
        self._met = 0
        self._real_folder = lru_cache(1 << 14)(real)

    def take_argument(self, argument: str) -> bool:
        """List one argument, and say whether it stands for any file."""
        met = self._met
        root, patterns = split_glob(argument)
        if not exists(root):
            return False
        if patterns:
            depth = math.inf if "**" in patterns else len(patterns)
            firsts: Iterable[_Visit] = [_Visit(root, (), glob_matcher(root, patterns), depth, named=True)]
        else:
            rows = catalogue_paths(root) if is_catalogue(root) else [(root, ())]
            firsts = (_Visit(location, columns, named=True) for location, columns in rows)
        for wave in _waves(firsts):
            for visit, found in zip(wave, in_parallel(_inspect, wave, wave[0].location), strict=True):
                self._walk(visit, found)
        return self._met > met

    def _walk(self, first: _Visit, found: Source | _Contents) -> None:
        """Visit all below `first`. Links come last, so that a file keeps its own name where it can."""
        folders, links, walked = deque[_Visit](), deque[_Visit](), {resolved := self._real(first.location)}
        self._take(first, resolved, found, folders, links)
        while folders or links:
            queue, wave = folders or links, dict[str, _Visit]()
            while queue and len(wave) < (_WAVE if queue is folders and is_url(first.location) else 1):
                if (resolved := self._real((visit := queue.popleft()).location)) not in walked:
                    walked.add(resolved)
                    wave[resolved] = visit
            findings = in_parallel(_inspect, list(wave.values()), first.location)
            for (resolved, visit), found in zip(wave.items(), findings, strict=True):
                self._take(visit, resolved, found, folders, links)

    def _take(
        self,
        visit: _Visit,
        resolved: str,
        found: Source | _Contents,
        folders: deque[_Visit],
        links: deque[_Visit],
    ) -> None:
        """Keep what a visit found, and queue the folders and links among it."""
        if isinstance(found, Source):
            if not visit.matcher or found.status == "failed":
                self._keep(resolved, found, visit.columns)
            return
        inner = file_system(visit.location)[1] if visit.matcher else ""

        def unmatched(name: str) -> re.Pattern[str] | None:
            return (
                None
                if not visit.matcher or visit.matcher.match(posixpath.join(inner, name))
                else visit.matcher
            )

        for source in found.files:
            if not (visit.matcher and unmatched(split(source.path)[1])):
                true = source.path if resolved == visit.location else join(resolved, split(source.path)[1])
                self._keep(true, source, visit.columns)
        for name, kind, _, _ in found.others:
            if not (matcher := unmatched(name)) or visit.depth > 1:
                below = _Visit(join(visit.location, name), visit.columns, matcher, visit.depth - 1)
                (links if kind == "link" else folders).append(below)

    def _real(self, location: str) -> str:
        """As `real`, which would ask about every folder above, for each row of a catalogue."""
        if is_url(location) or os.path.islink(location):
            return real(location)
        folder, name = split(location)
        return f"{self._real_folder(folder).removesuffix('/')}/{name}"

    def _keep(self, resolved: str, source: Source, columns: Columns) -> None:
        self._met += 1
        sources = self.listing.sources
        location = resolved if resolved in sources else self._aliases.get(resolved, source.path)
        if location != resolved:
            self._aliases[resolved] = location
        earlier = sources.setdefault(location, source)
        if columns and not earlier.columns:
            sources[location] = earlier._replace(columns=columns)
        elif columns and columns != earlier.columns:
            logging.getLogger("framesift").warning("%s has two catalogue rows; the first is kept.", location)


def _inspect(visit: _Visit) -> Source | _Contents:
    """Give a folder's entries, or else the source that is there."""
    try:
        entry = describe(visit.location)
        if entry.kind != "directory":
            return _source(visit.location, entry)
        if split(visit.location)[1].startswith(".") and not visit.named:
            return Source(visit.location, status="skipped", reason="hidden folder")
        return _contents(visit.location)
    except OSError as error:
        if not isinstance(error, _LASTING) and not os.path.islink(visit.location):
            raise
        return _unreachable(visit.location, error)


def _contents(folder: str) -> _Contents:
    contents = _Contents([], [])
    for entry in entries(folder):
        if entry.name == MARKER:  # an index is no source
            return _Contents([], [])
        if entry.kind in ("link", "directory"):
            contents.others.append(entry)
        else:
            contents.files.append(_source(join(folder, entry.name), entry))
    contents.files.sort(key=attrgetter("path"))
    contents.others.sort()
    return contents


def _waves(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    while wave := list(islice(rest, _WAVE)):
        yield wave


def _source(location: str, entry: Entry) -> Source:
    # Opening a pipe or a device would block.
    reason = skip_reason(entry.name) if entry.kind == "file" else "not a regular file"
    if reason:
        return Source(location, status="skipped", reason=reason)
    return Source(location, entry.size, entry.stamp)


def _unreachable(location: str, error: OSError) -> Source:
    return Source(location, status="failed", reason=f"cannot be opened: {error.strerror or 'not found'}")
