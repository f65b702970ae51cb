"""Tell a bad file from a failure to read it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from framesift.tasks.errors import FramesiftError, UnreadableSourceError


class UnknownFormatError(UnreadableSourceError):
    """The file is in none of the formats that we read."""


class NoVideoError(UnreadableSourceError):
    """The file is intact, but holds only audio."""


class _WatchedFile:
    """A file that remembers a failed read, which decoders would swallow or report as damage."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.fault: Exception | None = None

    def read(self, size: int = -1) -> bytes:
        try:
            return self._file.read(size)
        except Exception as fault:
            self.fault = fault
            raise

    def close(self) -> None:
        """Leave the file open: it is the caller's."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


@contextmanager
def decoding(file: BinaryIO) -> Iterator[BinaryIO]:
    """Give a decoder `file` from its start. Its errors become the source's, unless a read failed."""
    watched = _WatchedFile(file)
    file.seek(0)
    try:
        yield cast(BinaryIO, watched)
    except Exception as error:
        if watched.fault:
            raise watched.fault from None
        if isinstance(error, FramesiftError):
            raise
        if isinstance(error, MemoryError):
            raise UnreadableSourceError("too large for the memory available") from error
        # Damaged input makes decoders raise nearly every type of exception.
        cause = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
        raise UnreadableSourceError(f"cannot be decoded: {cause}") from error
    if watched.fault:
        raise watched.fault
