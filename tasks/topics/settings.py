"""What a user chooses about a topic model."""

from dataclasses import dataclass
from typing import Literal

from framesift.tasks.checks import check_choice, check_count
from framesift.tasks.errors import UsageError

Kind = Literal["lda", "plsa", "lsa"]

MOST_TOPICS = 4096


@dataclass(frozen=True)
class TopicSettings:
    model: Kind = "lda"
    topics: int = 32
    seed: int = 0
    iterations: int = 200  # of EM, at most
    tolerance: float = 1e-4  # EM has converged when an iteration gains fewer nats a word
    tempered: bool = True  # hold EM back from overfitting: pLSA's by a power, and LDA's by an early stop

    def __post_init__(self) -> None:
        check_choice("model", self.model, Kind)
        check_count("number of topics", self.topics, 1, MOST_TOPICS)
        check_count("seed", self.seed, 0, 2**63 - 1)
        check_count("number of iterations", self.iterations, 1, 10**9)
        if not self.tolerance >= 0:
            raise UsageError(f"The tolerance is 0 or more, not {self.tolerance!r}.")
