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


def join(folder: str, name: str) -> str:
    if not is_url(folder):
        return os.path.normpath(os.path.join(folder, name))
    head, chain, tail = folder.partition("::")
    return f"{posixpath.join(head, name)}{chain}{tail}"
