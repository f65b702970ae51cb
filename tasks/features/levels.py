"""The shape of the scale space (Lowe 2004, section 3)."""

SIGMA = 1.6  # blur of an octave's level 0, in that octave's pixels
INTERVALS = 3  # levels per doubling of the blur
LEVELS = INTERVALS + 3  # so that each interval's difference has one above and one below
GREY_SHIFT = 7  # fraction bits of a pixel; the sum of two pixels still fits 16 bits
MARGIN = 32  # spare elements round a row, which vectors may touch
