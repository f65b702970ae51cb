"""Have each worker of a cluster show that it sees the driver's files, before it gets any work."""

import heapq
import operator
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise, takewhile

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.cluster.watch import watch
from framesift.pipeline.locations import file_system, reaching
from framesift.pipeline.store.folder import WORK, Folder, new_name
from framesift.pipeline.store.sources import Source

_PLACES = 8  # parts of the archive that are tried, as each may be another mount or bucket

Witness = tuple[str, int]  # the location and size of a file that the driver can read


@contextmanager
def checking_index(runner: Runner, folder: Folder) -> Iterator[None]:
    """Within this block, workers must be able to write to this very index, not a folder of the same name."""
    if not runner.remote:
        yield
        return
    token = new_name(WORK)
    folder.write(token, [token.encode()])
    check = runner.require(f"cannot write to the index {folder.root}", _test_index, (folder, token))
    try:
        yield
    finally:
        runner.waive(check)
        folder.delete(token)


def check_sources(runner: Runner, sources: Iterable[Source]) -> None:
    """From now on, workers must be able to read a file in each part of the archive."""
    if runner.remote:
        places = _places(sorted((source.path, source.size) for source in sources if source.searchable))
        # Any one of a place's files will do, since files may be deleted while a build runs.
        picks = [dict.fromkeys([place[0], place[len(place) // 2], place[-1]]) for place in places]
        witnesses = [[file for file in files if not _fault(file)] for files in picks]
        runner.require("cannot read the sources", _test_sources, list(filter(None, witnesses)))


def _places(files: Sequence[Witness]) -> list[Sequence[Witness]]:
    """Cut sorted files where their folders part nearest to the root."""
    folders = (path.split("/")[:-1] for path, _ in files)
    partings = (
        (len(list(takewhile(bool, map(operator.eq, *pair)))), number)
        for number, pair in enumerate(pairwise(folders), 1)
        if pair[0] != pair[1]
    )
    cuts = sorted(number for _, number in heapq.nsmallest(_PLACES - 1, partings))
    return [files[start:stop] for start, stop in pairwise([0, *cuts, len(files)]) if start < stop]


def _fault(witness: Witness) -> str | None:
    location, size = witness
    try:
        with reaching(location):
            files, path = file_system(location)
            found = files.size(path) or 0
            files.cat_file(path, 0, 1)
    except OSError as error:
        return f"{location}: {error.strerror or error}"
    return None if found == size else f"{location} has {found:,} bytes there, not {size:,}."


# These run in sandboxes. An OSError is retried for some seconds, which a network disk's cache may need.


def _test_index(subject: tuple[Folder, str]) -> None:
    folder, token = subject
    with watch.suspecting(token), watch.reading():
        if not folder.exists(token):
            raise OSError("it is missing there, or another of the same name. It must be shared.")
        folder.write(name := new_name(WORK), [folder.read(token)])
        folder.delete(name)


def _test_sources(places: Sequence[Sequence[Witness]]) -> None:
    for place in places:
        with watch.suspecting(place), watch.reading():
            if all(map(_fault, place)):
                raise OSError(_fault(place[0]))
