"""Fit a topic model to blocks of documents that stay on the workers."""

import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.resident import BlocksLostError, Resident
from framesift.pipeline.cluster.runner import Runner
from framesift.tasks.arrays import Floats
from framesift.tasks.checks import settings_from
from framesift.tasks.errors import UsageError
from framesift.tasks.topics import lda, plsa
from framesift.tasks.topics.blocks import Block, State, even_shares
from framesift.tasks.topics.counts import Rows, checked, cut
from framesift.tasks.topics.layout import Counts, Documents, padded
from framesift.tasks.topics.model import TopicModel, proportions
from framesift.tasks.topics.settings import Kind, TopicSettings
from framesift.tasks.topics.spectral import project, singular_vectors

if TYPE_CHECKING:
    from distributed import Client

    from framesift.pipeline.locations import Location
    from framesift.pipeline.store.checkpoints import Checkpoints

_STAGE = Stage("Topics", "iterations at most")
_RESTARTS = 10  # from one checkpoint, after which the cluster is given up


class Corpus(NamedTuple):
    """Where documents come from. `read` runs on a worker, and gives the CSR counts of one part."""

    read: Callable[[Any], Counts]
    parts: Sequence[Any]
    words: int


def fit_topics(
    counts: Counts,
    model: Kind = TopicSettings.model,
    topics: int = TopicSettings.topics,
    seed: int = TopicSettings.seed,
    client: "Client | None" = None,
    *,
    workers: int | None = None,
    iterations: int = TopicSettings.iterations,
    tolerance: float = TopicSettings.tolerance,
    tempered: bool = TopicSettings.tempered,
    checkpoint: "Location | None" = None,
    progress: bool = False,
) -> TopicModel:
    """Fit "lda", "plsa" or "lsa" to a SciPy sparse matrix of counts, documents × words.

    A seed gives the same model on any number of workers. If `checkpoint` names a folder, a fit that is
    stopped goes on from there when it is called again.
    """
    given = {"iterations": iterations, "tolerance": tolerance, "tempered": tempered}
    settings = settings_from(
        TopicSettings, {"model": model, "topics": topics, "seed": seed, **given}, "A topic model"
    )
    counts = checked(counts)
    if not counts.nnz or not np.float32(counts.data.max()):
        raise UsageError(f"The counts are empty: none of the {counts.shape[0]:,} documents has a word.")
    corpus = Corpus(Rows.matrix, [Rows.of(counts, rows) for rows in cut(counts)], counts.shape[1])
    doc_topic = np.empty((counts.shape[0], topics), np.float32)
    with Runner(client, workers, progress=progress) as runner, ExitStack() as stack:
        if client and checkpoint is None:  # so that a lost worker costs little
            checkpoint = stack.enter_context(TemporaryDirectory(prefix="framesift-"))
        checkpoints = None if checkpoint is None else _checkpoints(checkpoint, counts, settings)
        return TopicModel.of(model, fit(runner, corpus, settings, checkpoints, doc_topic), doc_topic)


def fit(
    runner: Runner,
    corpus: Corpus,
    settings: TopicSettings,
    checkpoints: "Checkpoints | None",
    doc_topic: Floats | None = None,
) -> State:
    """Fit a model, and fill `doc_topic` if it is given. A lost worker sends all back to the checkpoint."""
    starts: list[int] = []
    while True:
        saved = checkpoints.latest(len(corpus.parts)) if checkpoints else None
        state = State.from_arrays(saved[0]) if saved else None
        shares = saved[1] if saved else [None] * len(corpus.parts)
        starts.append(state.iterations if state else 0)
        jobs = list(enumerate(zip(corpus.parts, shares, strict=True)))
        try:
            with Resident(runner, partial(_load, corpus.read, settings), jobs) as blocks:
                state = _iterated(runner, blocks, state, corpus.words, settings, checkpoints)
                if doc_topic is not None:
                    _collect(blocks, state, settings.model, doc_topic)
        except BlocksLostError:
            if starts.count(starts[-1]) > _RESTARTS:
                raise
            continue
        if checkpoints:
            checkpoints.clear()
        return state


def _iterated(
    runner: Runner,
    blocks: Resident[Block],
    state: State | None,
    words: int,
    settings: TopicSettings,
    checkpoints: "Checkpoints | None",
) -> State:
    if settings.model == "lsa":
        basis = singular_vectors(blocks, words, settings.topics, settings.seed)
        return State(padded(basis), np.zeros(settings.topics))
    method = lda if settings.model == "lda" else plsa
    state = state or method.start(blocks, words, settings)
    with runner.showing(_STAGE, settings.iterations - state.iterations) as advance:
        while not state.done and state.iterations < settings.iterations:
            state = method.iterate(blocks, state, settings)
            advance(1)
            if checkpoints and checkpoints.due():
                checkpoints.save(state.iterations, state.arrays(), blocks.map(_shares, ()))
    return state


def _collect(blocks: Resident[Block], state: State, model: Kind, doc_topic: Floats) -> None:
    row = 0
    for part in blocks.map(_projections, state.table) if model == "lsa" else blocks.map(_topics, state.prior):
        doc_topic[row : row + len(part)] = part[:, : doc_topic.shape[1]]
        row += len(part)


def _checkpoints(location: "Location", counts: Counts, settings: TopicSettings) -> "Checkpoints":
    from framesift.pipeline.store.checkpoints import Checkpoints  # loads Arrow
    from framesift.pipeline.store.places import folder_at

    sums = [
        zlib.crc32(np.ascontiguousarray(part).data) for part in (counts.data, counts.indices, counts.indptr)
    ]
    return Checkpoints(folder_at(location), f"{settings} of {counts.shape} counts with checksums {sums}")


def _load(
    read: Callable[[Any], Counts], settings: TopicSettings, job: tuple[int, tuple[Any, Floats | None]]
) -> Block:
    number, (part, shares) = job
    documents = Documents.of(read(part))
    block = Block(documents, even_shares(documents, settings.topics) if shares is None else shares, documents)
    holds_out = settings.model == "lda" or (settings.model == "plsa" and settings.tempered)
    return block.split(np.random.default_rng([settings.seed, number])) if holds_out else block


def _shares(block: Block, _: object) -> Floats:
    return block.shares


def _topics(block: Block, prior: np.ndarray) -> Floats:
    return proportions(block.shares, prior)


def _projections(block: Block, table: Floats) -> Floats:
    return project(block.documents, table)
