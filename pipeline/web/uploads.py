"""Files that users search with, kept for a while in a private temporary folder."""

import hashlib
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from fastapi import HTTPException, Request

_KEPT_FILES = 1000
_KEPT_LIMITS = 10  # the folder holds this many files of the largest size


class Upload(NamedTuple):
    id: str  # from the content, so that the same file revives an old address
    name: str  # only ever shown
    path: Path
    size: int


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

    async def body(self, request: Request) -> AsyncIterator[bytes]:
        """Yield a request's body up to the limit, which holds whether or not the request states its size."""
        too_large = HTTPException(413, f"An upload may have at most {self.limit / 1e6:g} MB.")
        if int(request.headers.get("content-length", 0)) > self.limit:
            raise too_large
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise HTTPException(
                415, "Send the file itself as the body, not a form: curl --data-binary @FILE."
            )
        size = 0
        async for chunk in request.stream():
            size += len(chunk)
            if size > self.limit:
                raise too_large
            yield chunk

    async def keep(self, request: Request, name: str) -> Upload:
        digest = hashlib.sha256()
        with TemporaryDirectory(dir=self._folder.name) as unfinished:
            draft = Path(unfinished, "draft")
            with draft.open("wb") as file:
                async for chunk in self.body(request):
                    digest.update(chunk)
                    file.write(chunk)
            upload_id = f"u{digest.hexdigest()[:24]}"
            path = draft.replace(Path(self._folder.name, upload_id))
        self._kept.pop(upload_id, None)
        self._kept[upload_id] = upload = Upload(upload_id, name, path, path.stat().st_size)
        while (
            len(self._kept) > _KEPT_FILES
            or sum(each.size for each in self._kept.values()) > _KEPT_LIMITS * self.limit
        ):
            self._kept.pop(next(iter(self._kept))).path.unlink(missing_ok=True)
        return upload
