"""What is known of two keyframes that are copies, and how identical keyframes share it."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

from framesift.tasks.arrays import Box

ALL_PAIRS = 16 * 16  # between two sets of twins; past it, each is paired with the first of the other set only
WHOLE = 0.0, 0.0, 1.0, 1.0


class Role(Enum):
    """What a still is to its copy."""

    NONE = auto()  # it shows less, or less finely
    MOUNT = auto()  # it holds the copy in a frame or beside other things
    VERSION = auto()  # it shows the whole view as finely, but they differ somewhere
    SUBSTITUTE = auto()  # it shows all that the copy does, as finely


class End(NamedTuple):
    """One of a link's two keyframes."""

    keyframe: int
    shared: Box  # round what the other shows too, in fractions of its width and height
    role: Role


class Link(NamedTuple):
    a: End
    b: End
    inliers: int
    matched: float  # the inliers, as a share of the features of the one that has fewer
    overlap: float  # the share of the wider view that both show
    mirrored: bool
    upright: bool  # neither mirrored nor turned

    def between(self, a: int, b: int) -> "Link":
        return self._replace(a=self.a._replace(keyframe=a), b=self.b._replace(keyframe=b))

    def reversed(self) -> "Link":
        return self._replace(a=self.b, b=self.a)


def twin_link(a: int, b: int, features: int) -> Link:
    """Twins are keyframes that the index holds identically."""
    role = Role.SUBSTITUTE if features else Role.VERSION  # without features, a faint difference may hide
    return whole_link(End(a, WHOLE, role), End(b, WHOLE, role), features, matched=1.0)


def whole_link(a: End, b: End, inliers: int, matched: float) -> Link:
    return Link(a, b, inliers, matched, overlap=1.0, mirrored=False, upright=True)


def among_twins(link: Link, twins: Mapping[int, Sequence[int]]) -> Iterator[Link]:
    """Repeat a link for the twins of its ends. `twins` lists each set, by and with its first member."""
    first, second = (twins.get(end.keyframe, [end.keyframe]) for end in (link.a, link.b))
    if len(first) * len(second) <= ALL_PAIRS:
        pairs = list(product(first, second))
    else:
        pairs = [*product(first, second[:1]), *product(first[:1], second[1:])]
    return (link.between(a, b) for a, b in pairs)
