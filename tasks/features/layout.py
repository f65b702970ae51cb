"""What the bytes of a descriptor mean."""

import numpy as np

CELLS = 4  # along each side
ORIENTATIONS = 8
DIMENSIONS = CELLS * CELLS * ORIENTATIONS
LENGTH = 400  # Euclidean. Entries stay within 0–127, as integer dot products need

# descriptor[MIRROR] describes the same region in the mirrored picture: v and the angles change sign.
MIRROR = np.arange(DIMENSIONS).reshape(CELLS, CELLS, ORIENTATIONS)[::-1, :, -np.arange(ORIENTATIONS)].ravel()
