"""Open a source inside a sandbox, and tell its faults from those of the storage."""

import errno
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from io import BytesIO
from typing import Any, BinaryIO, NoReturn, cast

from framesift.pipeline.cluster.retries import StorageError
from framesift.pipeline.cluster.watch import watch
from framesift.pipeline.locations import file_system, is_url, join, open_options, overlaps_requests, split
from framesift.pipeline.secrets import redacted
from framesift.pipeline.stages.changes import folder_names
from framesift.tasks.errors import UnreadableSourceError

_BLOCK = 1 << 16  # bytes of new ground that count as progress
_AHEAD = 4  # files
_NEIGHBOURS = 3  # files that are tried to see whether the storage works


@contextmanager
def opened(path: str, item: object, fetched: Future[bytes] | None = None) -> Iterator[BinaryIO]:
    """Open `path` for decoding, on behalf of a shard's `item`.

    Every fault of the file itself comes out as UnreadableSourceError, and any other as StorageError.
    """
    with watch.suspecting(item):
        try:
            with _open(path, item, fetched) as file:
                yield cast(BinaryIO, _WatchedFile(file, path, item))
        except (UnreadableSourceError, StorageError):
            raise
        except Exception as error:  # one odd picture must not end a day's build
            raise UnreadableSourceError(
                redacted(f"cannot be indexed: {type(error).__name__}: {error}")
            ) from error


def fetch_ahead(paths: Sequence[str | None]) -> Iterator[Future[bytes] | None]:
    """For `opened`, fetch small files from an object store while those before them are being described."""

    def fetch(path: str) -> bytes:
        files, inner = file_system(path)
        return bytes(files.cat_file(inner))

    pool, ahead = ThreadPoolExecutor(_AHEAD), deque[Future[bytes] | None]()
    try:
        for path in paths:
            ahead.append(pool.submit(fetch, path) if path and overlaps_requests(path) else None)
            if len(ahead) > _AHEAD:
                yield ahead.popleft()
        yield from ahead
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _open(path: str, item: object, fetched: Future[bytes] | None) -> BinaryIO:
    try:
        with watch.reading():
            if fetched and not fetched.exception():  # else what went wrong is met again below
                return BytesIO(fetched.result())
            files, inner = file_system(path)
            return cast(BinaryIO, files.open(inner, "rb", **open_options(files)))
    except Exception as error:
        _blame(error, path, item)


class _WatchedFile:
    """Reports each read that reaches a new block, so a slow decoder isn't taken for a hung one."""

    def __init__(self, file: BinaryIO, path: str, item: object) -> None:
        self._file, self._path, self._item = file, path, item
        self._blocks: set[int] = set()

    def read(self, size: int = -1) -> bytes:
        try:  # a header is read a few bytes at a time, so the common case enters no context
            block = (self._file.tell() + size) // _BLOCK if size >= 0 else -1
            if block in self._blocks:
                return self._file.read(size)
            self._blocks.add(block)
            with watch.reading():
                return self._file.read(size)
        except Exception as error:
            _blame(error, self._path, self._item)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def _blame(error: Exception, path: str, item: object) -> NoReturn:
    """Raise any error of an fsspec back end as the file's fault or the storage's."""
    if isinstance(error, MemoryError):
        raise error
    cause = redacted(getattr(error, "strerror", None) or f"{type(error).__name__}: {error}")
    missing = isinstance(error, FileNotFoundError | PermissionError)
    if (isinstance(error, PermissionError) and not is_url(path)) or (missing and _neighbour_reads(path)):
        raise UnreadableSourceError(f"cannot be opened: {cause}") from error
    if getattr(error, "errno", None) == errno.EIO and _neighbour_reads(path):
        fault = StorageError(f"cannot be read: {cause}")
        fault.suspect = item  # a bad sector, if it lasts
        raise fault from error
    raise StorageError(f"Cannot read {path}: {cause}") from None


def _neighbour_reads(path: str) -> bool:
    folder, name = split(path)
    with watch.reading(), suppress(OSError):  # as when the ZIP file that holds them is gone
        for neighbour in sorted(folder_names(folder) - {name})[:_NEIGHBOURS]:
            files, inner = file_system(join(folder, neighbour))
            try:
                if files.isfile(inner) and files.cat_file(inner, 0, 1):
                    return True
            except Exception:
                continue
    return False
