"""Paths and URLs. fsspec takes longer to load than a search takes, so it is loaded only when needed."""

import errno
import os
import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, BinaryIO, TypeVar

from framesift.pipeline.secrets import redacted
from framesift.tasks.errors import FramesiftError, UsageError

Location = str | os.PathLike[str]
Item = TypeVar("Item")
Result = TypeVar("Result")

_EXTRAS = {"s3": "s3", "s3a": "s3", "http": "http", "https": "http"}  # by protocol
_REQUESTS = 16  # at once
_ERROR_NUMBERS: dict[type, int] = {FileNotFoundError: errno.ENOENT, PermissionError: errno.EACCES}


def is_url(location: str) -> bool:
    return "://" in location


def file_system(location: Location) -> tuple[Any, str]:
    """Give the fsspec file system that holds `location`, and its path there."""
    location = os.fspath(location)
    if not is_url(location):  # fsspec would read a name that holds "::" as a chain of URLs
        return _local(), absolute(location)
    import fsspec

    head, _, archive = location.partition("::")
    protocol = head.partition("://")[0]
    with reaching(location):
        try:
            if protocol == "zip" and archive:
                outer, path = file_system(archive)
                files = _zip(archive if is_url(archive) else path, str(outer.info(path)))
                return files, files._strip_protocol(head)
            files, path = fsspec.url_to_fs(location)
        except (ImportError, ValueError) as error:
            cause = str(error)
            if isinstance(error, ImportError) and protocol in _EXTRAS:
                cause = f"install framesift with the extra [{_EXTRAS[protocol]}], on workers too."
            raise UsageError(redacted(f"Cannot use {protocol}:// addresses: {cause}")) from None
    files.invalidate_cache()  # else it would remember every listing for ever, and miss what others write
    return files, path


@cache
def _local() -> Any:
    from fsspec.implementations.local import LocalFileSystem

    return LocalFileSystem()


@lru_cache(4)
def _zip(location: str, version: str) -> Any:
    """Open a ZIP file once for each `version`. fsspec would read its whole directory for each member."""
    import fsspec

    return fsspec.url_to_fs(f"zip://::{location}")[0]


@contextmanager
def reaching(location: str) -> Iterator[None]:
    """Turn the errors of a URL's back end, which each has its own of, into OSError with no credential."""
    try:
        yield
    except (MemoryError, FramesiftError):
        raise
    except Exception as error:
        if not is_url(location):
            raise
        number = _ERROR_NUMBERS.get(type(error)) or getattr(error, "errno", None) or errno.EHOSTUNREACH
        cause = getattr(error, "strerror", None) or str(error)
        if number == errno.ENOENT and cause in location:  # it only repeats the path
            cause = "not found"
        raise OSError(number, redacted(cause or type(error).__name__), redacted(location)) from None


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item], location: str) -> list[Result]:
    """Map a function that waits on the storage at `location`, with many requests at once if that helps."""
    if len(items) < 2 or not overlaps_requests(location):
        return list(map(function, items))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_REQUESTS) as pool:
        return list(pool.map(function, items))


def overlaps_requests(location: str) -> bool:
    """Whether threads gain by sharing the file system: true of object stores and HTTP, not of FTP."""
    return is_url(location) and bool(file_system(location)[0].async_impl)


@contextmanager
def open_file(location: Location) -> Iterator[BinaryIO]:
    """Open a path or URL for reading."""
    if not is_url(location := os.fspath(location)):
        with open(absolute(location), "rb") as file:
            yield file
        return
    files, path = file_system(location)
    with reaching(location), files.open(path, "rb", **open_options(files)) as file:
        yield file


def open_options(files: Any) -> dict[str, Any]:
    """How to open a source. By default s3fs would fetch 50 MB to read a video's header."""
    return {"block_size": 4 << 20} if files.async_impl else {}


def is_local(files: Any) -> bool:
    return isinstance(files, type(_local()))


def is_web(files: Any) -> bool:
    return "http" in files.protocol


def absolute(location: Location) -> str:
    """Spell a location as an index records it."""
    location = os.fspath(location)
    if not is_url(location):
        return os.path.abspath(os.path.expanduser(location))
    if redacted(location) != location:
        raise UsageError(
            f"The password, token or signature in {redacted(location)} would be recorded in the index. "
            "Give it through the environment or fsspec's configuration."
        )
    head, chain, archive = location.partition("::")
    if chain:  # the archive is not opened, as it may have moved
        protocol, slashes, member = head.partition("://")
        return f"{protocol}{slashes}{member.strip('/')}::{absolute(archive)}"
    files, path = file_system(location)
    if is_local(files):
        return absolute(path)
    prefix = location.rpartition(path)[0] if path else location  # the protocol, and the host if paths omit it
    return prefix + (path.rstrip("/") if is_web(files) else path)


def split(location: str) -> tuple[str, str]:
    """Give the location of the folder that holds `location`, and its name there."""
    if not is_url(location):
        folder, slash, name = location.rpartition("/")  # os.path.split takes five times as long
        return folder or slash, name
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
    """Unlike fsspec's, this doesn't take a bucket that cannot be reached for one that isn't there."""
    if not is_url(location):
        return os.path.exists(absolute(location))
    try:
        files, path = file_system(location)
        with reaching(location):
            files.info(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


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
