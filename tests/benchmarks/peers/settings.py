"""The sizes that the peers share."""

FEATURES = 4000
WORDS = 16_384
SAMPLES_PER_WORD = 30
ROUNDS = 8
VERIFIED = 100


def words_for(features: int) -> int:
    """Fewer words than `WORDS` only where a small corpus could not fill them."""
    return min(WORDS, features // 8)
