"""How large a vocabulary a corpus needs."""

MIN_WORDS = 2
MAX_WORDS = 1 << 19
FEATURES_PER_WORD = 48
SAMPLES_PER_WORD = 16  # each also trains the mirrored word, so a centre sees twice this
MIN_SAMPLE = 50_000
_BEND = 1 << 15


def vocabulary_size(features: int) -> int:
    """Words for a corpus of about `features` features.

    Past the bend it grows with the root: finer words lose matches, and signatures tell the rest apart.
    """
    words = features / FEATURES_PER_WORD
    if words > _BEND:
        words = (words * _BEND) ** 0.5
    return min(max(2 * round(words / 2), MIN_WORDS), MAX_WORDS)


def sample_size(words: int) -> int:
    """Descriptors to train `words` words on."""
    return max(words * SAMPLES_PER_WORD, MIN_SAMPLE)
