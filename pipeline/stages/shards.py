"""Run shards of units on the cluster, passing over those that an earlier run finished."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from typing import Any, NamedTuple

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.retries import Culprit
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.settings import Settings
from framesift.pipeline.stages.outcomes import Outcome
from framesift.pipeline.stages.planning import Unit, cut_shards
from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import FORMAT_VERSION, Piece, SegmentEntry
from framesift.pipeline.store.segment import KeyframeRow
from framesift.pipeline.store.work import list_receipts, read_receipts
from framesift.tasks.media.shots import VideoPart

_RECEIPTS = 64  # checked in one job

Outcomes = dict[tuple[int, float], Outcome]  # by the unit's key


@dataclass(frozen=True)
class Recipe:
    """All that decides what a shard writes, apart from its units."""

    folder: Folder
    settings: Settings
    vocabulary: Piece | None  # None while the sample for it is being taken

    @property
    def name(self) -> str:
        """Equal only for recipes whose shards may be mixed."""
        return json.dumps(
            [FORMAT_VERSION, asdict(self.settings), self.vocabulary and self.vocabulary.fingerprint]
        )


class Item(NamedTuple):
    """A unit, with its features if the vocabulary's sample holds them."""

    unit: Unit
    sampled: Outcome | None


def run_units(runner: Runner, recipe: Recipe, units: Sequence[Unit], name: str, sample: Outcomes) -> Outcomes:
    """Read `units`, taking features from `sample` where it has them."""
    reusable = {key: outcome for key, outcome in sample.items() if outcome.whole}
    outcomes = {unit.key: reusable[unit.key] for unit in units if unit.key in reusable}
    fresh = [unit for unit in units if unit.key not in outcomes]
    sampled = [unit for unit in units if unit.key in outcomes and outcomes[unit.key].keyframes]
    # Sampled units are quick, so they go last and fill the gaps.
    shards = [
        [Item(unit, outcomes.get(unit.key)) for unit in shard] for shard in cut_shards(runner, fresh, sampled)
    ]
    stage = Stage(
        name, "stills and seconds of video" if any(unit.keyframes > 1 for unit in units) else "pictures"
    )
    for result in runner.map_shards(
        partial(_extract, recipe), shards, stage, lambda item: item.unit.keyframes
    ):
        if isinstance(result, Culprit):
            outcomes[result.item.unit.key] = failure(result.item.unit, result.reason, result.certain)
        else:
            outcomes |= {outcome.key: outcome for outcome in result}
    return outcomes


def finished_units(runner: Runner, recipe: Recipe) -> Outcomes:
    """Find what earlier runs finished with this recipe. What they failed to read gets another try."""
    outcomes: Outcomes = {}
    for piece, contents in finished_pieces(runner, recipe.folder, recipe.name):
        outcomes |= {outcome.key: outcome for outcome in outcomes_in(piece, contents) if outcome.settled}
    return outcomes


def outcomes_in(piece: Piece, contents: Any) -> list[Outcome]:
    """Read what the receipt of a shard says."""
    keyframes, features, records = contents
    segment = SegmentEntry(piece, keyframes, features, [])
    return [Outcome.from_json(record, segment) for record in records]


def finished_pieces(runner: Runner, folder: Folder, recipe: str) -> list[tuple[Piece, Any]]:
    names = list_receipts(folder)
    jobs = [names[start : start + _RECEIPTS] for start in range(0, len(names), _RECEIPTS)]
    results = runner.chores(partial(read_receipts, folder, recipe), jobs)
    return [found for result in results for found in result]


def failure(unit: Unit, reason: str, settled: bool, last: KeyframeRow | None = None) -> Outcome:
    """The outcome of a unit that failed, outright or after its keyframe `last`."""
    outcome = Outcome(unit.source, unit.start, "partial" if last else "failed", reason, settled)
    if last and last.time is None:
        return outcome._replace(reason=f"after page {last.page}: {reason}")
    if not last and unit.start == 0 and unit.stop == math.inf:
        return outcome
    good = last.time if last and last.time else unit.start
    end = max(good + 1, min(unit.stop, unit.start + unit.keyframes))
    return outcome._replace(part=VideoPart(unit.start, end, (), ((good, end),)))


def _extract(recipe: Recipe, items: Sequence[Item]) -> list[Outcome]:
    from framesift.pipeline.stages.extraction import extract

    prepare(recipe.settings)
    return extract(recipe, items)


@cache
def prepare(settings: Settings) -> None:
    """Have a sandbox compile or load the kernels now, while no file's deadline is running."""
    from framesift.tasks.media.images import decode_on_one_thread
    from framesift.tasks.warmup import compile_kernels

    decode_on_one_thread()
    compile_kernels(settings.features)
