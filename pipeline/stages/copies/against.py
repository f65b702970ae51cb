"""Give two indexes one vocabulary, without changing either."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.stages.changes import Changes
from framesift.pipeline.stages.editing import changing
from framesift.pipeline.stages.update import OfflineError, renew
from framesift.pipeline.store.places import folder_at
from framesift.pipeline.store.snapshot import Snapshot
from framesift.pipeline.store.words import copy_vocabulary
from framesift.tasks.errors import FramesiftError

_ADVICE = "To compare them without their sources, build one with `--vocabulary` and the other's location."


@contextmanager
def comparable(runner: Runner, snapshots: Sequence[Snapshot]) -> Iterator[Sequence[Snapshot]]:
    """Give both indexes, one of them built again in a temporary folder if their vocabularies differ.

    That is the smaller one, unless its sources are offline.
    """
    first, second = (snapshot.manifest.basis.vocabulary.files for snapshot in snapshots)
    if first == second:
        yield snapshots
        return
    faults = []
    for side in sorted((1, 0), key=lambda side: snapshots[side].keyframe_count):
        with TemporaryDirectory(prefix="framesift-") as scratch:
            try:
                rebuilt = _rebuilt(runner, snapshots[side], snapshots[1 - side], scratch)
            except OfflineError as error:
                faults.append(f"{snapshots[side].folder.root}: {error}")
                continue
            yield [snapshots[0], rebuilt] if side else [rebuilt, snapshots[1]]
            return
    raise OfflineError(
        f"The indexes have different vocabularies, so one needs its sources. {' '.join(faults)} {_ADVICE}"
    )


def _rebuilt(runner: Runner, snapshot: Snapshot, lender: Snapshot, scratch: str) -> Snapshot:
    logging.getLogger("framesift").info(
        "The vocabularies differ, so the sources of %s are read again. %s", snapshot.folder.root, _ADVICE
    )
    if runner.remote:
        runner.call(_check_shared, scratch)
    with changing(folder_at(scratch)) as writer:
        vocabulary = copy_vocabulary(lender.folder, lender.manifest.basis.vocabulary, writer.folder)
        renew(runner, writer, Changes(snapshot.sources(), []), lender.settings, vocabulary)
    return Snapshot.open(scratch)


def _check_shared(scratch: str) -> None:
    if not os.path.isdir(scratch):
        raise FramesiftError(
            f"The workers cannot see {scratch}. Set TMPDIR to a folder that they share. {_ADVICE}"
        )
