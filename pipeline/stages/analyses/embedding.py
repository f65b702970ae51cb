"""Give each keyframe, or each row of a matrix, a few coordinates."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location
from framesift.pipeline.stages.analyses import vectors as spread
from framesift.pipeline.stages.analyses.analysing import analyse
from framesift.pipeline.stages.analyses.batches import Batch, Keyframes
from framesift.pipeline.stages.analyses.method import Method, Options
from framesift.tasks.arrays import Floats
from framesift.tasks.checks import settings_from
from framesift.tasks.maps import embedding
from framesift.tasks.maps.settings import EmbeddingSettings
from framesift.tasks.maps.vectors import Matrix, Model, as_matrix, prepared

if TYPE_CHECKING:
    from distributed import Client


def embed(
    index: Location,
    client: "Client | None" = None,
    *,
    workers: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Store an embedding in an index, and give its summary.

    `settings` are `over` and the fields of `EmbeddingSettings`. Those not given stay as the index has them.
    """
    options = spread.options_for(EmbeddingSettings, index, "embedding", settings)
    with Runner(client, workers, progress=progress) as runner:
        snapshot = analyse(runner, index, "embedding", options)
    chosen = {name: options[name] for name in ("method", "over", "distance", "dimensions")}
    figures = embedding.figures(snapshot.analysis("embedding").model)
    return {**chosen, "keyframes": snapshot.keyframe_count, **figures}


@dataclass(frozen=True)
class Embedding:
    """An embedding of a matrix."""

    coordinates: Floats  # (rows, dimensions)
    method: str  # PCA, if the rows were too few for the one that was asked for
    trustworthiness: float | None
    variance_kept: float | None  # for the linear methods
    settings: EmbeddingSettings
    model: Model

    def transform(self, vectors: Matrix) -> Floats:
        """Give the coordinates of more vectors."""
        return _placed(self.model, self.settings, as_matrix(vectors, len(self.model["axes"])))


def fit_embedding(
    vectors: Matrix, client: "Client | None" = None, *, workers: int | None = None, **settings: Any
) -> Embedding:
    """Embed the rows of a NumPy or SciPy matrix. `settings` are fields of `EmbeddingSettings`."""
    rows, chosen = as_matrix(vectors), settings_from(EmbeddingSettings, settings, "An embedding")
    with Runner(client, workers) as runner, spread.matrix_vectors(runner, rows, chosen) as held:
        model = embedding.fit(held, chosen)
    return Embedding(_placed(model, chosen, rows), **embedding.figures(model), settings=chosen, model=model)


def _placed(model: Model, settings: EmbeddingSettings, rows: Matrix) -> Floats:
    return np.concatenate(
        [embedding.place(model, prepared(block, settings.distance)) for block in spread.blocks_of(rows)]
    )


def _fit(runner: Runner, keyframes: Keyframes, options: Options) -> Model:
    with spread.index_vectors(runner, keyframes, options) as vectors:
        return embedding.fit(vectors, spread.stored_settings(EmbeddingSettings, options))


def _apply(model: Model, options: Options, batch: Batch) -> dict[str, Matrix]:
    return {"coordinates": embedding.place(model, spread.read(options, batch))}


METHOD = Method(
    _fit, _apply, {}, spread.holder, "Placing", spread.BLOCK, light=True, keeps_pixels=spread.over_pixels
)
