"""An index on a local or shared disk."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from framesift.pipeline.locations import Location
from framesift.pipeline.store.folder import LOCK, MANIFEST, WORK, BusyIndexError, Folder, new_name

_WORTH_MAPPING = 16_384  # bytes; a process may hold only about 65,000 maps


class DiskFolder(Folder):
    def __init__(self, location: Location, cached: bool = True) -> None:
        super().__init__(location, cached)
        self.root = os.path.realpath(self.root)

    def size(self, name: str) -> int:
        return os.path.getsize(self.path(name))

    def read(self, name: str) -> bytes:
        return Path(self.path(name)).read_bytes()

    def write(self, name: str, parts: Iterable[bytes | memoryview]) -> None:
        os.makedirs(os.path.dirname(self.path(name)), exist_ok=True)
        with open(self.path(name), "wb") as file:
            file.writelines(parts)

    def delete(self, *names: str) -> None:
        for path in map(self.path, names):
            with suppress(OSError):  # such as a file that a reader holds open over NFS
                (shutil.rmtree if os.path.isdir(path) else os.remove)(path)

    @contextmanager
    def locked(self) -> Iterator[Callable[[], bool]]:
        """The system lifts the lock when its holder dies."""
        import filelock

        lock = filelock.FileLock(self.path(LOCK))
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise BusyIndexError(self.root) from None
        try:
            yield lambda: True
        finally:
            lock.release()

    def publish(self, manifest: bytes, new: Iterable[str]) -> None:
        """It holds even through a power cut."""
        draft = new_name(WORK)
        self.write(draft, [manifest])
        paths = {str(level) for name in new for level in (Path(name), *Path(name).parents)}
        for name in [draft, *sorted(paths, reverse=True)]:
            _sync(self.path(name))
        os.replace(self.path(draft), self.path(MANIFEST))
        _sync(self.root)

    def _names(self, name: str) -> Iterable[str]:
        return os.listdir(self.path(name))

    def _map(self, sizes: Mapping[str, int]) -> list[memoryview | None]:
        return [map_file(f"{self.root}/{name}", size) for name, size in sizes.items()]


def map_file(path: str, size: int = _WORTH_MAPPING) -> memoryview | None:
    """Give the bytes of a file of about `size`, or None if it is missing."""
    try:
        if size < _WORTH_MAPPING:
            with open(path, "rb", buffering=0) as small:
                return memoryview(small.read())
        import pyarrow as pa  # before Python 3.13, `mmap` holds a descriptor for each map

        with pa.memory_map(os.fsencode(path)) as file:
            return memoryview(file.read_buffer()).cast("B")
    except FileNotFoundError:
        return None


def _sync(path: str) -> None:
    """Wait until a file or folder is on the disk itself."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
