"""Blocks of documents, and the state of a fit over them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from framesift.tasks.arrays import Doubles, Floats
from framesift.tasks.topics.layout import Documents, zeros

HELD_OUT = 0.1


class Block(NamedTuple):
    """Some documents, and what the last E step found in them."""

    documents: Documents
    shares: Floats
    training: Documents  # `documents`, less any words that are held out
    held_out: Documents | None = None

    def split(self, random: np.random.Generator) -> "Block":
        """Hold out some of each count. One that isn't whole is first cut into equal parts."""
        counts = self.documents.counts
        parts = np.ceil(counts)
        held = (random.binomial(parts.astype(np.int64), HELD_OUT) / parts).astype(np.float32) * counts
        training, held_out = map(self.documents.recounted, (counts - held, held))
        return self._replace(training=training, held_out=held_out)


class Blocks(Protocol):
    """A corpus, wherever it is. Each method adds up what `step(block, shared)` gives."""

    def reduce(self, step: Callable[[Block, Any], Any], shared: Any) -> Any: ...

    def advance(self, step: Callable[[Block, Any], tuple[Block, Any]], shared: Any) -> Any: ...


class State(NamedTuple):
    """With the blocks' shares, all that is needed to go on with a fit."""

    table: Floats  # P(word | topic); for LSA, the singular vectors
    prior: Doubles  # added to a document's shares: LDA's α
    smoothing: float = 0.0  # added to each expected count of a word in a topic
    power: float = 1.0  # Hofmann's β
    holding_out: bool = False
    history: Doubles = np.empty((0, 3))  # for each iteration: objective, held-out log-likelihood, power
    trials: Doubles = np.empty(0)  # LDA's held-out log-likelihoods, of the iterations before those
    done: bool = False

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "State":
        values: dict[str, Any] = {name: arrays[name] for name in cls._fields}
        scalars = {name: values[name].item() for name in ("smoothing", "power", "holding_out", "done")}
        return cls(**values | scalars)

    @property
    def iterations(self) -> int:
        return len(self.trials) + len(self.history)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: np.atleast_1d(value) for name, value in self._asdict().items()}

    def recorded(self, objective: float, held_out: float = np.nan) -> "State":
        return self._replace(history=np.vstack([self.history, (objective, held_out, self.power)]))

    def converged(self, tolerance: float) -> bool:
        return len(self.history) > 1 and bool(abs(self.history[-1, 0] - self.history[-2, 0]) < tolerance)


def even_shares(documents: Documents, topics: int) -> Floats:
    shares = zeros(len(documents.lengths), topics)
    shares[:, :topics] = documents.lengths[:, None] / topics
    return shares
