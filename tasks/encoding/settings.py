"""What decides a picture's bag of words and its pyramid."""

from dataclasses import dataclass
from typing import Literal

from framesift.tasks.checks import check_choice, check_count
from framesift.tasks.encoding.grid import Grid
from framesift.tasks.errors import UsageError

Features = Literal["dense", "index"]

MAX_WORDS = 1024  # what one search for the nearest centre can hold
MAX_LEVELS = 4


@dataclass(frozen=True)
class EncodingSettings:
    """The defaults are those of Lazebnik, Schmid and Ponce."""

    features: Features = "dense"  # dense SIFT of the thumbnail, or the features that the index holds
    words: int = 400
    levels: int = 2  # L: the finest level has 2^L × 2^L cells
    step: int = 8
    scales: int = 1

    def __post_init__(self) -> None:
        check_choice("kind of feature", self.features, Features)
        check_count("number of words", self.words, 2, MAX_WORDS)
        check_count("number of levels", self.levels, 0, MAX_LEVELS)
        check_count("number of scales", self.scales, 1, 8)
        if self.step not in (4, 8, 12, 16):
            raise UsageError(f"The step must be 4, 8, 12 or 16 pixels, not {self.step}.")

    @property
    def grid(self) -> Grid:
        return Grid(self.step, self.scales)

    @property
    def dimensions(self) -> int:
        """Of a pyramid."""
        return self.words * ((1 << 2 * self.levels + 2) - 1) // 3
