"""Find the copies in an index, or those that two indexes share."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location
from framesift.pipeline.stages.copies.against import comparable
from framesift.pipeline.stages.copies.jobs import TURNS, Checks, Part, fingerprints, shortlist, verify
from framesift.pipeline.stages.copies.report import Duplicates, Keyframes
from framesift.pipeline.store.folder import DamagedIndexError
from framesift.pipeline.store.manifest import read_manifest
from framesift.pipeline.store.segment import mask_to_rows
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.arrays import Bools, Int32s, Int64s
from framesift.tasks.copies.links import Link, among_twins, twin_link
from framesift.tasks.errors import FramesiftError, UsageError

if TYPE_CHECKING:
    from distributed import Client

_CHECKS = 256  # pairs in a job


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
    with Runner(client, workers, progress=progress) as runner:
        try:
            with nullcontext(snapshots) if against is None else comparable(runner, snapshots) as alike:
                keyframes = Keyframes(alike)
                return Duplicates(keyframes, _find(runner, keyframes, groups), groups)
        except DamagedIndexError:
            if all(read_manifest(snapshot.folder) == snapshot.manifest for snapshot in snapshots):
                raise
            raise FramesiftError("The index was changed meanwhile. Run the command again.") from None


def _find(runner: Runner, keyframes: Keyframes, roles: bool) -> list[Link]:
    parts = keyframes.parts
    runner.expect(len(parts) // 2)
    hashes = np.concatenate([np.empty(0, np.int64), *runner.map(fingerprints, parts)])
    twins, links = _twins(hashes, keyframes)
    # Only the first of a set of twins takes part, so a thousand cost no more than one.
    active = hashes != 0
    active[[twin for members in twins.values() for twin in members[1:]]] = False
    parts = [_narrowed(part, active) for part in parts]
    parts = [part for part in parts if part.entry.live_keyframes]
    others = [[part for part in parts if part.side != side or not keyframes.two_sided] for side in (0, 1)]
    jobs = [(part, others[part.side]) for part in parts]
    candidates = runner.map(shortlist, jobs, Stage("Joining", "segments"))
    links += _verified(runner, parts, np.concatenate([np.empty((0, 3), np.int32), *candidates]), roles)
    return [each for link in links for each in among_twins(link, twins)]


def _twins(hashes: Int64s, keyframes: Keyframes) -> tuple[dict[int, list[int]], list[Link]]:
    """Each index's sets of identical keyframes, by the first in order of name, and the links of those."""
    values, counts = np.unique(hashes[hashes != 0], return_counts=True)
    sets: dict[int, dict[int, list[int]]] = {}
    for keyframe in sorted(np.flatnonzero(np.isin(hashes, values[counts > 1])).tolist(), key=keyframes.name):
        sets.setdefault(hashes[keyframe], {}).setdefault(keyframes.name(keyframe).side, []).append(keyframe)
    ends = [[members[0] for members in sides.values()] for sides in sets.values()]
    return (
        {members[0]: members for sides in sets.values() for members in sides.values()},
        [
            twin_link(firsts[0], firsts[-1], keyframes.features(firsts[0]))
            for firsts in ends
            if len(firsts) == len(keyframes.snapshots)
        ],
    )


def _narrowed(part: Part, active: Bools) -> Part:
    idle = ~active[part.first : part.first + part.entry.keyframes]
    return part._replace(entry=part.entry._replace(removed=mask_to_rows(idle)))


def _verified(runner: Runner, parts: Sequence[Part], candidates: Int32s, roles: bool) -> list[Link]:
    """Verify shortlists in turns. A keyframe goes on while it finds copies, so look-alikes cost little."""
    owners, others, turns = candidates.T
    codes = _codes(owners, others)
    links: list[Link] = []
    tried, going = np.empty(0, np.int64), owners
    for turn in range(TURNS):
        due = (turns == turn) & np.isin(owners, going)
        fresh = np.setdiff1d(codes[due], tried)
        jobs = _checks(parts, np.column_stack(np.divmod(fresh, 1 << 32)))
        runner.expect(len(jobs) // 2)
        for found in runner.map(partial(verify, roles), jobs, Stage(f"Verifying {turn + 1}", "batches")):
            links += found
        tried = np.concatenate([tried, fresh])
        linked = np.array([(link.a.keyframe, link.b.keyframe) for link in links], np.int64).reshape(-1, 2)
        going = owners[due & np.isin(codes, _codes(*linked.T))]
    return links


def _codes(first: np.ndarray, second: np.ndarray) -> Int64s:
    """One number for a pair of keyframes, in either order."""
    return np.asarray(np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second))


def _checks(parts: Sequence[Part], pairs: Int64s) -> list[Checks]:
    """Batch pairs so that each job opens few segments."""
    homes = np.searchsorted([part.first for part in parts], pairs, side="right") - 1
    order = np.lexsort(homes.T[::-1])
    batches = (order[start : start + _CHECKS] for start in range(0, len(order), _CHECKS))
    return [Checks(pairs[batch], [parts[at] for at in np.unique(homes[batch])]) for batch in batches]
