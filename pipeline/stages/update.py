"""The graph of a build: from the sources that changed to a published state."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.settings import Settings
from framesift.pipeline.stages.changes import Changes, new_id, some
from framesift.pipeline.stages.listing import look_up_all
from framesift.pipeline.stages.merging import Input, append, shard_segments
from framesift.pipeline.stages.outcomes import conclude, shots_of
from framesift.pipeline.stages.planning import Unit, plan_units
from framesift.pipeline.stages.publishing import publish, without_sources
from framesift.pipeline.stages.shards import Outcomes, Recipe, finished_units, prepare, run_units
from framesift.pipeline.stages.training import make_vocabulary
from framesift.pipeline.store.manifest import Basis, Piece
from framesift.pipeline.store.snapshot import Snapshot
from framesift.pipeline.store.sources import Source
from framesift.pipeline.store.writer import Writer
from framesift.tasks.errors import FramesiftError
from framesift.tasks.vocabulary.size import vocabulary_size

_log = logging.getLogger("framesift")

_GROWTH = 3  # the corpus may grow to this many times what its vocabulary was trained for


class OfflineError(FramesiftError):
    """Every source has to be read again, and some cannot be."""


def extend(runner: Runner, writer: Writer, known: Sequence[Source], changes: Changes) -> None:
    """Apply `changes` with the index's vocabulary or, if the corpus has outgrown that, with a new one."""
    assert writer.manifest
    basis, counts = writer.manifest.basis, writer.manifest.counts
    Snapshot(writer.folder, writer.manifest)  # refuses an index with missing or short files
    if changes.wanted:
        runner.warm_up(partial(prepare, basis.settings))
    units = plan_units(runner, changes.wanted)
    # Foreseeing the need saves indexing the new sources twice.
    foreseen = sum(unit.keyframes for unit in units) * counts["features"] // max(counts["keyframes"], 1)
    outgrown = _outgrown(basis, changes.kept, foreseen)
    if outgrown and _retrain(runner, writer, changes):
        return
    read, new = _read(
        runner, Recipe(writer.folder, basis.settings, basis.vocabulary), changes.wanted, units, {}
    )
    sources = changes.kept + read
    if new or set(sources) != set(known):
        dropped = {source.id for source in known if source.keyframes} - {source.id for source in changes.kept}
        remaining = without_sources(writer.folder, writer.manifest.segments, dropped)
        publish(runner, writer, basis, sources, append(runner, writer.folder, remaining, new))
    if not outgrown and _outgrown(basis, sources, 0):
        _retrain(runner, writer, Changes(sources, []))


def renew(runner: Runner, writer: Writer, changes: Changes, settings: Settings, shared: Piece | None) -> None:
    """Read every source, with a `shared` vocabulary or a new one. Publish only if nothing indexed is lost."""
    runner.warm_up(partial(prepare, settings))
    held = [source for source in changes.kept if source.searchable]
    now = look_up_all([source.path for source in held])
    _require([source.path for source in now if not source.searchable])
    wanted = changes.wanted + list(map(_refreshed, held, now))
    units = plan_units(runner, wanted)
    vocabulary, sample = (
        (shared, {}) if shared else make_vocabulary(runner, Recipe(writer.folder, settings, None), units)
    )
    read, new = _read(runner, Recipe(writer.folder, settings, vocabulary), wanted, units, sample)
    before = {source.id: source.status for source in held}
    _require([s.path for s in read if s.status != "indexed" and before.get(s.id, s.status) != s.status])
    del units, sample  # publishing needs the most memory
    for number, source in enumerate(read):  # in place, as there may be millions
        read[number] = source._replace(founding=source.searchable)
    sources = [source for source in changes.kept if not source.searchable] + read
    segments = append(runner, writer.folder, [], new)
    publish(runner, writer, Basis(settings, vocabulary, shared is not None), sources, segments)


def _read(
    runner: Runner, recipe: Recipe, sources: Sequence[Source], units: Sequence[Unit], sample: Outcomes
) -> tuple[list[Source], list[Input]]:
    """Give the rows of `sources`, and the segments that hold their keyframes."""
    done = finished_units(runner, recipe) if units else {}
    missing = [unit for unit in units if unit.key not in done]
    if len(missing) < len(units):
        _log.info(
            "Resuming: %d of %d stills and video ranges are done.", len(units) - len(missing), len(units)
        )
    done |= run_units(runner, recipe, missing, "Indexing", sample)
    later = defaultdict(list)  # the starts of a video's ranges after its first; a still needs no list
    for unit in units:
        if unit.start:
            later[unit.source].append(unit.start)
    rows, shots = [], {}
    for source in sources:
        own = [done[source.id, start] for start in (0.0, *sorted(later.get(source.id, ())))]
        rows.append(conclude(source, own))
        if rows[-1].video:
            shots[source.id] = shots_of(own)
    return rows, shard_segments((done[unit.key] for unit in units), shots)


def _refreshed(source: Source, found: Source) -> Source:
    if (source.size, source.stamp) == (found.size, found.stamp):
        return source
    return found._replace(columns=source.columns, id=new_id(found, {source.id}))


def _outgrown(basis: Basis, sources: Sequence[Source], foreseen: int) -> bool:
    founding = sum(source.features for source in sources if source.founding)
    total = sum(source.features for source in sources) + foreseen
    return (
        not basis.shared
        and total > _GROWTH * founding
        and (not founding or vocabulary_size(total) > vocabulary_size(founding))
    )


def _retrain(runner: Runner, writer: Writer, changes: Changes) -> bool:
    assert writer.manifest
    _log.warning("The corpus has outgrown its vocabulary: retraining, which reads every source again.")
    try:
        renew(runner, writer, changes, writer.manifest.basis.settings, None)
    except OfflineError as error:
        _log.warning("Retraining waits for a later build or add. %s", error)
        return False
    return True


def _require(unreadable: Sequence[str]) -> None:
    if unreadable:
        raise OfflineError(
            f"Every source has to be read again, and {some(unreadable)} cannot be. "
            "Bring back what is offline, or `framesift relocate` or `remove` it."
        )
