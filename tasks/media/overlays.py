"""Paint out logos and burnt-in captions, which would make unrelated shots match.

An overlay is fine detail that stays in place while the picture around it is replaced. It is found
by comparing a keyframe with witnesses, other frames of its video, so where nothing moves none is found.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from framesift.tasks.arrays import Floats, UInt8s
from framesift.tasks.media.geometry import scale_box
from framesift.tasks.picture import Picture

_WINDOW = 7, 7  # pixels of the preview over which detail is compared
_NOISE = 2.0  # grey levels
_SAME_LAYOUT = 0.7  # correlation of colour above which two frames may be one view, as of a rock in waves
_AGREES = 0.45  # correlation of detail; half of it will do next to where there is this much
_MOST_SHARED = 0.5  # of the detail of two frames; an overlay holds less
_LEAST_OWN = 0.04  # share of a frame
_MIDDLE = 0.25  # of the frame, on each side of its centre
_BULKY = 0.25  # of the frame's shorter side
_SMALLEST = np.ones((3, 3), np.uint8)
_MARGIN = np.ones((5, 5), np.uint8)


class Witness(NamedTuple):
    """What is compared of a frame."""

    layout: Floats  # coarse colour, of unit length
    detail: Floats  # on the preview's grid, of about unit energy wherever there is any
    detailed: float  # the share of the frame that has some

    @classmethod
    def of(cls, picture: Picture) -> "Witness":
        coarse = cv2.resize(picture.preview, (16, 9), interpolation=cv2.INTER_AREA).astype(np.float32)
        coarse = coarse[2:-2, 2:-2] - coarse[2:-2, 2:-2].mean()  # bars and overlays keep to the edges
        grey = cv2.cvtColor(picture.preview, cv2.COLOR_RGB2GRAY).astype(np.float32)
        detail = grey - cv2.blur(grey, (3, 3))
        detail /= np.sqrt(np.abs(cv2.blur(detail * detail, (3, 3))) + _NOISE**2)
        return cls(
            coarse.ravel() / (np.linalg.norm(coarse) + 1), detail, float(_agreement(detail, detail).mean())
        )


def without_overlays(picture: Picture, witnesses: Sequence[Witness]) -> Picture:
    """Return `picture` with the detail that it shares with most unrelated witnesses smoothed away."""
    own = Witness.of(picture)
    unrelated = [witness for witness in witnesses if _unrelated(own, witness)]
    # Content that appears on an empty page proves no overlay: two frames must each show things of their own.
    if not any(_unrelated(*pair, least_own=_LEAST_OWN) for pair in combinations([own, *unrelated], 2)):
        return picture
    x0, y0, x1, y1 = scale_box(picture.region, (picture.width, picture.height), own.detail.shape[::-1])
    shared = np.mean([witness.detail for witness in unrelated], axis=0)[y0:y1, x0:x1]
    shared[:2] = shared[-2:] = shared[:, :2] = shared[:, -2:] = 0  # the edge of a letterbox
    detail = own.detail[y0:y1, x0:x1]
    seeds = cv2.erode(_agreement(detail, shared), _SMALLEST) > 0
    _, patches, stats, _ = cv2.connectedComponentsWithStats(_agreement(detail, shared, _AGREES / 2))
    seeded = set(patches[seeds].tolist())
    overlays = [patch for patch in seeded if not _is_subject(stats[patch].tolist(), patches.shape)]
    if not overlays:
        return picture
    mask = np.isin(patches, overlays).view(np.uint8)
    return replace(picture, grey=_paint_out(picture.grey, np.asarray(cv2.dilate(mask, _MARGIN))))


def _is_subject(patch: list[int], shape: tuple[int, ...]) -> bool:
    """Whether a patch is bulky and central, like a product on changing backdrops and unlike a logo."""
    left, top, width, height, area = patch
    off_centre = max(abs((left + width / 2) / shape[1] - 0.5), abs((top + height / 2) / shape[0] - 0.5))
    return off_centre < _MIDDLE and min(width, height) > _BULKY * min(shape) and area > width * height / 3


def _unrelated(first: Witness, second: Witness, least_own: float = -1.0) -> bool:
    """Whether two frames differ in layout and in most detail, with `least_own` of each showing its own."""
    if first.detail.shape != second.detail.shape or first.layout @ second.layout > _SAME_LAYOUT:
        return False
    shared = _agreement(first.detail, second.detail).mean()
    less, more = sorted([first.detailed, second.detailed])
    return bool(shared < _MOST_SHARED * more and less - shared > least_own)


def _agreement(first: Floats, second: Floats, least: float = _AGREES) -> UInt8s:
    return np.asarray(cv2.blur(first * second, _WINDOW) > least).view(np.uint8)


def _paint_out(grey: UInt8s, mask: UInt8s) -> UInt8s:
    """Fill the coarse `mask` from its surroundings, with a soft edge that makes no features itself."""
    fill = cv2.inpaint(cv2.resize(grey, mask.shape[::-1]), mask, 2, cv2.INPAINT_NS)
    fill = cv2.resize(cv2.blur(fill, (5, 5)), grey.shape[::-1])
    cover = cv2.resize(cv2.blur(mask.astype(np.float32), (3, 3)), grey.shape[::-1])
    return np.asarray(cv2.blendLinear(fill, grey, cover, 1 - cover))
