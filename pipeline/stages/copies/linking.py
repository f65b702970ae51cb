"""Link the keyframes that are copies: set twins aside, shortlist the rest, and verify the shortlists."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.stages.copies import jobs
from framesift.pipeline.stages.copies.jobs import Checks, Part, Prints
from framesift.pipeline.stages.copies.report import Keyframes
from framesift.pipeline.store.segment import mask_to_rows
from framesift.tasks.arrays import Bools, Int64s
from framesift.tasks.copies.gists import SPARSE, near_gists
from framesift.tasks.copies.links import Link, among_twins, twin_link

_CHECKS = 256  # pairs in a job
_CROWD, _CROWD_OVERLAP = 16, 0.9  # more copies of one view than a shortlist holds are not all paired


def find_links(runner: Runner, keyframes: Keyframes, roles: bool) -> list[Link]:
    """`roles` says whether to find out which of two stills can stand in for the other."""
    runner.expect(len(keyframes.parts) // 2)
    prints = np.concatenate([np.empty(0, jobs.PRINT), *runner.map(jobs.fingerprints, keyframes.parts)])
    twins, links = _twins(prints, keyframes)
    # Only the first of a set of twins takes part, so a thousand cost no more than one.
    active = prints["hash"] != 0
    active[[twin for members in twins.values() for twin in members[1:]]] = False
    parts = [_narrowed(part, active) for part in keyframes.parts]
    parts = [part for part in parts if part.entry.live_keyframes]
    others = [[part for part in parts if part.side != side or not keyframes.two_sided] for side in (0, 1)]
    joins = [(part, others[part.side]) for part in parts]
    shortlists = runner.map(jobs.shortlist, joins, Stage("Joining", "segments"))
    candidates = np.concatenate([_by_gists(prints, active, keyframes), *shortlists])
    links += _verified(runner, keyframes, parts, candidates, roles)
    return [each for link in links for each in among_twins(link, twins)]


def _twins(prints: Prints, keyframes: Keyframes) -> tuple[dict[int, list[int]], list[Link]]:
    """Each index's sets of identical keyframes, by the first in order of name, and the links of those."""
    hashes, features = prints["hash"], prints["features"].tolist()
    values, counts = np.unique(hashes[hashes != 0], return_counts=True)
    sets: dict[tuple[int, int], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for keyframe in sorted(np.flatnonzero(np.isin(hashes, values[counts > 1])).tolist(), key=keyframes.name):
        # Any two blank pictures may look the same, so those must be files of one size too.
        size = 0 if features[keyframe] else keyframes.file_size(keyframe)
        sets[hashes[keyframe], size][keyframes.name(keyframe).side].append(keyframe)
    ends = [[members[0] for members in sides.values()] for sides in sets.values()]
    return (
        {members[0]: members for sides in sets.values() for members in sides.values()},
        [
            twin_link(firsts[0], firsts[-1], features[firsts[0]])
            for firsts in ends
            if len(firsts) == len(keyframes.snapshots)
        ],
    )


def _narrowed(part: Part, active: Bools) -> Part:
    idle = ~active[part.first : part.first + part.entry.keyframes]
    return part._replace(entry=part.entry._replace(removed=mask_to_rows(idle)))


def _by_gists(prints: Prints, active: Bools, keyframes: Keyframes) -> Int64s:
    """Rows of (keyframe, candidate, turn) for the stills that have few features."""
    stills = np.flatnonzero(active & (prints["gist"] != 0))
    stills = stills[prints["hash"][stills].argsort(kind="stable")]  # as no order of storage changes
    first = stills < keyframes.snapshots[0].firsts[-1]
    sides = [stills[first], stills[~first]] if keyframes.two_sided else [stills]
    pairs = [
        near_gists(prints["gist"], own[prints["features"][own] < SPARSE], other)
        for own, other in zip(sides, sides[::-1], strict=True)
    ]
    return np.pad(np.concatenate(pairs), ((0, 0), (0, 1)))


def _verified(
    runner: Runner, keyframes: Keyframes, parts: Sequence[Part], candidates: Int64s, roles: bool
) -> list[Link]:
    """Verify shortlists in turns. A keyframe goes on while it finds copies, so look-alikes cost little."""
    owners, others, turns = candidates.T
    codes = _codes(owners, others)
    links: list[Link] = []
    tried, going = np.empty(0, np.int64), owners
    for turn in range(jobs.TURNS):
        due = (turns == turn) & np.isin(owners, going)
        fresh = np.setdiff1d(codes[due], tried)
        checks = _checks(parts, np.column_stack(np.divmod(fresh, 1 << 32)))
        runner.expect(len(checks) // 2)
        stage = Stage(f"Verifying {turn + 1}", "batches")
        links += [link for found in runner.map(partial(jobs.verify, roles), checks, stage) for link in found]
        tried = np.concatenate([tried, fresh])
        linked = np.array([(link.a.keyframe, link.b.keyframe) for link in links], np.int64).reshape(-1, 2)
        going = np.setdiff1d(owners[due & np.isin(codes, _codes(*linked.T))], _crowded(keyframes, links))
    return links


def _crowded(keyframes: Keyframes, links: Sequence[Link]) -> list[int]:
    """The keyframes that are tied to a crowd of copies already, so that more pairs would tell nothing new."""
    near = defaultdict(list)
    for link in links:
        if link.overlap >= _CROWD_OVERLAP:
            near[link.a.keyframe].append(link.b.keyframe)
            near[link.b.keyframe].append(link.a.keyframe)
    crowds = (copies for copies in near.values() if len(copies) > _CROWD)
    return [
        keyframe
        for crowd in crowds
        if len({keyframes.name(member).shot for member in crowd}) > _CROWD
        for keyframe in crowd
    ]


def _codes(first: np.ndarray, second: np.ndarray) -> Int64s:
    """One number for a pair of keyframes, in either order."""
    return np.asarray(np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second))


def _checks(parts: Sequence[Part], pairs: Int64s) -> list[Checks]:
    """Batch pairs so that each job opens few segments."""
    homes = np.searchsorted([part.first for part in parts], pairs, side="right") - 1
    order = np.lexsort(homes.T[::-1])
    batches = (order[start : start + _CHECKS] for start in range(0, len(order), _CHECKS))
    return [Checks(pairs[batch], [parts[at] for at in np.unique(homes[batch])]) for batch in batches]
