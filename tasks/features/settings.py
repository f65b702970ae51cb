"""What decides a picture's features."""

from dataclasses import dataclass, replace
from typing import Literal

Detector = Literal["dog", "affine", "mser"]


@dataclass(frozen=True)
class FeatureSettings:
    """Budgets, so that a picture costs about the same whatever its size or contrast."""

    detector: Detector = "dog"
    pixels: int = 1_600_000  # pictures are scaled to about this many before detection
    max_features: int = 3000  # the strongest are kept

    def for_box(self) -> "FeatureSettings":
        """A box holds little but its subject, so a smaller budget finds as much, and sooner."""
        return replace(self, pixels=-(-self.pixels // 2), max_features=-(-self.max_features * 2 // 3))


PRESETS = {
    "fast": FeatureSettings(pixels=600_000, max_features=1500),
    "default": FeatureSettings(),
    "accurate": FeatureSettings(pixels=3_200_000, max_features=6000),
}
