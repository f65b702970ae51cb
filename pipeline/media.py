"""Open a file that the user names, or a source that a hit names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from framesift.pipeline.locations import Location, file_system, open_options, reaching
from framesift.pipeline.secrets import redacted
from framesift.tasks.errors import UnreadableSourceError


@contextmanager
def open_media(location: Location) -> Iterator[BinaryIO]:
    """Open a path or URL for decoding; a decoder's complaint then names it."""
    files, path = file_system(location)
    with reaching(os.fspath(location)), files.open(path, "rb", **open_options(files)) as file:
        try:
            yield file
        except UnreadableSourceError as error:
            raise UnreadableSourceError(f"{redacted(os.fspath(location))}: {error}") from error
