"""The folder that holds an index. Every read and write of its files passes through here."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from framesift.pipeline.locations import Location, absolute, is_url, join
from framesift.tasks.errors import FramesiftError

MANIFEST = "manifest.json"
LOCK = "writer.lock"
WORK = "work"


def new_name(parent: str) -> str:
    """A name that no other task or attempt writes to, and that a writer sweeps away if it is left unused."""
    return f"{parent}/{os.urandom(8).hex()}"


class DamagedIndexError(FramesiftError):
    """A file of the index is missing, short or altered."""


class BusyIndexError(FramesiftError):
    """Another process holds the right to write."""

    def __init__(self, root: str) -> None:
        super().__init__(f"Another process is writing to {root}. Try again when it is done.")


class Folder(ABC):
    """Files by name, relative to the top of an index. `places.folder_at` gives one."""

    _if_missing = ""

    def __init__(self, location: Location, cached: bool = True) -> None:
        self.root, self._cached = absolute(location), cached

    def __reduce__(self) -> tuple[Any, ...]:
        return _on_worker, (type(self), self.root)  # a worker has credentials of its own

    def path(self, name: str) -> str:
        return join(self.root, name) if name else self.root

    def exists(self, name: str) -> bool:
        """This takes no fault for an absence, on which a writer would start afresh."""
        try:
            self.size(name)
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def names(self, name: str = "") -> list[str]:
        """List what a subfolder holds; nothing if it isn't there."""
        try:
            return sorted(self._names(name))
        except FileNotFoundError:
            return []

    def map(self, sizes: Mapping[str, int]) -> list[memoryview]:
        """Give the bytes of files that never change. They outlast the files and hold no descriptor."""
        contents = self._map(sizes)
        for (name, size), content in zip(sizes.items(), contents, strict=True):
            self._compare(name, size, None if content is None else len(content))
        return [content for content in contents if content is not None]

    def check_sizes(self, sizes: Mapping[str, int]) -> None:
        """Notice the damage that `map` would, without reading."""
        for name, size in sizes.items():
            self._compare(name, size, self.size(name) if self.exists(name) else None)

    def _compare(self, name: str, size: int, found: int | None) -> None:
        if found is None:
            raise DamagedIndexError(f"{self.path(name)} is missing.{self._if_missing}")
        if found != size:
            raise DamagedIndexError(f"{self.path(name)} has {found:,} bytes, not {size:,}.")

    @property
    def remote(self) -> bool:
        return is_url(self.root)

    @abstractmethod
    def size(self, name: str) -> int: ...

    @abstractmethod
    def read(self, name: str) -> bytes: ...

    @abstractmethod
    def write(self, name: str, parts: Iterable[bytes | memoryview]) -> None: ...

    @abstractmethod
    def delete(self, *names: str) -> None:
        """Delete files or subfolders. What cannot go now goes at the next write."""

    @abstractmethod
    def locked(self) -> AbstractContextManager[Callable[[], bool]]:
        """Keep other writers out. Give a function that says whether unpublished files may be deleted now."""

    @abstractmethod
    def publish(self, manifest: bytes, new: Iterable[str]) -> None:
        """Replace the manifest wholly or not at all, once the files that are `new` in it are safe."""

    def keep_only(self, pieces: Iterable[str]) -> None:  # noqa: B027 - a disk has no copies
        """Drop local copies of all other pieces."""

    @abstractmethod
    def _names(self, name: str) -> Iterable[str]: ...

    @abstractmethod
    def _map(self, sizes: Mapping[str, int]) -> list[memoryview | None]: ...


@lru_cache(4)
def _on_worker(kind: type[Folder], root: str) -> Folder:
    return kind(root, cached=False)
