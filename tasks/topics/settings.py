"""What a user chooses about a topic model."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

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
    tempered: bool = True  # pLSA only

    def __post_init__(self) -> None:
        if self.model not in get_args(Kind):
            raise UsageError(f"The model is one of {', '.join(get_args(Kind))}, not {self.model!r}.")
        for name, least in ("topics", 1), ("seed", 0), ("iterations", 1):
            if not isinstance(value := getattr(self, name), Integral) or int(value) < least:
                raise UsageError(f"{name} is a whole number of at least {least}, not {value!r}.")
            object.__setattr__(self, name, int(value))
        if self.topics > MOST_TOPICS:
            raise UsageError(f"A model has at most {MOST_TOPICS:,} topics, not {self.topics:,}.")
        if not self.tolerance >= 0:
            raise UsageError(f"tolerance is 0 or more, not {self.tolerance!r}.")
