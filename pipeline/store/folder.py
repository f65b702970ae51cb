"""The folder that holds an index. Every read and write of its files passes through here."""

import os
import posixpath
import uuid
from collections.abc import Iterable
from contextlib import suppress

import pyarrow as pa

from framesift.pipeline.locations import Location, file_system, is_local
from framesift.tasks.errors import FramesiftError, UsageError

_WORTH_MAPPING = 16_384  # bytes; a process may hold only about 65,000 maps


class DamagedIndexError(FramesiftError):
    """A file of the index is missing, short or altered."""


class Folder:
    """Files by name, relative to the top of an index."""

    def __init__(self, location: Location) -> None:
        self._files, root = file_system(location)
        if not is_local(self._files):
            raise UsageError("An index must be on a local or shared disk; only sources may be URLs.")
        self.root = os.path.realpath(root)

    def path(self, name: str) -> str:
        return posixpath.join(self.root, name)

    def exists(self, name: str) -> bool:
        return bool(self._files.exists(self.path(name)))

    def names(self, name: str = "") -> list[str]:
        """List what a subfolder holds; nothing if it isn't there."""
        try:
            return sorted(posixpath.basename(path) for path in self._files.ls(self.path(name)))
        except FileNotFoundError:
            return []

    def read(self, name: str) -> bytes:
        return bytes(self._files.cat_file(self.path(name)))

    def map(self, name: str, size: int) -> pa.Buffer:
        """Give a file's bytes, which stay readable after a writer deletes it and hold no descriptor."""
        try:
            if size < _WORTH_MAPPING:
                content = pa.py_buffer(self.read(name))
            else:
                with pa.memory_map(os.fsencode(self.path(name))) as file:
                    content = file.read_buffer()
        except FileNotFoundError:
            raise DamagedIndexError(f"{self.path(name)} is missing.") from None
        if content.size != size:
            raise DamagedIndexError(f"{self.path(name)} has {content.size:,} bytes, not {size:,}.")
        return content

    def write(self, name: str, parts: Iterable[bytes | memoryview]) -> None:
        self._files.makedirs(posixpath.dirname(self.path(name)), exist_ok=True)
        with self._files.open(self.path(name), "wb") as file:
            for part in parts:
                file.write(part)

    def replace(self, name: str, content: bytes) -> None:
        """Swap a file for a new one, so that even after a power cut it is wholly one or the other."""
        draft = f"work/{uuid.uuid4().hex[:16]}"
        self.write(draft, [content])
        self.sync([draft])
        os.replace(self.path(draft), self.path(name))
        self.sync([posixpath.dirname(name)])

    def sync(self, names: Iterable[str]) -> None:
        """Wait until files or folders are on the disk itself."""
        for name in names:
            descriptor = os.open(self.path(name), os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def delete(self, name: str) -> None:
        # What cannot go now, such as a file that a reader holds open over NFS, goes at the next write.
        with suppress(OSError):
            self._files.rm([self.path(name)], recursive=True)
