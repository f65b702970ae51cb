"""Which locations a file, folder or glob stands for, whether or not they are there."""

import glob
import re
from collections.abc import Iterable

from fsspec.utils import glob_translate

from framesift.pipeline.locations import exists, file_system, levels, split


def split_glob(location: str) -> tuple[str, list[str]]:
    """Give the part of `location` that is meant literally, and the patterns for the levels below it.

    A name that exists is never a pattern, so `scans [1999]` needs no escaping.
    """
    patterns: list[str] = []
    while glob.has_magic(location) and not exists(location):
        folder, name = split(location)
        if folder == location:
            break
        location = folder
        patterns.insert(0, name)
    return location, patterns


def glob_matcher(root: str, patterns: list[str]) -> re.Pattern[str]:
    """Match the paths, in the file system of `root`, that fit `patterns` below it."""
    prefix = file_system(root)[1].rstrip("/")
    return re.compile(f"{re.escape(prefix)}{'/?' if not prefix else '/'}{glob_translate('/'.join(patterns))}")


class Scope:
    """Some files, folders and globs, with all that lies under them."""

    def __init__(self, locations: Iterable[str]) -> None:
        self._literal = set(locations)
        globs = {location: split_glob(location) for location in self._literal}
        self._globs = {
            location: (root, glob_matcher(root, rest)) for location, (root, rest) in globs.items() if rest
        }

    def covering(self, location: str) -> list[str]:
        """List those of the given locations that stand for this one."""
        route = levels(location)
        found = [level for level in route if level in self._literal]
        for pattern, (root, matcher) in self._globs.items():
            inside = route[: route.index(root)] if root in route else []
            if any(matcher.match(file_system(level)[1]) for level in inside):
                found.append(pattern)
        return found
