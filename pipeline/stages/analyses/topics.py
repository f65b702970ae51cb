"""The `topics` analysis: a topic model of the keyframes' bags of words."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location
from framesift.pipeline.stages.analyses.analysing import analyse, with_held
from framesift.pipeline.stages.analyses.batches import Batch, Keyframes
from framesift.pipeline.stages.analyses.method import RECIPE, Method, Options
from framesift.pipeline.store.analyses import Matrix, Model
from framesift.pipeline.store.checkpoints import Checkpoints
from framesift.tasks.checks import settings_from
from framesift.tasks.errors import UsageError
from framesift.tasks.topics.settings import TopicSettings

if TYPE_CHECKING:
    from distributed import Client


def topics(
    index: Location,
    client: "Client | None" = None,
    *,
    workers: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Store a topic model and each keyframe's topics, and give a summary.

    `settings` are the fields of `TopicSettings`. Those not given stay as the index has them.
    """
    asked = with_held(index, "topics", settings, {"model": ["tempered"]})
    chosen = settings_from(TopicSettings, asked, "A topic model")
    if chosen.model == "lsa" and not settings.get("tempered", True):
        raise UsageError("LSA has no EM to temper.")
    with Runner(client, workers, progress=progress) as runner:
        snapshot = analyse(runner, index, "topics", asdict(chosen))
    model = snapshot.analysis("topics").model
    objectives = model["history"][:, 0]
    summary = {
        "keyframes": snapshot.keyframe_count,
        "model": chosen.model,
        "topics": chosen.topics,
        "words": model["topic_word"].shape[1],
    }
    if chosen.model == "lda":
        summary |= {"iterations": len(objectives), "bound": objectives[-1], "alpha": model["prior"].mean()}
    if chosen.model == "plsa":
        summary |= {
            "iterations": len(objectives),
            "log_likelihood": objectives[-1],
            "beta": model["power"][0],
        }
    return {name: float(value) if isinstance(value, float) else value for name, value in summary.items()}


def _fit(runner: Runner, keyframes: Keyframes, options: Options) -> Model:
    from framesift.pipeline.stages.analyses.topic_fitting import Corpus, fit  # loads Numba
    from framesift.tasks.topics.counts import block_count
    from framesift.tasks.topics.model import TopicModel

    snapshot, settings = keyframes.snapshot, TopicSettings(**options)
    encoding, live = snapshot.analysis("encoding"), snapshot.live
    words = encoding.settings["words"]
    count = min(block_count(len(live) * words // 2, words), len(live))  # a picture has about half the words
    parts = [keyframes.batches(len(run), run) for run in np.array_split(live, count)]
    inputs = [encoding.settings, encoding.entry.model.fingerprint, zlib.crc32(snapshot.keys[live].tobytes())]
    checkpoints = Checkpoints(snapshot.folder, RECIPE + json.dumps(["checkpoint", options, *inputs]))
    state = fit(runner, Corpus(_counts, parts, words), settings, checkpoints)
    return TopicModel.of(settings.model, state, np.empty((0, settings.topics), np.float32)).arrays()


def _counts(batches: Sequence[Batch]) -> Matrix:
    from scipy.sparse import vstack

    return vstack([batch.vectors("words") for batch in batches], format="csr")


def _apply(model: Model, options: Options, batch: Batch) -> dict[str, Matrix]:
    from framesift.tasks.topics.model import TopicModel

    return {"topics": TopicModel.from_arrays(options["model"], model).fold_in(batch.vectors("words"))}


METHOD = Method(
    _fit, _apply, asdict(TopicSettings()), lambda _: "encoding", "Folding in", batch=4096, light=True
)
