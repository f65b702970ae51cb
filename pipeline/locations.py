"""Paths and URLs."""

import os
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from framesift.tasks.errors import UsageError

Location = str | os.PathLike[str]


def is_url(location: str) -> bool:
    return "://" in location


def file_system(location: Location) -> tuple[Any, str]:
    """Give the fsspec file system that holds `location`, and its path there."""
    location = os.fspath(location)
    if not is_url(location):  # fsspec would read a name that holds "::" as a chain of URLs
        return LocalFileSystem(), os.path.abspath(os.path.expanduser(location))
    try:
        files, path = fsspec.url_to_fs(location)
    except (ImportError, ValueError) as error:
        raise UsageError(f"Cannot use {location.partition('://')[0]}:// addresses: {error}") from error
    return files, path


def is_local(files: Any) -> bool:
    return isinstance(files, LocalFileSystem)
