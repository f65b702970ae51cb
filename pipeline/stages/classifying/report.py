"""Compare a classifier's verdicts with the test pictures' own labels."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from framesift.pipeline.stages.classifying.examples import Example
from framesift.pipeline.stages.classifying.method import Classifier, Verdicts
from framesift.pipeline.store.classifiers import Trained


@dataclass(frozen=True)
class Predictions(Sequence[dict[str, Any]]):
    """A row for each picture, made on demand, since an index may hold millions."""

    examples: Sequence[Example]
    truth: Sequence[str | None]
    names: Sequence[str]
    verdicts: Verdicts

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[at] for at in range(len(self))[place]]
        source, _, page, time, _ = self.examples[place]
        verdict = {
            "label": self.names[self.verdicts.labels[place]],
            "score": self.verdicts.scores.item(place),
        }
        return {"source": source, "page": page, "time": time, **verdict, "truth": self.truth[place]}


def report(
    classifier: Classifier, trained: Trained, examples: Sequence[Example], verdicts: Verdicts
) -> dict[str, Any]:
    """The accuracy over the labelled pictures, that of each class, and every prediction."""
    names, places = [*trained.classes, *classifier.refusals], {n: at for at, n in enumerate(trained.classes)}
    truth = _comparable([example.label for example in examples], trained.classes)
    known, labelled = [label for label in truth if label], np.flatnonzero(list(map(bool, truth)))
    wanted = np.array([places.get(label, -1) for label in known], np.int64)
    given = Verdicts(verdicts.labels[labelled], verdicts.scores[labelled])
    right = np.where(wanted < 0, given.labels >= len(places), given.labels == wanted)
    sizes, hits = Counter(known), Counter(compress(known, right))
    return {
        "accuracy": float(right.mean()) if len(right) else None,
        **(classifier.figures(trained.arrays, wanted, given) if len(right) else {}),
        "classes": [
            {"label": label, "pictures": sizes[label], "accuracy": hits[label] / sizes[label]}
            for label in sorted(sizes)
        ],
        "predictions": Predictions(examples, truth, names, verdicts),
    }


def _comparable(labels: Sequence[str | None], classes: Sequence[str]) -> Sequence[str | None]:
    """No labels, if none is a class: an archive's folders are then named for something else."""
    found, log = set(filter(None, labels)), logging.getLogger("framesift")
    if not (untrained := sorted(found.difference(classes))):
        return labels
    shown = ", ".join(untrained[:5]) + ", ..." * (len(untrained) > 5)
    if len(untrained) == len(found):
        log.warning("No test label (%s) is a trained class, so there is no accuracy.", shown)
        return [None] * len(labels)
    log.warning("Some test labels are not among the trained classes: %s", shown)
    return labels
