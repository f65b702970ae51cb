"""Find the copies in an index, or those that two indexes share."""

import logging
from contextlib import nullcontext
from typing import TYPE_CHECKING

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location
from framesift.pipeline.stages.copies.against import comparable
from framesift.pipeline.stages.copies.linking import find_links
from framesift.pipeline.stages.copies.report import Duplicates, Keyframes
from framesift.pipeline.store.folder import DamagedIndexError
from framesift.pipeline.store.manifest import read_manifest
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.errors import FramesiftError, UsageError

if TYPE_CHECKING:
    from distributed import Client


def duplicates(
    index: Location,
    client: "Client | None" = None,
    *,
    against: Location | None = None,
    groups: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Duplicates:
    """Find the copies and partial copies among the stills and shots of `index`. It changes nothing.

    against: another index. Then only pairs with `a` from `index` and `b` from that one are found.
    groups: also gather the copies into groups, and say which to keep.
    client: any Dask client. Without one, `workers` processes run on this machine (default: one a core).
    """
    if groups and against is not None:
        raise UsageError("Groups are made within one index; against another, there are only pairs.")
    snapshots = [Snapshot.open(location) for location in (index, against) if location is not None]
    for snapshot in snapshots:
        if failed := snapshot.summary()["failed"]:  # else an empty list would seem to clear them too
            logging.getLogger("framesift").warning(
                "Not compared: %d of the sources of %s. `framesift errors` says why.",
                failed,
                snapshot.folder.root,
            )
    with Runner(client, workers, progress=progress) as runner:
        try:
            with nullcontext(snapshots) if against is None else comparable(runner, snapshots) as alike:
                keyframes = Keyframes(alike)
                return Duplicates(keyframes, find_links(runner, keyframes, groups), groups)
        except DamagedIndexError:
            if all(read_manifest(snapshot.folder) == snapshot.manifest for snapshot in snapshots):
                raise
            raise FramesiftError("The index was changed meanwhile. Run the command again.") from None
