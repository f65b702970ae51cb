"""The `encoding` analysis: a bag of words and a spatial pyramid for each keyframe."""

from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location
from framesift.pipeline.stages.analyses.analysing import analyse, with_held
from framesift.pipeline.stages.analyses.batches import Batch, Keyframes
from framesift.pipeline.stages.analyses.method import FEATURES, Method, Options
from framesift.pipeline.store.analyses import Matrix, Model
from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import Piece
from framesift.pipeline.store.pieces import PieceReader
from framesift.pipeline.store.words import read_vocabulary
from framesift.tasks.arrays import Int32s, UInt8s
from framesift.tasks.checks import settings_from
from framesift.tasks.encoding.grid import Grid
from framesift.tasks.encoding.settings import EncodingSettings
from framesift.tasks.errors import UsageError

if TYPE_CHECKING:
    from distributed import Client

SAMPLED_PICTURES = 512
SAMPLED_A_WORD = 100  # descriptors


def encode(
    index: Location,
    client: "Client | None" = None,
    *,
    workers: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Store each keyframe's word counts and spatial pyramid, and give a summary.

    `settings` are the fields of `EncodingSettings`. Those not given stay as the index has them.
    """
    asked = with_held(index, "encoding", settings, {"features": ["step", "scales"]})
    chosen = settings_from(EncodingSettings, asked, "An encoding")
    if chosen.features == "index" and chosen.grid != EncodingSettings().grid:
        raise UsageError("The step and the scales apply to dense features only.")
    with Runner(client, workers, progress=progress) as runner:
        runner.warm_up(load_kernels)
        snapshot = analyse(runner, index, "encoding", asdict(chosen))
    return {
        "keyframes": snapshot.keyframe_count,
        "features": chosen.features,
        "words": chosen.words,
        "levels": chosen.levels,
        "dimensions": chosen.dimensions,
    }


def load_kernels() -> None:
    """Have a sandbox load what it needs, while the driver plans."""
    from framesift.tasks.encoding.pyramid import encode_pictures
    from framesift.tasks.encoding.words import dense_words

    blank = np.zeros((1, 128), np.uint8)
    encode_pictures(dense_words([blank], Grid(), blank), EncodingSettings())


def learn_centres(descriptors: UInt8s, words: int) -> UInt8s:
    """A job, so that the driver need not load Numba."""
    from framesift.tasks.encoding.words import learn_centres

    return learn_centres(descriptors, words)


def sample_descriptors(grey: UInt8s, grid: Grid, count: int) -> UInt8s:
    """A job, likewise."""
    from framesift.tasks.encoding.words import sample_descriptors

    return sample_descriptors(grey, grid, count)


def _fit(runner: Runner, keyframes: Keyframes, options: Options) -> Model:
    settings, snapshot = EncodingSettings(**options), keyframes.snapshot
    if settings.features == "index":
        job = partial(_group_words, snapshot.folder, settings.words)
        return {"groups": runner.call(job, snapshot.manifest.basis.vocabulary)}
    each = -(-SAMPLED_A_WORD * settings.words // min(len(keyframes), SAMPLED_PICTURES))
    parts = runner.map(partial(_sample, settings.grid, each), keyframes.sample(SAMPLED_PICTURES, 128))
    # In order of content, which neither the segments nor the archive's location changes.
    sample = np.concatenate(sorted(chain.from_iterable(parts), key=np.ndarray.tobytes))
    return {"centres": runner.call(partial(learn_centres, words=settings.words), sample)}


def _group_words(folder: Folder, words: int, vocabulary: Piece) -> Int32s:
    from framesift.tasks.encoding.words import group_words

    return group_words(read_vocabulary(PieceReader(folder, vocabulary)).leaves, words, SAMPLED_A_WORD * words)


def _sample(grid: Grid, count: int, batch: Batch) -> list[UInt8s]:
    from framesift.tasks.encoding.pictures import decode_thumbnail

    return [sample_descriptors(decode_thumbnail(jpeg), grid, count) for jpeg in batch.thumbnails()]


def _apply(model: Model, options: Options, batch: Batch) -> dict[str, Matrix]:
    from framesift.tasks.encoding.pictures import decode_thumbnail
    from framesift.tasks.encoding.pyramid import encode_pictures
    from framesift.tasks.encoding.words import dense_words, feature_rows, stored_words

    settings = EncodingSettings(**options)
    if settings.features == "dense":
        pictures = dense_words(map(decode_thumbnail, batch.thumbnails()), settings.grid, model["centres"])
    else:
        postings = batch.segment.postings
        sizes = np.array([(row.width, row.height) for row in map(batch.segment.row, batch.numbers)], float)
        pictures = stored_words(postings, feature_rows(postings, batch.numbers), sizes, model["groups"])
    return dict(zip(("words", "pyramids"), encode_pictures(pictures, settings), strict=True))


METHOD = Method(
    _fit,
    _apply,
    asdict(EncodingSettings()),
    lambda options: FEATURES if options["features"] == "index" else None,
    "Encoding",
)
