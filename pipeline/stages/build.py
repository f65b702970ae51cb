"""Build an index, add to it, or retrain it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from framesift.pipeline.cluster import DEFAULT_TIMEOUT
from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location
from framesift.pipeline.settings import Settings
from framesift.pipeline.stages.analyses.analysing import run_analyses
from framesift.pipeline.stages.changes import Changes, check_first_listing, compare
from framesift.pipeline.stages.editing import Sources, Summary, arguments, finish, index_at
from framesift.pipeline.stages.leftovers import Leftovers
from framesift.pipeline.stages.listing import Listing, list_sources
from framesift.pipeline.stages.reporting import running
from framesift.pipeline.stages.update import extend, renew
from framesift.pipeline.store.manifest import Basis, Manifest, Piece
from framesift.pipeline.store.places import folder_at
from framesift.pipeline.store.snapshot import Snapshot
from framesift.pipeline.store.words import copy_vocabulary
from framesift.pipeline.store.writer import Writer, check_claimable, published_state
from framesift.tasks.errors import FramesiftError, UsageError
from framesift.tasks.topics.settings import TopicSettings

if TYPE_CHECKING:
    from distributed import Client


def build(
    sources: Sources,
    out: Location,
    client: "Client | None" = None,
    *,
    settings: Mapping[str, Any] | None = None,
    vocabulary: Location | None = None,
    encode: bool = False,
    topics: int | None = None,
    workers: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: bool = False,
) -> Summary:
    """Index `sources` in the folder `out`, and give what `framesift info` prints.

    Sources are files, folders, globs, fsspec URLs, or CSV or Parquet catalogues. Run again, it reads
    only what is new or changed, and drops files that were deleted from the folders given.

    client: any Dask client. Without one, `workers` processes run on this machine (default: one a core).
    settings: changes to the defaults or, for an existing index, to its own, such as {"preset": "fast"}.
    vocabulary: another index, whose vocabulary and feature settings this one then shares.
    encode, topics: also store bags of words and pyramids, and this many topics.
    timeout: seconds without progress after which a decoder is taken to hang.

    A bad file gets a row in the index's errors. If no source can be indexed at all, FramesiftError is raised.
    """
    folder, changed = folder_at(out), dict(settings or {})
    check_claimable(folder)
    if topics is not None:
        TopicSettings(topics=topics)  # refuses a wrong number now, not after the build
    lender = None if vocabulary is None else Snapshot.open(vocabulary)
    if lender and "words" in changed:
        raise UsageError("A shared vocabulary already has its number of words.")
    former = published_state(folder)
    _settings(former, lender, changed)  # refuses wrong ones before anything is listed or written
    with Runner(client, workers, timeout, progress) as runner:
        listing = _list(runner, sources)
        if not former:
            check_first_listing(listing)
        with running(runner, folder, "build") as writer:
            former, known, leftovers = writer.manifest, writer.sources(), Leftovers(writer)
            listed = list(listing.sources)
            changes = compare(known, listing, drop_deleted=True)
            chosen = _settings(former, lender, changed)
            shared = None if "words" in changed else _shared_vocabulary(writer, lender)
            if former and former.basis == Basis(chosen, shared or former.basis.vocabulary, bool(shared)):
                extend(runner, writer, known, changes)
            else:
                renew(runner, writer, changes, chosen, shared)
            _check_outcome(writer, listed, leftovers)
            asked: dict[str, dict[str, Any]] = {"encoding": {}} if encode else {}
            if topics:
                asked["topics"] = {"topics": topics}
            if asked:
                run_analyses(runner, writer, asked)
            return leftovers.finish()


def add(
    index: Location,
    sources: Sources,
    client: "Client | None" = None,
    *,
    workers: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: bool = False,
) -> Summary:
    """Index those of `sources` that are new or changed, and drop nothing. Options are as for `build`."""
    folder = index_at(index)
    with Runner(client, workers, timeout, progress) as runner, running(runner, folder, "add") as writer:
        known, listing, leftovers = writer.sources(), _list(runner, sources), Leftovers(writer)
        listed = list(listing.sources)
        extend(runner, writer, known, compare(known, listing, drop_deleted=False))
        _check_outcome(writer, listed, leftovers)
        return leftovers.finish()


def retrain(
    index: Location,
    client: "Client | None" = None,
    *,
    workers: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: bool = False,
) -> Summary:
    """Read every source again, with a new vocabulary. It needs no old segment, so it also repairs damage."""
    folder = index_at(index)
    with Runner(client, workers, timeout, progress) as runner, running(runner, folder, "retrain") as writer:
        assert writer.manifest
        renew(runner, writer, Changes(writer.sources(), []), writer.manifest.basis.settings, None)
        return finish(writer)


def _list(runner: Runner, sources: Sources) -> Listing:
    with runner.showing(Stage("Listing", "sources"), 0) as advance:
        listing = list_sources(arguments(sources))
        advance(len(listing.sources))
    return listing


def _settings(former: Manifest | None, lender: Snapshot | None, changed: Mapping[str, Any]) -> Settings:
    settings = former.basis.settings if former else Settings()
    if lender:
        settings = replace(lender.settings, keep_descriptors=settings.keep_descriptors)
    return settings.changed(changed)


def _shared_vocabulary(writer: Writer, lender: Snapshot | None) -> Piece | None:
    own = writer.manifest.basis if writer.manifest else None
    if not lender:
        return own.vocabulary if own and own.shared else None
    lent = lender.manifest.basis.vocabulary
    if own and own.vocabulary.files == lent.files:
        return own.vocabulary
    return copy_vocabulary(lender.folder, lent, writer.folder)


def _check_outcome(writer: Writer, listed: Sequence[str], leftovers: Leftovers) -> None:
    """Fail if nothing that was `listed` is searchable. Their rows are published, for `errors` to show."""
    assert writer.manifest
    counts = writer.manifest.counts
    if len(listed) > counts["failed"] + counts["skipped"]:
        return
    paths = set(listed)
    own = [source for source in writer.sources() if source.path in paths]
    failed = [source for source in own if source.status == "failed"]
    if not any(source.searchable for source in own) and (failed or (own and not counts["keyframes"])):
        leftovers.finish()
        first = min(failed or own)
        others = f" `framesift errors {writer.folder.root}` lists all {len(own):,}." * (len(own) > 1)
        raise FramesiftError(f"No source could be indexed. {first.path}: {first.reason}.{others}")
