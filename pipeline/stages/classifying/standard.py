"""The SVM, nearest neighbours and the Bayes classifiers, as methods of `classify`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framesift.pipeline.stages.classifying.features import Over
from framesift.pipeline.stages.classifying.method import Arrays, Verdicts
from framesift.pipeline.stages.classifying.vectors import VectorClassifier
from framesift.tasks.arrays import Floats, Int64s
from framesift.tasks.checks import check_count
from framesift.tasks.classifiers import bayes, svm
from framesift.tasks.classifiers.preparation import Preparation
from framesift.tasks.classifiers.vectors import Rows
from framesift.tasks.maps.vectors import prepared, votes


@dataclass(frozen=True)
class Spm(VectorClassifier):
    """Spatial pyramid matching with an SVM. A score is the best class's margin."""

    takes_raw_rows = True

    over: Over = "residuals"

    def fit(self, vectors: Rows, labels: Int64s) -> Arrays:
        return svm.fit_svm(vectors, labels)

    def decide(self, model: Arrays, vectors: Rows) -> Verdicts:
        return _best(svm.margins(model, vectors))


@dataclass(frozen=True)
class Neighbours(VectorClassifier):
    """k nearest neighbours by angle, the nearer weighing more. A score is the winner's share of the vote."""

    uses_scikit_learn = False

    over: Over = "pyramids"
    prepare: Preparation = "whiten"
    neighbours: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("number of neighbours", self.neighbours, 1, 10_000)

    def fit(self, vectors: Floats, labels: Int64s) -> Arrays:
        return {"vectors": vectors, "labels": labels}

    def decide(self, model: Arrays, vectors: Floats) -> Verdicts:
        # More would let a small class be outvoted by its size alone.
        count = min(self.neighbours, int(np.median(np.bincount(model["labels"]))))
        points, voters = (prepared(own, "cosine") for own in (vectors, model["vectors"]))
        return _best(votes(points, voters, model["labels"], count, power=2))


@dataclass(frozen=True)
class NaiveBayes(VectorClassifier):
    """A score is the best class's probability."""

    takes_raw_rows = True

    over: Over = "pyramids"

    def fit(self, vectors: Rows, labels: Int64s) -> Arrays:
        return bayes.fit_naive(vectors, labels)

    def decide(self, model: Arrays, vectors: Rows) -> Verdicts:
        return _best(bayes.naive_probabilities(model, vectors))


@dataclass(frozen=True)
class GaussianBayes(VectorClassifier):
    """A score is the best class's probability."""

    uses_scikit_learn = False

    over: Over = "pyramids"
    prepare: Preparation = "whiten"

    def fit(self, vectors: Floats, labels: Int64s) -> Arrays:
        return bayes.fit_gaussian(vectors, labels)

    def decide(self, model: Arrays, vectors: Floats) -> Verdicts:
        return _best(bayes.gaussian_probabilities(model, vectors))


def _best(scores: NDArray[Any]) -> Verdicts:
    return Verdicts(scores.argmax(axis=1), scores.max(axis=1).astype(np.float32))
