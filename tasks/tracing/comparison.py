"""Compare small frames of a clip with a source's, through the warp that an edit put between them.

A warp is a (2, 3) affine map from the clip's pixels to the source's.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from framesift.tasks.arrays import Bools, Floats, UInt8s

_NOISE = 3.0  # grey levels
_FAINT = 0.02  # energy of detail that is mere noise
_TILE = 8  # pixels
_OVERLAID = 0.25  # share of the tiles that captions and logos may spoil
_MISMATCH = 0.3  # where 0 is equal and 1 is unrelated
_HIDDEN = 0.45  # share of the source's detail that the clip may lack
_STILL = 0.005  # energy of changes in detail that are mere noise
_FOLLOWS = 0.4  # share of the source's changes that the clip must show
_FIT_STOP = cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 8, 1e-4
_TWICE_AS_DENSE = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])

Shape = Sequence[int]  # rows, columns


def warped(source: UInt8s, warp: Floats, shape: Shape) -> UInt8s:
    """The source as the clip would show it, sampled densely and halved against aliasing."""
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (2 * shape[1], 2 * shape[0])
    seen = cv2.warpAffine(source, warp @ _TWICE_AS_DENSE, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(seen, (shape[1], shape[0])))


def covered(source: UInt8s, warp: Floats, shape: Shape) -> Bools:
    """Which pixels of the clip show the source, well away from its edges."""
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    inside = cv2.warpAffine(np.ones_like(source), warp, (shape[1], shape[0]), flags=flags)
    return np.asarray(cv2.erode(inside, np.ones((5, 5), np.uint8)) > 0)


def detail(grey: UInt8s, side: int = 5) -> Floats:
    """What is smaller than `side`, about equally strong wherever there is any, so that grading is ignored."""
    pixels = grey.astype(np.float32)
    band = cv2.GaussianBlur(pixels, (3, 3), 0) - cv2.blur(pixels, (side, side))
    return np.asarray(band / (cv2.blur(np.abs(band), (side, side)) + _NOISE), np.float32)


def fit_warp(grey: UInt8s, source: UInt8s, warp: Floats) -> tuple[float, Floats]:
    """Refine `warp`, and say how well the two then correlate. Broad detail draws the fit in from afar."""
    ours, theirs = detail(grey, 11), detail(warped(source, warp, grey.shape), 11)
    cover, same = covered(source, warp, grey.shape).view(np.uint8), np.eye(2, 3, dtype=np.float32)
    try:
        correlation, change = cv2.findTransformECC(ours, theirs, same, cv2.MOTION_AFFINE, _FIT_STOP, cover, 1)
    except cv2.error:  # they have nothing in common
        return 0.0, warp
    return correlation, np.asarray(warp @ np.vstack([change, [0, 0, 1]]), np.float32)


def mismatches(ours: Floats, theirs: Floats) -> Floats:
    """For stacks of detail: 0 where two frames are equal, and 1 where they are unrelated."""
    difference, own, other = (np.einsum("nij,nij->n", each, each) for each in (ours - theirs, ours, theirs))
    return np.asarray(difference / (own + other + _FAINT * ours[0].size), np.float32)


def same_picture(ours: Floats, theirs: Floats, cover: Bools) -> Bools:
    """Whether frames agree, apart from the tiles in which the clip has most detail of its own."""
    shown = _tiles(cover[None].astype(np.float32))[0] > 0
    difference, own, other = (_tiles(np.square(each))[:, shown] for each in (ours - theirs, ours, theirs))
    excess = np.minimum(difference, 2 * np.maximum(own - other, 0) + difference / 4)
    kept = np.argsort(excess, axis=1)[:, : round(shown.sum() * (1 - _OVERLAID))]
    wrong, energy = (
        np.take_along_axis(each, kept, axis=1).mean(axis=1) for each in (difference, own + other)
    )
    # An overlay hides little of the source, whereas one title differs from another in all that it shows.
    hidden = (other * difference / (own + other + _FAINT)).mean(axis=1) / (other.mean(axis=1) + _FAINT)
    return np.asarray((wrong < _MISMATCH * (energy + _FAINT)) & (hidden < _HIDDEN))


def moves_alike(ours: Floats, theirs: Floats) -> bool:
    """Whether a clip shows what changes in the source. If not, it is another moment of the same view."""
    ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
    motion = np.mean(theirs * theirs)
    return bool(motion < _STILL or np.mean(ours * theirs) > _FOLLOWS * motion)


def _tiles(images: Floats) -> Floats:
    size = max(1, images.shape[2] // _TILE), max(1, images.shape[1] // _TILE)
    return np.array(
        [cv2.resize(image, size, interpolation=cv2.INTER_AREA).ravel() for image in images], np.float32
    )
