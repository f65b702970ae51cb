"""The largest inputs that are decoded; anything past them is refused from its header."""

from framesift.tasks.errors import UnreadableSourceError

MAX_PIXELS = 250_000_000  # held at once, so 1 GB in colour; a baseline JPEG counts at its reduced size
MAX_PAGES = 10_000
MAX_FRAME_PIXELS = 16384 * 8192
MAX_FRAMES = 50_000_000  # over a week at 60 frames a second
MAX_ANIMATION_FRAMES = 100_000
MAX_SECONDS = 14 * 24 * 3600


def require_within(limit: int, amount: float, unit: str) -> None:
    """Refuse a source that holds `amount` of something, if that is more than `limit`."""
    if amount > limit:
        raise UnreadableSourceError(f"too large: {amount:,.0f} {unit}, and the limit is {limit:,}")
