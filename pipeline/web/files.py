"""Turn an id from a request into a file. No path ever comes from a request."""

import os
import threading
from collections.abc import Callable
from typing import BinaryIO, TypeVar

from fastapi import HTTPException, Request

from framesift.pipeline.locations import file_system, open_options, split
from framesift.pipeline.stages.decoders import Decoders
from framesift.pipeline.stages.listing import look_up
from framesift.pipeline.store.sources import Source
from framesift.pipeline.text import printable
from framesift.pipeline.web.state import State
from framesift.pipeline.web.uploads import Upload

Result = TypeVar("Result")

# Held while decoding or searching. One picture can take a gigabyte, so many clients must take turns.
turn = threading.BoundedSemaphore(min(os.cpu_count() or 1, 4))


class OfflineError(HTTPException):
    def __init__(self, source: Source) -> None:
        name = printable(split(source.path)[1])
        super().__init__(409, f"The source {name} is offline, or has changed since it was indexed.")


def find_source(state: State, file_id: str) -> Source:
    is_id = file_id.isascii() and file_id.isdigit() and len(file_id) < 20 and int(file_id) < 2**63 - 1
    if not (source := state.directory.source(int(file_id)) if is_id else None):
        raise HTTPException(404, "The index has no such source. It may have been changed or removed.")
    return source


def find_file(request: Request, state: State, file_id: str) -> Source | Upload:
    if not file_id.startswith("u"):
        return find_source(state, file_id)
    upload: Upload | None = request.app.state.uploads.get(file_id)
    if not upload:
        raise HTTPException(404, "The server no longer has this upload. Choose the same file again.")
    return upload


def find_keyframe(state: State, source: Source, at: float | None, page: int) -> int:
    if (keyframe := state.directory.nearest(source.id, at or 0.0, page)) is None:
        raise HTTPException(404, f"The index has no page {page} of this source.")
    return keyframe


def open_file(file: Source | Upload) -> BinaryIO:
    """Open an upload, or a source if it is still the file that was indexed."""
    if isinstance(file, Upload):
        return open(file.path, "rb")
    try:
        now = look_up(file.path)
        # A relocated copy may have another time of modification. A link could lead to any file.
        if (
            now.searchable
            and now.size == file.size
            and (now.stamp == file.stamp or not os.path.islink(file.path))
        ):
            files, path = file_system(file.path)
            opened: BinaryIO = files.open(path, "rb", **open_options(files))
            return opened
    except Exception as error:  # each fsspec back end has errors of its own
        raise OfflineError(file) from error
    raise OfflineError(file)


def decode(
    request: Request, file: Source | Upload, function: Callable[..., Result], *arguments: object
) -> Result:
    """Give `function(the open file, *arguments)`, as a sandbox computes it."""
    open_file(file).close()  # a source may be offline
    decoders: Decoders = request.app.state.decoders
    with turn:
        return decoders.read(file.path, function, *arguments)
