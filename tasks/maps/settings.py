"""What can be chosen about an embedding or a clustering."""

import math
from dataclasses import dataclass
from typing import Literal

from framesift.tasks.checks import check_choice, check_count
from framesift.tasks.errors import UsageError

Distance = Literal["euclidean", "cosine", "hellinger"]
EmbeddingMethod = Literal["pca", "ica", "lle", "isomap", "far-isomap", "autoencoder"]
ClusterMethod = Literal["kmeans", "agglomerative", "mean-shift", "spectral"]
Start = Literal["greedy", "random"]
Linkage = Literal["ward", "average", "complete", "single"]

AXES = 64  # principal axes in which the methods that are fitted on a sample work
MOST_CLUSTERS = 1000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What the two have in common."""

    distance: Distance = "euclidean"
    sample: int = 3000  # time and memory grow with its square, at least
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("distance", self.distance, Distance)
        check_count("sample", self.sample, 10, 10_000)
        check_count("seed", self.seed, 0, 2**32 - 1)


@dataclass(frozen=True, kw_only=True)
class EmbeddingSettings(Settings):
    method: EmbeddingMethod = "pca"
    dimensions: int = 2
    neighbours: int = 12

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("method", self.method, EmbeddingMethod)
        check_count("number of dimensions", self.dimensions, 1, 256 if self.method == "pca" else AXES)
        check_count("number of neighbours", self.neighbours, 2, 200)
        if self.method in ("pca", "ica", "autoencoder") and self.neighbours != EmbeddingSettings.neighbours:
            raise UsageError(f"The method {self.method} takes no number of neighbours.")


@dataclass(frozen=True, kw_only=True)
class ClusterSettings(Settings):
    method: ClusterMethod = "kmeans"
    k: int | Literal["auto"] | None = None  # None follows the size of the corpus
    start: Start = "greedy"
    restarts: int = 4
    linkage: Linkage = "ward"
    bandwidth: float | None = None  # None follows k

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("method", self.method, ClusterMethod)
        check_choice("start", self.start, Start)
        check_choice("linkage", self.linkage, Linkage)
        check_count("number of restarts", self.restarts, 1, 100)
        if self.k not in (None, "auto"):
            check_count("number of clusters", self.k, 1, MOST_CLUSTERS)
        owners = {
            "start": "kmeans",
            "restarts": "kmeans",
            "linkage": "agglomerative",
            "bandwidth": "mean-shift",
        }
        for name, method in owners.items():
            if self.method != method and getattr(self, name) != getattr(ClusterSettings, name):
                raise UsageError(f"Only the method {method} takes the setting {name}.")
        if self.bandwidth is not None and (self.k is not None or not 0 < self.bandwidth < math.inf):
            raise UsageError("The bandwidth is a distance above zero, and is given in place of k.")
