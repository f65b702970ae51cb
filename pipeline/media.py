"""Open a file that the user names, or a source that a hit names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from framesift.pipeline.locations import Location, open_file
from framesift.pipeline.secrets import redacted
from framesift.tasks.errors import UnreadableSourceError


@contextmanager
def open_media(location: Location) -> Iterator[BinaryIO]:
    """Open a path or URL for decoding; a decoder's complaint then names it."""
    with open_file(location) as file:
        try:
            yield file
        except UnreadableSourceError as error:
            raise UnreadableSourceError(f"{redacted(os.fspath(location))}: {error}") from error
