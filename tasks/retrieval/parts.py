"""The parts of the default ranking."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Ranking:
    """Which parts to use beyond signatures and idf. With all of them, it is the default ranking."""

    bursts: bool = True
    rotation: bool = True
    centre: bool = True
    verification: bool = True
    expansion: bool = True  # needs verification
