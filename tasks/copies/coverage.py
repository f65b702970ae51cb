"""Whether one picture can stand in for another. Any doubt means no, as a wrong yes loses a picture."""

import cv2
import numpy as np

from framesift.tasks.arrays import Doubles, UInt8s
from framesift.tasks.copies.links import Role
from framesift.tasks.copies.look import Look, margin_of, median, sampled, zoom_of

MAX_ENLARGEMENT = 1.02
NOISE = 4  # times the difference that a tenth of the pixels exceed
LEAST_DIFFERENCE, MOST_DIFFERENCE = 6, 24  # levels; between them, what counts follows the noise
MAX_TINT = 14  # levels by which the colour of a patch may differ
SLIP = 0.3  # of the range of levels round a pixel, which resampling may change
SEAM = 3  # times as steep as the picture just inside
PAD = 3  # pixels


def standing_in(outer: Look, inner: Look, transform: Doubles) -> Role:
    """What `outer` is to `inner`, whose whole view it holds. `transform` maps inner's pixels to its own."""
    if _has_seam(outer.grey, inner.grey, transform):
        return Role.MOUNT
    finest = np.linalg.svd(transform[:2, :2], compute_uv=False)[1]
    if finest * outer.reduction * MAX_ENLARGEMENT < inner.reduction:
        return Role.NONE
    return Role.VERSION if _differs(outer.colour, inner.colour, transform) else Role.SUBSTITUTE


def _differs(outer: UInt8s, inner: UInt8s, transform: Doubles) -> bool:
    """Whether `inner` has a spot unlike `outer`, or anything but a plain margin beyond its edge."""
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    inside = cv2.warpAffine(
        np.ones(outer.shape[:2], np.uint8), transform[:2], inner.shape[1::-1], None, flags
    )
    expected = np.tile(margin_of(inner), (*inner.shape[:2], 1))
    cv2.copyTo(sampled(outer, transform, inner.shape), inside, expected)
    # A JPEG keeps colour too coarsely to compare it pixel by pixel.
    colours = (cv2.blur(cv2.cvtColor(pixels, cv2.COLOR_BGR2YCrCb), (9, 9)) for pixels in (expected, inner))
    if cv2.absdiff(*colours)[..., 1:].max() > MAX_TINT:
        return True
    blur = 1 / min(zoom_of(transform), 1)
    first, second = (
        cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), (0, 0), blur)
        for pixels in (expected, inner)
    )
    difference = cv2.absdiff(first, second)
    sample = np.sort(difference[::4, ::4], axis=None, kind="stable")
    noise = min(max(NOISE * int(sample[len(sample) * 9 // 10]), LEAST_DIFFERENCE), MOST_DIFFERENCE)
    corner = [*inner.shape[1::-1], 1]
    resampled = np.abs(transform @ corner - corner).max() > 0.1
    slip = cv2.morphologyEx(first, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return bool(cv2.addWeighted(difference, 1, slip, -SLIP * resampled, 0).max() > noise)


def _has_seam(outer: UInt8s, inner: UInt8s, transform: Doubles) -> bool:
    """Whether `outer` changes sharply just beyond a side of `inner`, which is then framed, and no crop."""
    shift = np.array([[1, 0, -PAD], [0, 1, -PAD], [0, 0, 1]])
    padded = sampled(outer, transform @ shift, (inner.shape[0] + 2 * PAD, inner.shape[1] + 2 * PAD))
    edges = inner[0], inner[-1], inner[:, 0], inner[:, -1]
    for side, edge in zip((padded, padded[::-1], padded.T, padded.T[::-1]), edges, strict=True):
        lines = side.take([0, 2 * PAD, 4 * PAD], axis=0, mode="clip")
        beyond, within, deeper = lines[:, PAD:-PAD].astype(np.int16)
        across = np.minimum(np.abs(beyond - within), np.abs(beyond - edge))  # a border of both is no seam
        if median(across) > SEAM * (median(np.abs(within - deeper)) + 1):
            return True
    return False
