"""The base of the methods that judge a picture by one vector."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from framesift.pipeline.stages.classifying.examples import Examples
from framesift.pipeline.stages.classifying.features import Features, Over
from framesift.pipeline.stages.classifying.method import Arrays, Classifier, Verdicts
from framesift.tasks.arrays import Int64s, UInt8s
from framesift.tasks.checks import check_choice, check_count
from framesift.tasks.classifiers.preparation import Preparation, learn_preparation, prepared
from framesift.tasks.classifiers.vectors import Rows, dense
from framesift.tasks.encoding.settings import EncodingSettings
from framesift.tasks.errors import FramesiftError, UsageError

_FEATURES, _PREPARATION = "features_", "preparation_"  # how the names of their arrays start
_OPTIONS = {  # and the vectors that they apply to
    "words": ("pyramids", "words", "topics"),
    "levels": ("pyramids",),
    "step": ("residuals", "pyramids", "words", "topics"),
    "scales": ("residuals", "pyramids", "words", "topics"),
    "topics": ("topics",),
}


@dataclass(frozen=True)
class VectorClassifier(Classifier):
    """Subclasses get dense float32 vectors, with histograms square-rooted, unless they take raw rows."""

    takes_raw_rows: ClassVar[bool] = False  # sparse histograms or bytes, where nothing is to be prepared
    uses_scikit_learn: ClassVar[bool] = True

    over: Over = "words"
    prepare: Preparation = "none"
    words: int | None = None  # these are None unless asked for, so that a useless one can be refused
    levels: int | None = None
    step: int | None = None
    scales: int | None = None
    topics: int | None = None
    components: int | None = None  # that whitening keeps

    def __post_init__(self) -> None:
        check_choice("kind of vector", self.over, Over)
        check_choice("preparation", self.prepare, Preparation)
        for name in self._asked():
            if self.over not in _OPTIONS[name]:
                raise UsageError(
                    f"{name!r} does not apply over {self.over}, only over {' or '.join(_OPTIONS[name])}."
                )
        if self.components is not None:
            check_count("number of components", self.components, 1, 2000)
            if self.prepare != "whiten":
                raise UsageError("'components' applies only where 'prepare' is 'whiten'.")
        check_count("number of topics", self._features.topics, 2, 1024)

    @abstractmethod
    def fit(self, vectors: Rows, labels: Int64s) -> Arrays:
        """Learn from vectors, on the driver. Every label up to the largest occurs."""

    @abstractmethod
    def decide(self, model: Arrays, vectors: Rows) -> Verdicts:
        """Judge vectors, in a sandbox."""

    def train(self, examples: Examples) -> Arrays:
        if self.uses_scikit_learn:
            import_module("sklearn")  # if it is missing, say so before the long part
        features, rows, labels = self._features.learn(examples)
        readable, labels = np.unique(labels, return_inverse=True)
        if len(readable) < 2:
            raise FramesiftError("Training needs two classes with pictures that can be read.")
        preparation = (
            {} if self.prepare == "none" else learn_preparation(rows, self.prepare, self.components or 64)
        )
        return {
            **self.fit(self._vectors(rows, preparation), labels),
            **{_FEATURES + name: array for name, array in features.items()},
            **{_PREPARATION + name: array for name, array in preparation.items()},
            "readable_classes": readable,
        }

    def predict(self, model: Arrays, pictures: Sequence[UInt8s]) -> Verdicts:
        rows = self._features.rows(_part(model, _FEATURES), pictures)
        labels, scores = self.decide(model, self._vectors(rows, _part(model, _PREPARATION)))
        return Verdicts(model["readable_classes"][labels], scores)

    @property
    def keeps_pixels(self) -> bool:
        return self.over == "pixels"

    @property
    def uses_dense_sift(self) -> bool:
        return self.over != "pixels"

    @property
    def _features(self) -> Features:
        asked = self._asked()
        topics = asked.pop("topics", 32)
        return Features(self.over, EncodingSettings(**{"scales": 5, **asked}), topics)

    def _asked(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _OPTIONS if getattr(self, name) is not None}

    def _vectors(self, rows: Rows, preparation: Arrays) -> Rows:
        if preparation:
            return prepared(rows, preparation)
        return rows if self.takes_raw_rows else dense(rows)


def _part(model: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in model.items() if name.startswith(prefix)}
