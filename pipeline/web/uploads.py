"""Files that users search with, kept for a while in a private temporary folder."""

import hashlib
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkstemp
from typing import Any, NamedTuple

import anyio
from fastapi import HTTPException, Request

_KEPT_FILES = 1000
_KEPT_LIMITS = 10  # the folder holds this many files of the largest size


class Upload(NamedTuple):
    id: str  # from the content, so that the same file revives an old address
    name: str  # only ever shown
    path: str
    size: int
    described: dict[int, dict[str, Any]]  # by page, as decoding finds it


class Uploads:
    """The latest uploads, of at most `limit` bytes each."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._folder = TemporaryDirectory(prefix="framesift-uploads-")
        self._kept: dict[str, Upload] = {}  # the oldest first

    def close(self) -> None:
        self._folder.cleanup()

    def get(self, upload_id: str) -> Upload | None:
        return self._kept.get(upload_id)

    @asynccontextmanager
    async def received(self, request: Request) -> AsyncIterator[Upload]:
        """Give a request's body as a file, which lasts for the block and has no id."""
        too_large = HTTPException(413, f"An upload may have at most {self.limit / 1e6:g} MB.")
        if int(request.headers.get("content-length", 0)) > self.limit:
            raise too_large
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise HTTPException(
                415, "Send the file itself as the body, not a form: curl --data-binary @FILE."
            )
        descriptor, path = mkstemp(dir=self._folder.name)
        try:
            with open(descriptor, "wb") as file:
                async for chunk in request.stream():
                    if file.tell() + len(chunk) > self.limit:  # a request need not state its size
                        raise too_large
                    file.write(chunk)
            yield Upload("", "", path, os.path.getsize(path), {})
        finally:
            Path(path).unlink(missing_ok=True)

    async def keep(self, request: Request, name: str) -> Upload:
        async with self.received(request) as draft:
            upload_id = f"u{await anyio.to_thread.run_sync(_digest, draft.path)}"
            upload = draft._replace(id=upload_id, name=name, path=os.path.join(self._folder.name, upload_id))
            os.replace(draft.path, upload.path)
        self._kept.pop(upload_id, None)
        self._kept[upload_id] = upload
        while (
            len(self._kept) > _KEPT_FILES
            or sum(each.size for each in self._kept.values()) > _KEPT_LIMITS * self.limit
        ):
            Path(self._kept.pop(next(iter(self._kept))).path).unlink(missing_ok=True)
        return upload


def _digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]
