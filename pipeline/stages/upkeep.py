"""Changes that read no source: remove, compact, forget and relocate."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location, below, exists, join, real
from framesift.pipeline.stages.analyses.analysing import dependents, erased
from framesift.pipeline.stages.catalogue import is_catalogue
from framesift.pipeline.stages.changes import some
from framesift.pipeline.stages.editing import Sources, Summary, arguments, changing, finish, index_at
from framesift.pipeline.stages.listing import catalogue_paths, look_up_all
from framesift.pipeline.stages.merging import compacted
from framesift.pipeline.stages.publishing import publish, without_sources
from framesift.pipeline.stages.reporting import running
from framesift.pipeline.stages.scope import Scope
from framesift.pipeline.store.sources import Source, write_sources
from framesift.tasks.errors import FramesiftError, UsageError

if TYPE_CHECKING:
    from distributed import Client

_log = logging.getLogger("framesift")


def remove(
    index: Location, sources: Sources, client: "Client | None" = None, *, workers: int | None = None
) -> Summary:
    """Take files, folders, globs or a catalogue's rows out of the index. They need not exist any more.

    No file of the archive is touched. `compact` erases their features and thumbnails from the disk.
    """
    folder = index_at(index)
    with Runner(client, workers) as runner, running(runner, folder, "remove") as writer:
        assert writer.manifest
        known = writer.sources()
        if paths := _select(known, arguments(sources)):
            ids = {source.id for source in known if source.path in paths and source.keyframes}
            segments = without_sources(folder, writer.manifest.segments, ids)
            kept = [source for source in known if source.path not in paths]
            publish(runner, writer, writer.manifest.basis, kept, segments)
        return finish(writer, keep_work=True)


def compact(
    index: Location, client: "Client | None" = None, *, workers: int | None = None, progress: bool = False
) -> Summary:
    """Erase what was removed and any unfinished work, and join small segments. Rankings do not change."""
    folder = index_at(index)
    with Runner(client, workers, progress=progress) as runner, running(runner, folder, "compact") as writer:
        assert writer.manifest
        segments = compacted(runner, folder, writer.manifest.segments)
        manifest = erased(runner, folder, replace(writer.manifest, segments=segments))
        if manifest != writer.manifest:
            writer.publish(manifest)
        return finish(writer)


def forget(index: Location, analysis: str) -> Summary:
    """Delete an analysis, such as "topics", so that changes to the index no longer keep it up to date."""
    folder = index_at(index)
    with changing(folder) as writer:
        assert writer.manifest
        analyses = dict(writer.manifest.analyses)
        if not analyses.pop(analysis, None):
            raise UsageError(
                f"The index has no analysis {analysis!r}. It has: {', '.join(analyses) or 'none'}."
            )
        if others := dependents(writer.manifest, analysis):
            raise FramesiftError(f"First forget what is made from the {analysis}: {', '.join(others)}.")
        writer.publish(replace(writer.manifest, analyses=analyses))
        return finish(writer, keep_work=True)


def relocate(index: Location, old: Location, new: Location) -> Summary:
    """Point the sources under `old` at the files of the same name and size under `new`."""
    folder, (old,), (new,) = index_at(index), arguments(old), arguments(new)
    with changing(folder) as writer:
        assert writer.manifest
        sources = {source.path: source for source in writer.sources()}
        moves = {path: rest for path in sources if (rest := below(old, path)) is not None}
        if not moves:
            example = f" It holds {some(list(sources))}." if sources else ""
            raise FramesiftError(f"The index holds nothing under {old}.{example}")
        moved, stuck, dated = {}, [], []
        there = look_up_all([join(new, rest) if rest else new for rest in moves.values()])
        for path, found in zip(moves, there, strict=True):
            source = sources[path]
            occupied = found.path != path and found.path in sources
            if found.status != "failed" and found.size == source.size and not occupied:
                moved[path] = source._replace(path=found.path)
                dated += [found.path] * (found.stamp != source.stamp)
            elif source.searchable:
                stuck.append(path)
        if not any(source.searchable for source in moved.values()):
            raise FramesiftError(
                f"{new} holds none of the files of {old}, or they are indexed there already."
            )
        writer.publish(replace(writer.manifest, sources=write_sources(folder, (sources | moved).values())))
        if stuck:
            _log.warning(
                "Left %s in place: missing from %s, of another size, or indexed there.", some(stuck), new
            )
        if dated:
            _log.warning(
                "The next build will read %s again, as the time of modification differs.", some(dated)
            )
        return finish(writer, keep_work=True)


def _select(known: Sequence[Source], given: Sequence[str]) -> set[str]:
    """Find the paths that the arguments of `remove` stand for."""
    meanings = {
        argument: [path for path, _ in catalogue_paths(argument)] if is_catalogue(argument) else [argument]
        for argument in given
    }
    matches = _matches(known, meanings, str)
    if unmatched := {argument: meanings[argument] for argument in given if not matches[argument]}:
        matches |= _matches(known, unmatched, real)
    for argument in given:
        if not matches[argument] and not exists(argument):
            raise FramesiftError(f"Nothing in the index matches {argument}, so nothing was removed.")
        if not matches[argument]:
            _log.warning("Nothing in the index matches %s.", argument)
    return set().union(*matches.values())


def _matches(
    known: Sequence[Source], meanings: Mapping[str, list[str]], spell: Callable[[str], str]
) -> dict[str, set[str]]:
    """Give the paths under each argument's locations, when both are written as `spell` writes them."""
    scope = Scope(spell(location) for locations in meanings.values() for location in locations)
    literal, patterned = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for source in known:
        for location in scope.covering(path := spell(source.path)):
            (patterned if below(location, path) is None else literal)[location].add(source.path)
    # A folder named `scans [1999]` that is gone from the disk is still no pattern.
    return {
        argument: {
            path for location in map(spell, locations) for path in literal[location] or patterned[location]
        }
        for argument, locations in meanings.items()
    }
