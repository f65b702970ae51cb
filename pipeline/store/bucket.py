"""An index at a URL. Object stores have no rename, lock or memory map, so each has a stand-in here."""

import hashlib
import os
import posixpath
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
from platformdirs import user_cache_path

from framesift.pipeline.locations import Location, file_system, in_parallel, reaching
from framesift.pipeline.store.disk import map_file
from framesift.pipeline.store.folder import LOCK, MANIFEST, WORK, Folder
from framesift.pipeline.store.lease import Lease
from framesift.tasks.errors import FramesiftError

_RECENT_FILES = 96  # that a worker keeps; the vocabulary's sample has up to 64 blocks of 16 MB
_ONE_PUT = 2 << 30  # bytes; s3fs sends a condition only with a file that it doesn't cut into parts


class BucketFolder(Folder):
    _if_missing = " If the index has changed since it was opened, open it again."

    def __init__(self, location: Location, cached: bool = True) -> None:
        super().__init__(location, cached)
        name = hashlib.sha256(self.root.encode()).hexdigest()[:16]
        self._cache = user_cache_path("framesift") / "indexes" / name
        self._recent = lru_cache(_RECENT_FILES)(self._download)
        self._lease: Lease | None = None
        self._manifest: bytes | None = None  # as the writer last saw it

    def size(self, name: str) -> int:
        return int(self._call("info", name)["size"] or 0)

    def read(self, name: str) -> bytes:
        return bytes(self._call("cat_file", name))

    def write(self, name: str, parts: Iterable[bytes | memoryview]) -> None:
        files, path = file_system(self.path(name))
        with reaching(self.path(name)):
            if not files.async_impl:  # these have real folders; on S3 this would make a mistyped bucket
                files.makedirs(path.rpartition("/")[0], exist_ok=True)
            files.pipe_file(path, b"".join(parts))

    def delete(self, *names: str) -> None:
        def delete(name: str) -> None:
            files, path = file_system(self.path(name))
            with suppress(OSError), reaching(self.path(name)):
                # fsspec's recursive `rm` would read brackets in the index's name as a pattern.
                for file in files.find(path):
                    files.rm_file(file)
                if not files.async_impl:
                    files.rm(path, recursive=True)

        in_parallel(delete, names, self.root)

    @contextmanager
    def locked(self) -> Iterator[Callable[[], bool]]:
        with Lease(self.root, lambda: self._peek(LOCK), lambda old, new: self._swap(LOCK, old, new)) as lease:
            self._lease, self._manifest = lease, self._peek(MANIFEST)
            first = self._manifest
            # A writer that was given up for dead may yet publish, until another has.
            yield lambda: lease.renew() and (not lease.seized or self._manifest != first)

    def publish(self, manifest: bytes, new: Iterable[str]) -> None:
        assert self._lease
        if not (self._lease.renew() and self._swap(MANIFEST, self._manifest, manifest)):
            raise FramesiftError(
                f"Another process took over {self.root} while this one was out of reach, so this change was "
                "not published. Run the same command again."
            )
        self._manifest = manifest

    def keep_only(self, pieces: Iterable[str]) -> None:
        kept = {self._cache / name for name in pieces}
        for copy in set(self._cache.glob("*/*")) - kept if self._cached else ():
            shutil.rmtree(copy, ignore_errors=True)

    def _names(self, name: str) -> Iterable[str]:
        # Consoles make an empty "folder" of a bucket as an object whose name ends in a slash.
        return set(map(posixpath.basename, self._call("ls", name, detail=False))) - {""}

    def _map(self, sizes: Mapping[str, int]) -> list[memoryview | None]:
        return in_parallel(lambda name: self._fetch(name, sizes[name]), list(sizes), self.root)

    def _fetch(self, name: str, size: int) -> memoryview | None:
        copy = self._cache / name
        try:
            if not self._cached or name.startswith(f"{WORK}/") or not self._make_room(copy):
                file = self._recent(name)
                return map_file(f"/dev/fd/{file.fileno()}")
            if (content := map_file(str(copy), size)) is not None and len(content) == size:
                return content
            with tempfile.NamedTemporaryFile(dir=self._cache) as draft:
                self._call("get_file", name, draft.name)
                os.fsync(draft.fileno())
                with suppress(OSError):  # another reader has been quicker, or has found the piece outdated
                    copy.unlink(missing_ok=True)
                    os.link(draft.name, copy)
                return map_file(draft.name, size)
        except FileNotFoundError:
            return None

    def _make_room(self, copy: Path) -> bool:
        with suppress(OSError):  # a read-only home
            self._cache.parent.mkdir(0o700, parents=True, exist_ok=True)  # the index may be private
            copy.parent.mkdir(parents=True, exist_ok=True)
        return os.access(copy.parent, os.W_OK)

    def _download(self, name: str) -> pa.OSFile:
        """Fetch a file into one that has no name, and so goes even when its process is killed."""
        with tempfile.NamedTemporaryFile() as draft:
            self._call("get_file", name, draft.name)
            return pa.OSFile(draft.name)

    def _peek(self, name: str) -> bytes | None:
        try:
            return self.read(name)
        except FileNotFoundError:
            return None

    def _swap(self, name: str, old: bytes | None, new: bytes) -> bool:
        """Write `new` only if the file holds `old`. On S3 nothing can come between the two."""
        condition: dict[str, Any] = {"mode": "create"} if old is None else {}
        if old is not None and "s3" in file_system(self.root)[0].protocol:
            with suppress(FileNotFoundError):
                condition = {"IfMatch": self._call("info", name)["ETag"], "chunksize": _ONE_PUT}
        if self._peek(name) != old:
            return False
        try:
            self._call("pipe_file", name, new, **condition)
        except OSError:
            # The condition failed, perhaps on a retry of a put whose answer was lost.
            if (now := self._peek(name)) == old:
                raise
            return now == new
        return True

    def _call(self, method: str, name: str, *arguments: Any, **options: Any) -> Any:
        files, path = file_system(self.path(name))
        with reaching(self.path(name)):
            return getattr(files, method)(path, *arguments, **options)
