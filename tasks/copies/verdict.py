"""Decide whether two keyframes are copies of one picture."""

from typing import NamedTuple

import cv2
import numpy as np

from framesift.tasks.arrays import Box, Doubles, Floats
from framesift.tasks.copies.alignment import align
from framesift.tasks.copies.coverage import standing_in
from framesift.tasks.copies.gists import SPARSE
from framesift.tasks.copies.likeness import Likeness, equal_as_wholes, likeness
from framesift.tasks.copies.links import WHOLE, End, Link, Role, whole_link
from framesift.tasks.copies.look import Look, carried, sampled, zoom_of
from framesift.tasks.retrieval.postings import Postings

MIN_INLIERS = 5
MIN_OVERLAP = 0.055  # less is a logo, and too few pixels of a thumbnail to judge
MIN_EXTENT = 0.2  # with less detail in common, which may be a caption, the plain parts must be equal too
MAX_PLAIN = 4.0
ROUNDING = 1.3  # grey levels of shading that the thumbnails' own compression explains
MOSTLY = 0.6  # if neither shows this much of the other, they must agree throughout, as two crops do
THROUGHOUT = 0.97
ALIKE = 0.012  # how far from the identity the map between stills that are framed alike may be
MAX_TILT = 0.01  # radians, of an upright copy
WHOLLY = 0.93  # the share of another that a picture must show to stand in for it


class Limits(NamedTuple):
    agreement: float  # at least; see `Likeness`
    doubt: float  # at most; see `_doubt`
    bend: float  # at most, in pixels of the coarser original
    shading: float  # at most, for each pixel of that one's side; see `Likeness`


# In a small picture another photo shows no bend, so its shading must tell.
STILLS = Limits(agreement=0.45, doubt=1.7, bend=0.4, shading=0.02)
# Two photos are seldom framed exactly alike, so such a pair may be more spoilt.
FRAMED_ALIKE = STILLS._replace(doubt=2.4, shading=np.inf)
# The copy of a frame is seldom that of a keyframe, and things move between the two.
FOOTAGE = Limits(agreement=0.3, doubt=3.5, bend=np.inf, shading=np.inf)
# A film returns to the same view with other action in it.
ONE_VIDEO = Limits(agreement=0.7, doubt=1.5, bend=np.inf, shading=np.inf)


class Exhibit(NamedTuple):
    """All that the index holds of a keyframe."""

    keyframe: int
    features: Postings
    look: Look
    video: int | None  # its source's number, or None for a still


def judge(a: Exhibit, b: Exhibit, roles: bool) -> Link | None:
    """Their link, if they are copies. `roles` are those of stills, and take as long again to find."""
    a, b = sorted((a, b), key=lambda exhibit: exhibit.look.order)  # so that their numbers decide nothing
    stills = a.video is None and b.video is None
    fewest = min(len(a.features.keyframes), len(b.features.keyframes))
    link = _by_features(a, b, roles and stills) if fewest >= MIN_INLIERS else None
    return link or (_as_wholes(a, b, roles) if stills and fewest < SPARSE else None)


def _by_features(a: Exhibit, b: Exhibit, roles: bool) -> Link | None:
    """The features give a map, and the thumbnails must agree under it."""
    affine, inliers, bend = align(a.features, b.features)
    if inliers < MIN_INLIERS or not MIN_OVERLAP / 2 < (zoom := zoom_of(affine)) ** 2 < 2 / MIN_OVERLAP:
        return None
    limits, side = _limits(a, b, affine), min(b.look.side, a.look.side / zoom)
    if bend * side > limits.bend:
        return None

    forth = b.look.to_pixels @ np.vstack([affine, [0, 0, 1]]) @ np.linalg.inv(a.look.to_pixels)
    back = np.linalg.inv(forth)
    other = carried(b.look.content, back)
    area, shared = cv2.intersectConvexConvex(a.look.content, other)
    of_a, of_b = (min(area / max(cv2.contourArea(outline), 1), 1) for outline in (a.look.content, other))
    overlap, contained = sorted((of_a, of_b))
    if overlap < MIN_OVERLAP:
        return None

    in_a = np.asarray(shared, np.float32)
    in_b = carried(in_a, forth)
    found = _compare(
        *((a.look, b.look, forth, in_a) if zoom_of(forth) >= 1 else (b.look, a.look, back, in_b))
    )
    if not found or not _passes(found, overlap, contained, limits):
        return None
    if found.shading > max(limits.shading * side, ROUNDING):
        return None

    a_role = standing_in(a.look, b.look, back) if roles and of_b > WHOLLY else Role.NONE
    b_role = standing_in(b.look, a.look, forth) if roles and of_a > WHOLLY else Role.NONE
    ends = End(a.keyframe, _box(in_a, a.look), a_role), End(b.keyframe, _box(in_b, b.look), b_role)
    matched = inliers / min(len(a.features.keyframes), len(b.features.keyframes))
    upright = bool(min(affine[0, 0], affine[1, 1]) > abs(affine[0, 1]) / MAX_TILT)
    return Link(*ends, inliers, matched, overlap, bool(np.linalg.det(forth) < 0), upright)


def _as_wholes(a: Exhibit, b: Exhibit, roles: bool) -> Link | None:
    """With too few features for a map, only one is tried: from corner to corner."""
    if not equal_as_wholes(a.look.grey, b.look.grey):
        return None
    down, across = np.divide(b.look.grey.shape, a.look.grey.shape)
    forth = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
    a_role = standing_in(a.look, b.look, np.linalg.inv(forth)) if roles else Role.NONE
    b_role = standing_in(b.look, a.look, forth) if roles else Role.NONE
    return whole_link(End(a.keyframe, WHOLE, a_role), End(b.keyframe, WHOLE, b_role), inliers=0, matched=0.0)


def _limits(a: Exhibit, b: Exhibit, affine: Doubles) -> Limits:
    if a.video != b.video:
        return FOOTAGE
    if a.video is not None:
        return ONE_VIDEO
    return FRAMED_ALIKE if np.abs(affine - np.eye(2, 3)).max() <= ALIKE else STILLS


def _compare(coarse: Look, fine: Look, transform: Doubles, shared: Floats) -> Likeness | None:
    mask = np.zeros_like(coarse.grey)
    cv2.fillConvexPoly(mask, shared.round().astype(np.int32), 1)
    # Blurring spreads what lies outside over the outline.
    mask = np.asarray(cv2.erode(mask, np.ones((5, 5), np.uint8), borderValue=0))
    return likeness(coarse.grey, sampled(fine.grey, transform, mask.shape), mask)


def _passes(found: Likeness, overlap: float, contained: float, limits: Limits) -> bool:
    return (
        found.agreement >= (limits.agreement if contained >= MOSTLY else THROUGHOUT)
        and (found.extent >= MIN_EXTENT or (found.agreement >= THROUGHOUT and found.plain <= MAX_PLAIN))
        and _doubt(found, overlap, contained) <= limits.doubt
    )


def _doubt(found: Likeness, overlap: float, contained: float) -> float:
    """An edit spoils one or two of these measures, and a second photo spoils all, so they share a budget.

    Each term is about 1 at the worst that an edit alone does.
    """
    pixels = (1 - found.agreement) / 0.55 + found.blur / 0.16 + found.shading / 3
    return pixels + 0.08 / overlap + 0.8 * (1 - contained)


def _box(polygon: Floats, look: Look) -> Box:
    corners = (polygon[:, 0] + 0.5) / look.grey.shape[::-1]
    (x0, y0), (x1, y1) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return x0, y0, x1, y1
