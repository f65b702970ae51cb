"""A fitted topic model, and folding in: the topics of documents that it has not seen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from framesift.tasks.arrays import Doubles, Floats
from framesift.tasks.errors import UsageError
from framesift.tasks.topics.blocks import State, even_shares
from framesift.tasks.topics.counts import checked, cut
from framesift.tasks.topics.expectation import Question, expect
from framesift.tasks.topics.layout import FLOOR, Counts, Documents, padded
from framesift.tasks.topics.maximisation import tempered
from framesift.tasks.topics.settings import Kind
from framesift.tasks.topics.spectral import project

_ROUNDS = 200


@dataclass(frozen=True, eq=False)
class TopicModel:
    """For LSA, `topic_word` holds singular vectors and `doc_topic` the projections on them."""

    model: Kind
    topic_word: Doubles = field(repr=False)  # P(word | topic): rows sum to 1, and hold no zero
    prior: Doubles = field(repr=False)  # LDA's α
    power: float  # pLSA's β
    # A row for each iteration: the objective and the held-out log-likelihood, in nats a word, and the power.
    history: Doubles = field(repr=False)
    doc_topic: Floats = field(repr=False)  # P(topic | document), likewise

    @classmethod
    def of(cls, model: Kind, state: State, doc_topic: Floats) -> "TopicModel":
        topic_word = np.array(state.table[:, : len(state.prior)].T, np.float64, order="C")
        if model != "lsa":
            topic_word /= topic_word.sum(axis=1, keepdims=True)
        return cls(model, topic_word, state.prior, state.power, state.history, doc_topic)

    @classmethod
    def from_arrays(cls, model: Kind, arrays: Mapping[str, np.ndarray]) -> "TopicModel":
        """Undo `arrays`. The result has no documents."""
        prior, power = arrays["prior"], arrays["power"].item()
        no_documents = np.empty((0, len(prior)), np.float32)
        return cls(model, arrays["topic_word"], prior, power, arrays["history"], no_documents)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: np.asarray(getattr(self, name)) for name in ("topic_word", "prior", "power", "history")}

    def fold_in(self, counts: Counts) -> Floats:
        """The rows of `doc_topic` for other documents, each on its own, with the topics held fixed."""
        counts, (topics, words) = checked(counts), self.topic_word.shape
        if counts.shape[1] != words:
            raise UsageError(f"The model has {words:,} words, but these counts have {counts.shape[1]:,}.")
        result = np.empty((counts.shape[0], topics), np.float32)
        for rows in cut(counts):
            documents = Documents.of(counts[rows])
            if self.model == "lsa":
                result[rows] = project(documents, self._question.table)[:, :topics]
            else:
                shares, _ = expect(documents, even_shares(documents, topics), self._question, learn=False)
                result[rows] = proportions(shares, self.prior)
        return result

    @cached_property
    def _question(self) -> Question:
        table = tempered(padded(self.topic_word.T), self.power)
        return Question(table, self.prior, self.model == "lda", self.power, _ROUNDS)


def proportions(shares: Floats, prior: Doubles) -> Floats:
    """P(topic | document). A document with no words has the prior's."""
    gamma = shares[:, : len(prior)] + prior
    gamma /= gamma.sum(axis=1, keepdims=True)
    return np.asarray(np.maximum(gamma, FLOOR), np.float32)
