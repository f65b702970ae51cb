"""What every command that changes an index does first and last."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from framesift.pipeline.cluster.retries import is_full_disk
from framesift.pipeline.locations import Location, absolute
from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import read_manifest
from framesift.pipeline.store.places import folder_at
from framesift.pipeline.store.writer import Writer, writing
from framesift.tasks.errors import FramesiftError, UsageError

Sources = Location | Iterable[Location]
Summary = dict[str, int]


def arguments(sources: Sources) -> list[str]:
    """Give one location or several as a list of absolute ones."""
    given = [
        os.fspath(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)
    ]
    if not given or not all(given):  # an unset shell variable must not stand for the current folder
        raise UsageError("Name at least one source, and no empty one.")
    return list(dict.fromkeys(map(absolute, given)))


def index_at(location: Location) -> Folder:
    """Give the folder of an index that must exist, since a writer would make one."""
    read_manifest(folder := folder_at(location))
    return folder


@contextmanager
def changing(folder: Folder) -> Iterator[Writer]:
    """Lock an index. However the change ends, it keeps finished shards and leaves no half-written ones."""
    try:
        with writing(folder) as writer:
            writer.sweep(keep_work=True)  # what a killed writer left
            try:
                yield writer
            except Exception:
                with suppress(OSError, FramesiftError):
                    writer.sweep(keep_work=True)
                raise
    except OSError as error:
        cause = (
            f"There is no room left for {folder.root} ({error.strerror})" if is_full_disk(error) else error
        )
        raise FramesiftError(f"{cause}. Nothing is lost: run the same command again to resume.") from error


def finish(writer: Writer, keep_work: bool = False) -> Summary:
    """Delete what the published state doesn't use, and sum it up."""
    assert writer.manifest
    writer.sweep(keep_work)
    return writer.manifest.summary()
