"""The folder that holds an index. Every read and write of its files passes through here."""

import posixpath
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

import pyarrow as pa

from framesift.pipeline.locations import Location, absolute, file_system, is_url, join
from framesift.tasks.errors import FramesiftError

MANIFEST = "manifest.json"
LOCK = "writer.lock"
WORK = "work"


def new_name(parent: str) -> str:
    """A name that no other task or attempt writes to, and that a writer sweeps away if it is left unused."""
    return f"{parent}/{uuid.uuid4().hex[:16]}"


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
        """Unlike fsspec's, this takes no fault for an absence, on which a writer would start afresh."""
        try:
            self._call("info", name)
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def names(self, name: str = "") -> list[str]:
        """List what a subfolder holds; nothing if it isn't there."""
        try:
            paths = self._call("ls", name, detail=False)
        except FileNotFoundError:
            return []
        # Consoles make an empty "folder" of a bucket as an object whose name ends in a slash.
        return sorted({posixpath.basename(path) for path in paths} - {""})

    def read(self, name: str) -> bytes:
        return bytes(self._call("cat_file", name))

    def map(self, sizes: Mapping[str, int]) -> list[pa.Buffer]:
        """Give the bytes of files that never change. They outlast the files and hold no descriptor."""
        contents = self._map(sizes)
        for (name, size), content in zip(sizes.items(), contents, strict=True):
            if content is None:
                raise DamagedIndexError(f"{self.path(name)} is missing.{self._if_missing}")
            if content.size != size:
                raise DamagedIndexError(f"{self.path(name)} has {content.size:,} bytes, not {size:,}.")
        return contents

    @property
    def remote(self) -> bool:
        return is_url(self.root)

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
    def _map(self, sizes: Mapping[str, int]) -> list[pa.Buffer | None]: ...

    def _call(self, method: str, name: str, *arguments: Any, **options: Any) -> Any:
        files, path = file_system(self.path(name))
        return getattr(files, method)(path, *arguments, **options)


@lru_cache(4)
def _on_worker(kind: type[Folder], root: str) -> Folder:
    return kind(root, cached=False)
