"""WeightedIso and Iso+Ada, as methods of `classify`."""

from dataclasses import dataclass

from framesift.pipeline.stages.classifying.method import Arrays, Verdicts
from framesift.pipeline.stages.classifying.vectors import VectorClassifier
from framesift.tasks.arrays import Int64s
from framesift.tasks.checks import check_count
from framesift.tasks.maps import vlachos
from framesift.tasks.maps.settings import AXES
from framesift.tasks.maps.vectors import Matrix


@dataclass(frozen=True)
class _Embedded(VectorClassifier):
    dimensions: int = 10
    neighbours: int = 5  # that vote

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("number of dimensions", self.dimensions, 1, AXES)
        check_count("number of neighbours", self.neighbours, 1, vlachos.MOST)

    def decide(self, model: Arrays, vectors: Matrix) -> Verdicts:
        return Verdicts(*vlachos.predict(dict(model), vectors, self.neighbours))


class WeightedIso(_Embedded):
    def fit(self, vectors: Matrix, labels: Int64s) -> Arrays:
        return vlachos.weighted_iso(vectors, labels, self.dimensions)


class IsoAda(_Embedded):
    def fit(self, vectors: Matrix, labels: Int64s) -> Arrays:
        return vlachos.iso_ada(vectors, labels, self.dimensions)
