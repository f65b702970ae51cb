"""Paths and URLs."""

import os
import posixpath
import re
from collections.abc import Callable
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from framesift.tasks.errors import UsageError

Location = str | os.PathLike[str]

_PASSWORD = re.compile(r"://[^/@]*:[^/@]*@")


def is_url(location: str) -> bool:
    return "://" in location


def file_system(location: Location) -> tuple[Any, str]:
    """Give the fsspec file system that holds `location`, and its path there."""
    location = os.fspath(location)
    if not is_url(location):  # fsspec would read a name that holds "::" as a chain of URLs
        return LocalFileSystem(), absolute(location)
    try:
        files, path = fsspec.url_to_fs(location)
    except (ImportError, ValueError) as error:
        raise UsageError(f"Cannot use {location.partition('://')[0]}:// addresses: {error}") from error
    return files, path


def is_local(files: Any) -> bool:
    return isinstance(files, LocalFileSystem)


def absolute(location: Location) -> str:
    """Spell a location as an index records it."""
    location = os.fspath(location)
    if not is_url(location):
        return os.path.abspath(os.path.expanduser(location))
    if _PASSWORD.search(location):
        raise UsageError(
            "A URL with a password in it would be recorded in the index. "
            "Put the password in fsspec's configuration or its FSSPEC_* variables."
        )
    files, path = file_system(location)
    return absolute(path) if is_local(files) else speller(location)(path)


def speller(location: str) -> Callable[[str], str]:
    """Give the function that turns a path in the file system of `location` back into a location."""
    if not is_url(location):
        return lambda path: path
    head, chain, tail = location.partition("::")
    root = file_system(location)[1]
    prefix = head.rpartition(root)[0] if root else head  # the protocol, and the host if paths omit it
    return lambda path: f"{prefix}{path}{chain}{tail}"


def split(location: str) -> tuple[str, str]:
    """Give the location of the folder that holds `location`, and its name there."""
    if not is_url(location):
        return os.path.split(location)
    head, chain, tail = location.partition("::")
    folder, _, name = head.rpartition("/")
    return f"{folder}{'/' if folder.endswith(':/') else ''}{chain}{tail}", name


def levels(location: str) -> list[str]:
    """List `location` and every folder above it, the nearest first."""
    found = [location]
    while (folder := split(found[-1])[0]) not in (found[-1], ""):
        found.append(folder)
    return found


def real(location: str) -> str:
    """Resolve links, so that all routes to a file are spelled alike."""
    return location if is_url(location) else os.path.realpath(location)


def exists(location: str) -> bool:
    files, path = file_system(location)
    return bool(files.exists(path))


def below(folder: str, location: str) -> str | None:
    """Give the path of `location` within `folder`: empty if they are one, and None if it is outside."""
    route = levels(location)
    if folder not in route:
        return None
    return "/".join(split(level)[1] for level in reversed(route[: route.index(folder)]))


def join(folder: str, name: str) -> str:
    if not is_url(folder):
        return os.path.normpath(os.path.join(folder, name))
    head, chain, tail = folder.partition("::")
    return f"{posixpath.join(head, name)}{chain}{tail}"
