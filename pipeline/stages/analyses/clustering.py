"""Group the keyframes of an index, or the rows of a matrix, into clusters."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location
from framesift.pipeline.stages.analyses import vectors as spread
from framesift.pipeline.stages.analyses.analysing import analyse
from framesift.pipeline.stages.analyses.batches import Batch, Keyframes
from framesift.pipeline.stages.analyses.method import Method, Options
from framesift.pipeline.store.labels import keyframe_labels
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.arrays import Floats, Int32s
from framesift.tasks.checks import settings_from
from framesift.tasks.maps import clustering
from framesift.tasks.maps.settings import ClusterSettings
from framesift.tasks.maps.vectors import Array, Matrix, Model, as_matrix, prepared

if TYPE_CHECKING:
    from distributed import Client


def cluster_keyframes(
    index: Location,
    client: "Client | None" = None,
    *,
    label: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Store clusters in an index, and give their summary.

    `settings` are `over` and the fields of `ClusterSettings`. Those not given stay as the index has them.
    Purity is by the catalogue column that `label` names; by default the one called "label", or else folders.
    """
    options = spread.options_for(ClusterSettings, index, "clusters", settings)
    if label:
        keyframe_labels(Snapshot.open(index), label)  # a wrong name is found now, not after the work
    with Runner(client, workers, progress=progress) as runner:
        snapshot = analyse(runner, index, "clusters", options)
    clusters, model = snapshot.rows("clusters", "cluster")[:, 0], snapshot.analysis("clusters").model
    origin, _, labels = keyframe_labels(snapshot, label)
    sizes, known = np.bincount(clusters), labels >= 0
    return {
        **{name: options[name] for name in ("method", "over", "distance")},
        "keyframes": snapshot.keyframe_count,
        "clusters": int(np.count_nonzero(sizes)),
        "distortion": float(snapshot.rows("clusters", "distortion").mean(dtype=np.float64)),
        "purity": clustering.purity(clusters[known], labels[known]) if known.any() else None,
        "labels": origin,
        "sizes": sizes.tolist(),
        "validation": clustering.trials(model),
    }


@dataclass(frozen=True)
class Clustering:
    """The clusters of a matrix."""

    labels: Int32s  # for each row, from 0
    distortion: float  # the mean squared distance from a prepared row to its centre
    settings: ClusterSettings
    model: Model

    @property
    def centres(self) -> Array:
        return self.model["columns"].T

    @property
    def validation(self) -> list[dict[str, float]]:
        """Each k that was tried, if it was chosen."""
        return clustering.trials(self.model)

    def predict(self, vectors: Matrix) -> Int32s:
        """Give the clusters of more vectors."""
        return _assigned(self.model, self.settings, as_matrix(vectors, self.centres.shape[1]))[0]

    def purity(self, truth: Array) -> float:
        return clustering.purity(self.labels, truth)


def fit_clusters(
    vectors: Matrix, client: "Client | None" = None, *, workers: int | None = None, **settings: Any
) -> Clustering:
    """Cluster the rows of a NumPy or SciPy matrix. `settings` are fields of `ClusterSettings`."""
    rows, chosen = as_matrix(vectors), settings_from(ClusterSettings, settings, "A clustering")
    with Runner(client, workers) as runner, spread.matrix_vectors(runner, rows, chosen) as held:
        model = clustering.fit(held, chosen)
    labels, gaps = _assigned(model, chosen, rows)
    return Clustering(labels, float(gaps.mean(dtype=np.float64)), chosen, model)


def _assigned(model: Model, settings: ClusterSettings, rows: Matrix) -> tuple[Int32s, Floats]:
    parts = [clustering.assign(model, prepared(block, settings.distance)) for block in spread.blocks_of(rows)]
    labels, gaps = map(np.concatenate, zip(*parts, strict=True))
    return labels, gaps


def _fit(runner: Runner, keyframes: Keyframes, options: Options) -> Model:
    with spread.index_vectors(runner, keyframes, options) as vectors:
        return clustering.fit(vectors, spread.stored_settings(ClusterSettings, options))


def _apply(model: Model, options: Options, batch: Batch) -> dict[str, Matrix]:
    labels, gaps = clustering.assign(model, spread.read(options, batch))
    return {"cluster": labels[:, None], "distortion": gaps[:, None]}


METHOD = Method(
    _fit, _apply, {}, spread.holder, "Assigning", spread.BLOCK, light=True, keeps_pixels=spread.over_pixels
)
